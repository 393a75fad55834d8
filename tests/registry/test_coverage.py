import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.commands.discovery import task_id, unregistered
from twinhook.errors import RegistryError
from twinhook.registry.load import load
from twinhook.registry.schema import json_schema
from twinhook.tools.project import ProjectFiles
from twinhook.tools.wrappers.make.adapter import Makefile

from project import replace

MAKEFILE = """\
RAN := $(shell touch "$$OUTSIDE/ran")
CHECKS = verify-a \\
  verify-b
CHECKS += verify/c
verify-variable := a:b
.PHONY: verify-phony
all: verify-prerequisite
\tverify-recipe: x
$(CHECKS): ; echo verify-inline: x
verify-%: x
verify-local: NAME = value
# verify-comment: x
define verify-macro
verify-defined: x
endef
ifeq ($(A),verify-if:x)
verify-twice:: x
endif
-include mk/*.mk missing.mk
"""
HOOKS = """
    repos:
      - repo: local
        hooks:
          - &base {id: lint, entry: ruff check twinhook}
          - {<<: *base, id: types, alias: strict}
          - {id: spelling}
          - {id: secrets}
          - {id: twinhook-fix}
          - {id: ours, entry: uv run twinhook hook pre-commit}
"""


def found(folder, files, *runs, **top):
    folder.write(files)
    folder.registry({f"c{n}": run if isinstance(run, dict) else {"run": run} for n, run in enumerate(runs)}, **top)
    return [task_id(one) for one in unregistered(load(folder.root))]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_make_targets_are_read_without_make(folder, save):
    files = {"Makefile": save(MAKEFILE).encode(), "mk/more.mk": "verify-more:\ninclude Makefile\n"}
    assert found(folder, files, "make -j 2 verify-b", "echo verify-a", "make", discover=["make:{verify*,all}"]) == [
        f"make:verify{name}" for name in ("-a", "/c", "-twice", "-more", "-phony")
    ]


def test_scripts_are_discovered_in_the_folder_of_their_registry(folder):
    files = {
        "web/twinhook.yaml": "{version: 1, discover: ['npm:check*', '*.sh'], controls: {w: {run: yarn check-a}}}",
        "web/package.json": "\ufeff" + json.dumps({"scripts": dict.fromkeys(["check-a", "check:b", "check:c"], "x")}),
        "web/a.sh": "",
        "web/b c.sh": "",
    }
    runs = "npm --prefix web run check:b", "npm run check:c", "cd web; bash ./a.sh"
    assert found(folder, files, *runs, include=["web/twinhook.yaml"]) == ["web/npm:check:c", "web/b c.sh"]


def test_a_negated_pattern_leaves_out_files_and_tasks(folder):
    files = {"check-a.sh": "", "check-a-mutation.sh": "", "Makefile": "check-b:\ncheck-slow:\n"}
    discover = ["!*-mutation.sh", "check-*.sh", "make:check-*", "!make:*-slow"]
    assert found(folder, files, discover=discover) == ["check-a.sh", "make:check-b"]


def test_a_check_of_ci_is_registered_by_a_control_that_runs_it_in_any_spelling(folder):
    pipeline = "all: {script: [uv run pytest -v, ruff check ., ruff format --check, go vet ./..., sh check.sh]}"
    files = {".gitlab-ci.yml": pipeline, "check.sh": "", "Makefile": "lint:\n\truff check src\n"}
    runs = "python -m pytest", "make lint", "go test ./...", "./check.sh"
    assert found(folder, files, *runs, discover=["ci:*"]) == ["ci:all/ruff-format", "ci:all/go-vet"]


def test_hooks_that_no_control_names_are_discovered(folder):
    runs = {"pre-commit": "strict"}, "pre-commit run secrets --all-files"
    assert found(folder, {".pre-commit-config.yaml": HOOKS}, *runs) == ["lint", "spelling"]


