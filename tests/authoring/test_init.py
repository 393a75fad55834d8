import json
import subprocess
import sys

import jsonschema
import pytest
from ruamel.yaml import YAML

from twinhook.authoring.find_controls import find_controls
from twinhook.authoring.init import write_registry
from twinhook.commands.discovery import task_id, unregistered
from twinhook.errors import UsageError

from project import replace

UNITTEST = "import unittest\n"


def test_a_src_layout_goes_from_nothing_to_a_verified_twin(project):
    project.commit({"src/shop/__init__.py": "def left(): return 0\n"})
    test = "import shop\ndef test_left(): assert shop.left() == 1\n"
    project.commit({"src/shop/__init__.py": "def left(): return 1\n", "tests/test_shop.py": test}, "Fix the count")
    assert "twinhook mine --write" in project.twinhook("init", writes=True).stdout
    project.twinhook("mine", "--write", writes=True)
    assert project.verdicts() == ["caught"]
    text = project.read("twinhook.yaml")
    registry = YAML(typ="safe").load(text)
    assert registry["fixes"] == {"raises": ["source"]}
    jsonschema.validate(registry, json.loads(project.read(text.splitlines()[0].partition("$schema=")[2])))


@pytest.mark.parametrize(("name", "cwd"), [("twinhook.yaml", "."), ("twinhook.yaml", "sub"), ("twinhook.yml", ".")])
def test_init_never_overwrites_or_hides_a_registry(project, name, cwd):
    project.write({name: "mine", "sub/a": ""})
    before = project.snapshot()
    with pytest.raises(UsageError, match="left as it is"):
        write_registry(project.root / cwd)
    assert project.snapshot() == before


def test_an_empty_project_gets_a_registry_that_loads(project):
    assert "0 controls" in project.twinhook("init", writes=True).stdout
    assert "has no control" in project.twinhook("mine", exit=2).stderr


def test_checks_are_found_and_other_tasks_are_not(project):
    scripts = dict.fromkeys(("test", "lint", "lint:fix", "test:watch", "build", "check-links"), "true")
    project.write(
        {
            "package.json": json.dumps({"scripts": scripts}),
            "pnpm-lock.yaml": "",
            "go.mod": "module a\n",
            "Cargo.toml": "",
            "Makefile": "verify-docs:\n\ttrue\nclean:\n\ttrue\n",
            "scripts/check links.sh": "#!/bin/sh\n",
            "scripts/check-css.sh": "true\n",
            "scripts/checkout.sh": "#!/bin/sh\n",
            ".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: lint}, {id: black}, {id: twinhook}]}]",
            "node_modules/a/test_a.py": "",
        }
    )
    assert find_controls(project.root).controls == {
        "tests": {"run": "go test ./..."},
        "rust-tests": {"run": "cargo test"},
        "npm-tests": {"run": "pnpm test"},
        "lint": {"run": "pnpm run lint"},
        "check-links": {"run": "pnpm run check-links"},
        "make-verify-docs": {"run": "make verify-docs"},
        "script-check-links": {"run": "'scripts/check links.sh'"},
        "check-css": {"run": "bash scripts/check-css.sh"},
        "hook-lint": {"pre-commit": "lint"},
        "black": {"pre-commit": "black", "rewrites": True},
    }
    registry = write_registry(project.root)
    assert unregistered(registry) == ()
    project.write({"scripts/check-new.sh": ""})
    assert [task_id(found) for found in unregistered(registry)] == ["scripts/check-new.sh"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tests/test_a.py": UNITTEST}, "unittest discover -s tests"),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, "unittest"),
        ({"tests/test_a.py": UNITTEST, "tox.ini": "commands = pytest"}, "pytest"),
        ({"tests/test_a.py": UNITTEST, "tests/test_b.py": "def test_b(): pass"}, "pytest"),
        ({"tests.py": "def test_a(): pass"}, "pytest tests.py"),
    ],
)
def test_the_python_runner_is_the_one_that_finds_the_tests(project, files, command):
    project.write(files)
    assert find_controls(project.root).controls["tests"]["run"].partition(" -m ")[2] == command


