"""A control is followed through shell, make and package scripts."""

import json

import pytest

from twinhook.commands.resolve import resolve
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles


@pytest.fixture
def resolved(tmp_path):
    def resolved(run, files=None):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return resolve(Control("c", run), ProjectFiles(tmp_path))

    return resolved


def runners(found):
    return [(call.tool.name, call.folder) for call in found.calls if call.tool in found.runners]


def test_a_runner_is_found_through_make_variables_an_include_and_a_package_script(resolved):
    files = {
        "Makefile": "include tools.mk\ncheck: unit\nunit:\n\t@$(NPM) --prefix web test\n",
        "tools.mk": "NPM ?= npm\n",
        "web/package.json": json.dumps({"scripts": {"test": "vitest run"}}),
    }
    found = resolved("make check", files)
    assert runners(found) == [("vitest", "web")]
    assert {"Makefile", "tools.mk", "web/package.json", "web/vitest.config.ts"} <= found.paths.keys()


@pytest.mark.parametrize("line", ['. "$(dirname "$0")/lib.sh"', "source ${BASH_SOURCE%/*}/lib.sh", ". ci/lib.sh"])
def test_a_library_that_a_script_sources_is_part_of_the_control(resolved, line):
    found = resolved("ci/check.sh", {"ci/check.sh": f"#!/bin/bash\n{line}\n", "ci/lib.sh": "go test ./...\n"})
    assert (found.shell_files, runners(found)) == (["ci/check.sh", "ci/lib.sh"], [("go-test", ".")])


@pytest.mark.parametrize(
    ("run", "folders"),
    [("npm test --workspaces", ["a", "b"]), ("pnpm -r test", ["a", "b"]), ("pnpm --filter @shop/b test", ["b"])],
)
def test_the_scripts_of_workspaces_are_followed(resolved, run, folders):
    files = {f"libs/{n}/package.json": json.dumps({"name": f"@shop/{n}", "scripts": {"test": "jest"}}) for n in "ab"}
    files["package.json"] = json.dumps({"workspaces": ["libs/*"]} if run.startswith("npm") else {})
    files["pnpm-workspace.yaml"] = "packages: [libs/*]\n"
    assert runners(resolved(run, files)) == [("jest", f"libs/{name}") for name in folders]


def test_a_script_that_a_linter_only_reads_is_not_followed(resolved):
    found = resolved("shellcheck check.sh", {"check.sh": "#!/bin/sh\npytest\n"})
    assert (found.tool.name, found.shell_files, "check.sh" in found.named) == ("shellcheck", [], False)


@pytest.mark.parametrize(
    ("code", "decides"),
    [
        ("pytest", True),
        ("ruff check\npytest", True),
        ("pytest && echo fine", True),
        ("set -e\npytest\necho done", True),
        ("set -o pipefail\npytest | tee log", True),
        ("pytest\necho done", False),
        ("pytest | tee log", False),
        ("pytest || pytest --lf", False),
        ("set -e\npytest && echo fine\necho done", False),
        ("set -e\nif pytest; then echo fine; fi", False),
        ("set -e\n! pytest", False),
        ("set -e\nfor n in 1 2; do pytest; done", False),
        ("set -e\nout=$(pytest)", False),
        ("set -e\npytest &", False),
    ],
)
def test_a_call_decides_only_if_its_failure_surely_fails_the_control(resolved, code, decides):
    found = resolved("./ci.sh", {"ci.sh": f"#!/bin/bash\n{code}\n"})
    assert next(call.decides for call in found.calls if call.words[0] == "pytest") == decides
