import pytest

from twinhook.commands import lost_exit
from twinhook.commands.resolve import resolve
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles


def suspects(control, root):
    return lost_exit.suspects(resolve(control, ProjectFiles(root)))


def unguarded_pipes(control, root):
    return lost_exit.unguarded_pipes(resolve(control, ProjectFiles(root)))


@pytest.mark.parametrize(
    ("lines", "suspect"),
    [
        ("pytest -q | grep passed", 2),
        ("set -e\npytest || true", 3),
        ("set -e\n./verify || :", 3),
        ("./verify || echo 'it failed'", 2),
        ("./verify; exit 0", 2),
        ("python -m pytest\necho done", 2),
        ("set -e\nset +e\nruff check .\necho done", 4),
        ("set -o pipefail\nset +o pipefail\n./verify \\\n  --all | tee log", 4),
        ("ruff check --exit-zero", 2),
        ("pytest &", 2),
        ("set -euo pipefail\npytest | tee log\necho done", None),
        ("pytest\nstatus=$?\nexit $status", None),
        ("pytest | tee log\nexit ${PIPESTATUS[0]}", None),
        ("pytest || { echo failed; exit 1; }", None),
        ("rm -f log || true\necho 'a | b || true'\n# pytest | cat", None),
        ("find . -name '*.sh' | xargs shellcheck", None),
        ("if ./verify | grep -q x; then exit 1; fi", None),
    ],
)
def test_the_line_that_loses_an_exit_code_is_named(project, lines, suspect):
    project.write({"ci.sh": f"#!/bin/bash\n{lines}\n"})
    found = suspects(Control("c", ("./ci.sh",)), project.root)
    assert [place.split(": ")[0] for place in found] == ([f"ci.sh:{suspect}"] if suspect else [])


def test_make_npm_and_inner_scripts_are_followed_and_only_as_far_as_they_run(project):
    makefile = "other:\n\t-./other\ncheck: lint\n\t@-./verify\n\tnpm test\nlint:\n\tsh inner.sh\n"
    package = '{\n"scripts": {\n"build": "tsc || true",\n"test": "jest | tail"\n}}'
    project.write({"Makefile": makefile, "package.json": package, "inner.sh": b"\xef\xbb\xbf./lint | head\r\n"})
    control = Control("c", "make check")
    assert suspects(control, project.root) == [
        "package.json:4: jest | tail",
        "Makefile:4: @-./verify",
        "inner.sh:1: ./lint | head",
    ]
    assert unguarded_pipes(control, project.root) == ["package.json:4: jest | tail", "inner.sh:1: ./lint | head"]


def test_a_command_has_pipefail_but_a_shell_that_it_starts_has_not(project):
    assert suspects(Control("c", "pytest | tail"), project.root) == []
    assert suspects(Control("c", "pytest || true"), project.root) == ["twinhook.yaml:1: pytest || true"]
    assert unguarded_pipes(Control("c", ("sh", "-c", "pytest | tail")), project.root) == [
        "twinhook.yaml:1: pytest | tail"
    ]


def test_scripts_that_call_each_other_are_read_once(project):
    project.write({"a.sh": "./b.sh\n", "b.sh": "./a.sh || true\n"})
    assert suspects(Control("c", "./a.sh"), project.root) == ["b.sh:1: ./a.sh || true"]
