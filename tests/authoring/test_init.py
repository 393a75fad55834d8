import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from twinhook.authoring.find_controls import find_controls
from twinhook.authoring.init import write_registry
from twinhook.commands.discovery import unregistered
from twinhook.errors import UsageError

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
    assert [found.id for found in unregistered(registry)] == ["scripts/check-new.sh"]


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
