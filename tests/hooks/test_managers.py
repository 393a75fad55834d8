"""The hooks under husky, lefthook, pre-commit and prek, each the real tool, and under a GUI client."""

import os
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from project import TWINHOOK, require
from shop import NO_DISCOUNT, NO_VAT, PRICE_TESTS, PYTEST, PYTHON_SHOP, SCRIPT_SHOP

HOLLOW_SCRIPT = "#!/bin/sh\ntrue\n"
BOTH_STAGES = ("install", "-t", "pre-commit", "-t", "commit-msg")
LOCAL_HOOK = """
    repos:  # Ours.
    - repo: local
      hooks:
      - {id: one, name: one, entry: "true", language: system}
    fail_fast: false
"""
PREK_TOML = '[[repos]]\nrepo = "local"\nhooks = [{id = "one", name = "one", entry = "true", language = "system"}]\n'
MANAGERS = {
    "husky": (["husky"], {".husky/pre-commit": "echo theirs\nexit 0\n"}),
    "lefthook": (["lefthook", "install"], {"lefthook.yml": "pre-commit:  # Ours.\n  jobs:\n    - run: 'true'\n"}),
    "lefthook-toml": (["lefthook", "install"], {"lefthook.toml": '[pre-commit.commands.one]\nrun = "true"\n'}),
    "pre-commit": (["pre-commit", *BOTH_STAGES, "--overwrite"], {".pre-commit-config.yaml": LOCAL_HOOK}),
    "prek": (["prek", *BOTH_STAGES, "--force"], {".pre-commit-config.yaml": LOCAL_HOOK}),
    "prek-toml": (["prek", *BOTH_STAGES, "--force"], {"prek.toml": PREK_TOML}),
}


def managed(project, name, files=None):
    """Set a manager up, and give the command by which it writes git's hooks anew."""
    sync, usual = MANAGERS[name]
    require(sync[0])
    project.env["PREK_HOME"] = str(project.outside / "prek")
    project.registry({"check": {"run": "./check.sh", "twin": {"m1": NO_VAT}}}, fixes={"untested": "block"})
    project.commit(SCRIPT_SHOP | (files or usual) | {"half.py": "BY = 3\n"})
    assert project.run(*sync).returncode == 0
    return sync


def install(project):
    said = project.twinhook("install", writes=True).text
    project.commit()
    return said


def refused(project, files, message="Tidy"):
    project.stage(files)
    done = project.run("git", "commit", "-m", message)
    assert done.returncode != 0, done.text
    project.git("reset", "-q", "--hard")
    return done.text


def doctor(project):
    return project.run(*TWINHOOK, "doctor").text


def with_a_bare_path(project, *programs):
    """Leave the system's programs, less its Pythons, and no active environment."""
    bare = project.outside / "bare"
    bare.mkdir()
    own = [Path(shutil.which(name, path=project.env["PATH"])) for name in ("git", *programs)]
    for program in {each.name: each for each in (*Path("/usr/bin").iterdir(), *own)}.values():
        if not program.name.startswith(("python", "pytest", "twinhook")):
            (bare / program.name).symlink_to(program)
    project.env = {name: value for name, value in project.env.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    project.env["PATH"] = str(bare)


@pytest.mark.parametrize("name", MANAGERS)
def test_both_hooks_outlive_the_managers_next_sync(project, name):
    sync = managed(project, name)
    install(project)
    assert project.run(*sync).returncode == 0
    assert refused(project, {"check.sh": HOLLOW_SCRIPT}).count("m1 survived") == 1
    assert "no test was added" in refused(project, {"half.py": "BY = 2\n"}, "Fix half")


@pytest.mark.parametrize("name", MANAGERS)
def test_uninstall_gives_the_managers_files_back(project, name):
    managed(project, name)
    before = project.snapshot()
    project.twinhook("install", writes=True)
    assert "already in" in project.twinhook("install").text
    project.twinhook("uninstall", writes=True)
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("lefthook", "lefthook.yml", "\ufeff# Ours é\r\npre-commit:\r\n    commands:\r\n        a: {run: 'true'}\r\n"),
        ("lefthook", "lefthook.yml", "# Nothing yet.\n"),
        ("lefthook", "lefthook.yml", "pre-commit: {commands: {a: {run: 'true'}}}"),
        ("lefthook", "lefthook.json", '{"pre-commit": {"commands": {"a": {"run": "true"}}}}\n'),
        (
            "lefthook",
            "lefthook.jsonc",
            '// Ours: {a}\n{"pre-commit": {/* é */ "commands": {"a": {"run": "echo //"} // Last.\n}}}\n',
        ),
        ("pre-commit", ".pre-commit-config.yaml", "repos: []\n"),
        ("pre-commit", ".pre-commit-config.yaml", '{"repos": [{"repo": "local", "hooks": []}]}'),
        ("pre-commit", ".pre-commit-config.yaml", "repos:\r\n  -   repo: local\r\n      hooks: []  # None.\r\n"),
    ],
)
def test_any_layout_of_a_configuration_takes_the_hooks_and_gives_them_up(project, name, file, text):
    managed(project, name, {file: text.encode()})
    assert project.twinhook("install", writes=True).text.count(f"{name} runs it") == 2
    valid = ["lefthook", "validate"] if name == "lefthook" else ["pre-commit", "validate-config", file]
    assert project.run(*valid).returncode == 0
    project.twinhook("uninstall", writes=True)
    assert (project.root / file).read_bytes() == text.encode()