def test_a_cargo_workspace_gets_one_control_that_also_runs_the_tests_inside_its_source(project):
    project.write({"Cargo.toml": "[workspace]\n", "a/Cargo.toml": "", "a/tests/api.rs": "", "b/Cargo.toml": ""})
    assert find_controls(project.root).controls == {"tests": {"run": "cargo test --workspace"}}


CHECK = "#!/bin/sh\ngrep -q 10 app.conf || { echo 'not 10'; exit 1; }\n"


def runs(project):
    return {id: entry.get("run") for id, entry in find_controls(project.root).controls.items()}


@pytest.mark.parametrize(
    "name",
    ["vérifier-limite", "pruefe_links", "prüfen", "comprobar-datos", "sprawdź", "проверка", "检查配置", "checkLinks"],
)
def test_a_check_script_is_found_by_its_name_in_any_language(project, name):
    project.write({f"scripts/{name}.py": "print('ok')\n"})
    assert list(runs(project)) == [name]


def test_a_script_that_only_looks_and_can_fail_is_found_whatever_its_name(project):
    project.write({"scripts/hakikisha.sh": CHECK, "scripts/jenga.sh": CHECK + "cp app.conf dist/\n"})
    assert runs(project) == {"hakikisha": "scripts/hakikisha.sh"}


def test_a_mutation_script_is_no_control_and_is_offered_for_its_twin(project):
    project.write({"scripts/verifier-limite.sh": CHECK, "scripts/verifier-mutation.sh": "sh verifier-limite.sh\n"})
    said = project.twinhook("init", writes=True).stdout
    assert "twinhook add verifier-limite --from-script scripts/verifier-mutation.sh" in said
    assert [control["id"] for control in project.json("coverage")["controls"]] == ["verifier-limite"]


def test_a_script_that_a_clone_could_not_execute_gets_its_interpreter(project):
    project.stage({"scripts/check-a.sh": CHECK, "scripts/check-b": "#!/home/me/env/bin/python3\n"})
    project.git("update-index", "--chmod=-x", "scripts/check-a.sh")
    assert runs(project) == {"check-a": "sh scripts/check-a.sh", "check-b": "python3 scripts/check-b"}


def test_an_ignored_script_is_no_control(project):
    project.write({"scripts/check-mine.sh": CHECK, ".gitignore": "*-mine.sh\n"})
    assert runs(project) == {}


def test_the_projects_environment_is_used_where_there_is_one_and_not_needed_elsewhere(project):
    project.env.pop("VIRTUAL_ENV", None)
    check = "import sys\nprint('in', sys.prefix)\nsys.exit('not 10' if '10' not in open('app.conf').read() else 0)\n"
    project.commit({"scripts/check.py": check, "app.conf": "10\n", ".gitignore": ".venv/\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    project.twinhook("init", writes=True)
    entry = YAML(typ="safe").load(project.read("twinhook.yaml"))["controls"]["check"]
    project.control(
        entry["run"], replace("app.conf", "10", "9", output="not 10"), env=entry["env"], green_when=r"shop/\.venv"
    )
    assert project.verdicts() == ["caught"]
    (project.root / ".venv").rename(project.outside / "gone")
    project.control(entry["run"], replace("app.conf", "10", "9", output="not 10"), env=entry["env"])
    assert project.verdicts() == ["caught"]


def test_checks_that_only_ci_runs_become_controls_once(project):
    workflow = """
        jobs:
          all:
            steps:
              - run: pytest -v --cov
              - run: make lint
              - {run: mypy --strict shop, working-directory: api, env: {MYPYPATH: stubs}}
    """
    project.write(
        {".github/workflows/ci.yml": workflow, "Makefile": "lint:\n\ttrue\n", "test_a.py": "", "api/a.py": ""}
    )
    found = find_controls(project.root)
    assert list(found.controls) == ["tests", "make-lint", "mypy"]
    assert found.controls["mypy"] == {"run": "mypy --strict shop", "env": {"MYPYPATH": "stubs"}, "cwd": "api"}
    assert found.discover == ("ci:*",)
    assert unregistered(write_registry(project.root)) == ()