@pytest.mark.parametrize("file", ["package.json", ".pre-commit-config.yaml"])
def test_a_file_that_cannot_be_searched_is_named(folder, file):
    with pytest.raises(RegistryError, match=f"^{file}:2: not valid"):
        found(folder, {file: '{"a":\n]'}, discover=["npm:*"])


@given(st.integers(0, len(MAKEFILE)), st.text("$(){}:=+\\#%\n\t a", max_size=8))
def test_a_damaged_makefile_gives_only_plain_names(tmp_path_factory, at, junk):
    root = tmp_path_factory.getbasetemp()
    (root / "Makefile").write_text(MAKEFILE[:at] + junk + MAKEFILE[at:])
    targets = Makefile(ProjectFiles(root), ".").targets
    assert all(target.split() == [target] and "$" not in target for target in targets)


def test_coverage_reports_every_status_and_runs_nothing(project):
    project.write({"a.conf": "1\n", "Makefile": MAKEFILE, "check.sh": "grep -q 1 a.conf\n"})
    twinned = {"run": "sh check.sh", "twin": {"m": replace("a.conf", "1", "2", exit=1)}}
    controls = {
        "limit": {**twinned, "critical": True, "inputs": ["*.conf", "docs/**"]},
        "layout": {"run": 'touch "$OUTSIDE/ran"', "exempt": "Seen at\na glance \x1b[0m"},
        "prices": {"run": "x"},
    }
    project.registry(controls, discover=["make:all"])
    assert project.twinhook("coverage").stdout.splitlines()[:7] == [
        "limit     twinned       critical; 1 mutation, never run",
        "  No mutation touches its input docs/**",
        "layout    exempt        Seen at a glance \\x1b[0m",
        "prices    bare          no twin, and no reason",
        "make:all  unregistered  a make target that no control names",
        "",
        "1 of 4 controls twinned (25%), 1 exempt, 1 bare, 1 unregistered.",
    ]
    project.twinhook("run")
    report = project.json("coverage", "--fail-under", "25")
    assert [control["last"] for control in report["controls"]] == ["verified", None, None, None]
    assert report["totals"] == {"controls": 4, "twinned": 1, "exempt": 1, "bare": 1, "unregistered": 1, "mutations": 1}
    assert "below 25.1%" in project.twinhook("coverage", "--fail-under", "25.1%", exit=1).stdout
    assert "2 bare or unregistered" in project.twinhook("coverage", "--strict", exit=1).stdout
    assert "from 0 to 100" in project.twinhook("coverage", "--fail-under", "nan", exit=2).stderr
    assert not (project.outside / "ran").exists()


def test_an_exemption_does_not_excuse_a_critical_control_even_with_a_broken_ledger(project):
    project.registry({"c": {"run": "x", "critical": True, "exempt": "Later"}})
    (project.outside / "ledger").write_text("not a database, though long enough to be read as one" * 9)
    project.env["TWINHOOK_LEDGER"] = str(project.outside / "ledger")
    done = project.twinhook("coverage", exit=1)
    assert "c is critical and has no twin" in done.stdout and "Cannot use the ledger" in done.stderr


def test_schema_needs_no_registry(folder):
    assert folder.json("schema") == json_schema()


def test_the_outermost_source_folders_that_no_mutation_touches_are_listed(project):
    names = "shop/stock.py", "shop/pay/card.py", "web/a.js", "web/ui/b.js", "tests/test_a.py", "tools/check.py"
    project.write(dict.fromkeys(names, "a = 1\n"))
    project.control("python tools/check.py", replace("shop/stock.py", "1", "2"))
    assert project.json("coverage")["untouched_folders"] == [
        {"path": "web", "files": 2},
        {"path": "shop/pay", "files": 1},
    ]
    assert "no mutation touches:\n  web/       2 files\n  shop/pay/  1 file\n" in project.twinhook("coverage").stdout