def test_a_configuration_that_cannot_be_parsed_gets_one_line_and_is_kept(project):
    project.write({"lefthook.yml": "pre-commit: [\n"})
    (line,) = project.twinhook("install", exit=2).text.splitlines()
    assert "lefthook.yml" in line


def test_lefthook_runs_the_hook_for_a_commit_that_only_deletes(project):
    managed(project, "lefthook")
    install(project)
    assert "dead" in refused(project, {"check.sh": None})


@pytest.mark.parametrize("name", ["husky", "lefthook", "pre-commit", "prek"])
def test_doctor_knows_whether_the_manager_runs_the_hooks(project, name):
    managed(project, name)
    assert "pre-commit is not installed" in doctor(project)
    install(project)
    assert "not installed" not in doctor(project)
    project.git("config", "core.hooksPath", "elsewhere")
    assert "pre-commit is not installed" in doctor(project)


def test_doctor_warns_of_a_script_that_lefthook_will_drop(hooked):
    hooked.registry({})
    hooked.write({"lefthook.yml": "pre-commit: {}\n"})
    assert "will be gone at lefthook's next sync" in doctor(hooked)


def test_doctor_sees_a_script_that_git_ignores(hooked):
    hooked.registry({})
    (hooked.root / ".git/hooks/pre-commit").chmod(0o644)
    assert "not executable" in doctor(hooked)


@pytest.mark.parametrize("name", ["pre-commit", "prek"])
def test_a_range_is_judged_under_from_ref(project, name):
    managed(project, name)
    install(project)
    project.commit({"check.sh": HOLLOW_SCRIPT})
    done = project.run(name, "run", "--from-ref", "HEAD~", "--to-ref", "HEAD")
    assert done.returncode != 0 and "m1 survived" in done.text


def test_a_run_by_hand_with_nothing_staged_says_that_it_judged_nothing(project):
    managed(project, "pre-commit")
    install(project)
    assert "nothing was judged" in project.run("pre-commit", "run", "--all-files").text


def test_under_a_bare_path_husky_still_finds_twinhook(project):
    managed(project, "husky")
    install(project)
    with_a_bare_path(project)
    assert "m1 survived" in refused(project, {"check.sh": HOLLOW_SCRIPT})


@pytest.mark.parametrize("place", [".venv", "../elsewhere"])
def test_under_a_bare_path_a_control_gets_the_projects_environment(project, place):
    home = (project.root / place).resolve()
    venv.create(home, symlinks=True)
    packages = home / f"lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    project.control(PYTEST, NO_DISCOUNT)
    project.commit(PYTHON_SHOP | {".gitignore": ".venv/\n__pycache__/\n.*_cache/\n"})
    with_a_bare_path(project)
    active = {"VIRTUAL_ENV": str(home), "PATH": f"{home}/bin{os.pathsep}{project.env['PATH']}"}
    at_install = active if place != ".venv" else {}
    assert project.run("env", *map("=".join, at_install.items()), *TWINHOOK, "install").returncode == 0
    assert "m1 survived" in refused(project, {"test_prices.py": PRICE_TESTS.replace("== 90", "> 0")})
