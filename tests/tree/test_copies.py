import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tree.copying import shell
from tree.held import ORIGINAL, RAISED, unprivileged

from twinhook.workspace import sharing

from project import Project, replace, require

IGNORE = {".gitignore": ".venv/\nnode_modules/\nbuild/\ndata/\n.env\n*.o\n"}


def test_a_copy_is_reused_and_cleaned_of_what_controls_left(project, copied):
    project.commit({**IGNORE, "a": "a", "same": "same", "d/b": "b", ".env": "env", "build/x": "x"})
    before, root = project.snapshot(), copied()
    mess = "echo 2 > a; rm -r d; ln -s .. d; echo 2 > .env; touch new build/y; mkdir ro; touch ro/x; chmod 500 ro"
    shell(project, root, f"{mess}; git add a new; git commit -qm mess; git tag mess")
    assert copied() == root
    state = "cat a d/b .env; ls -A build; git status --short; git tag; git log --format=%s"
    assert shell(project, root, state) == "abenvx\nWork" and not (root / "ro").exists()
    assert project.snapshot() == before
    shell(project, root, "git config user.name Left")
    kept = (copied() / "same").stat().st_ctime_ns
    assert "Left" not in (root / ".git/config").read_text() and (copied() / "same").stat().st_ctime_ns == kept


def test_a_copy_follows_changes_of_kind_and_of_ignored_files(project, copied):
    project.commit({**IGNORE, "a": "file", "d/b": "b", "build/old": "old", "x.o": "1"})
    copied()
    shell(project, project.root, "rm -r a d build/old; mkdir a; echo 1 > a/b; echo 2 > d; echo 3 > x.o; touch build/n")
    project.commit()
    assert shell(project, copied(), "cat a/b d x.o; ls build").split() == ["1", "2", "3", "n"]


@pytest.mark.parametrize("large", [False, True], ids=["small", "large"])
def test_what_a_mutant_builds_stays_in_the_copy(project, copied, monkeypatch, large):
    monkeypatch.setattr(sharing, "MOST_FILES_COPIED", 2 if large else 100)
    project.commit({**IGNORE, "src": "source"})
    project.write({f"{folder}/{name}": "old" for folder in ("build", "data/deep", ".mypy_cache/3") for name in "abc"})
    project.write({".mypy_cache/.gitignore": "*", "node_modules/left/a": "old", "node_modules/.cache/a": "old"})
    (project.root / "latest.o").symlink_to(project.root / "build/a")
    before, root = project.snapshot(), copied(outputs=["data/**/a"], share=["data"])
    assert shell(project, root, "cat data/deep/b node_modules/left/a; ! test -e data/deep/a") == "oldold"
    assert large or shell(project, root, "test build/a -ot src && cat build/a") == "old"
    targets = "build/a data/deep/a .mypy_cache/3/a node_modules/.cache/a latest.o"
    shell(project, root, f"for f in {targets}; do mkdir -p $(dirname $f); echo new > $f; done; rm -r node_modules/*")
    assert project.snapshot() == before and project.read(".mypy_cache/3/a") == "old"
    assert (
        shell(project, copied(share=["data"]), "ls -A node_modules; cat node_modules/left/a data/deep/a")
        == "left\noldold"
    )


def test_a_workspace_package_is_the_copys_own(project, copied):
    require("npm")
    top = '{"name": "top", "workspaces": ["packages/*"]}'
    project.commit(
        {**IGNORE, "package.json": top, "packages/a/package.json": '{"name": "@shop/a", "version": "1.0.0"}'}
    )
    project.commit({"packages/a/index.js": "console.log(__dirname)"})
    shell(project, project.root, f"npm install --offline --no-audit --cache '{project.outside}/npm'")
    root = copied()
    assert shell(project, root, "node -e 'require(\"@shop/a\")'") == str(root / "packages/a")


@pytest.mark.parametrize("how", ["--object-format=sha256", "index 4", "shallow", "linked", "borrowing"])
def test_any_kind_of_repository_gives_a_copy_that_is_one_too(project, copied, how):
    project.commit({"a": "first"})
    project.commit({"a": "second"})
    other = Project(project.outside / "other", git=False)
    script = {
        "index 4": 'git clone -q "$0" . && git update-index --index-version 4 --split-index',
        "shallow": 'git clone -q --depth 1 "file://$0" .',
        "linked": 'git -C "$0" worktree add -q --detach "$PWD"',
        "borrowing": 'git clone -q --shared "$0" .',
    }.get(how, f"git init -q {how} && printf second > a && git add a && git commit -qm Work")
    assert other.run("bash", "-ec", script, project.root).returncode == 0
    state = "cat a; git status --short; git log --format=%H; git ls-files"
    root = copied(other)
    assert shell(project, root, state) == shell(project, other.root, state)
    assert shell(project, root, "git rev-parse --absolute-git-dir") == str(root / ".git")


def test_a_submodule_is_a_repository_in_the_copy_too(project, copied):
    inner = Project(project.outside / "inner")
    head = inner.commit({"lib": "lib"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.root), "sub")
    project.commit()
    for _ in range(2):
        root = copied()
        said = shell(project, root, "git status --short; cd sub; git rev-parse HEAD; cat lib; echo 2 > lib; touch new")
        assert said == f"{head}\nlib" and project.read("sub/lib") == "lib"


@pytest.mark.parametrize("copied", ["work tree"], indirect=True)
def test_uncommitted_work_nested_repositories_and_links_are_as_in_the_tree(project, copied):
    project.commit({"a": "committed"})
    project.stage({"a": "staged"})
    project.write({"a": "edited", "new": "new", "../beside": "beside"})
    Project(project.root, "nested").commit({"inner": "inner"})
    (project.root / "out").symlink_to("../beside")
    (project.root / "in").symlink_to(project.root / "a")
    os.mkfifo(project.root / "pipe")
    state = "cat a new out in; git status --short; git -C nested log --format=%H"
    root = copied()
    assert shell(project, root, state) == shell(project, project.root, state)
    assert (root / "in").resolve() == root / "a"


@unprivileged
@pytest.mark.parametrize("copied", ["work tree"], indirect=True)
def test_what_cannot_be_read_is_left_out(project, copied):
    project.commit({**IGNORE, "a": "a"})
    project.write({"secret": "", "closed/x": "", "data/x": "", "build/x": ""})
    with contextlib.ExitStack() as later:
        for name in ("secret", "closed", "data", "build/x"):
            (project.root / name).chmod(0)
            later.callback((project.root / name).chmod, 0o700)
        assert shell(project, copied(), "find . -type f -not -path './.git*'") == "./a"


SETUP = "from setuptools import setup; setup(name='shop', {})"
LAYOUTS = {
    "pth": ("src/shop/__init__.py", "packages=['shop'], package_dir={'': 'src'}"),
    "finder": ("lib/__init__.py", "packages=['shop'], package_dir={'shop': 'lib'}"),
    "namespace": ("lib/shop.py", "packages=['company'], package_dir={'company': 'lib'}"),
}
# What `pip install -e` puts into site-packages, made by setuptools itself, with no index and no build isolation.
INSTALL = """
import pathlib, sys
from setuptools.command import editable_wheel
from distutils.core import run_setup
class Wheel:
    def writestr(self, name, data): pathlib.Path(sys.argv[1], name).write_bytes(data)
command = editable_wheel.editable_wheel(run_setup("setup.py", stop_after="config"))
command.ensure_finalized()
command._select_strategy("shop", "py3", "build")(Wheel(), [], {})
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_copy_runs_its_own_code_under_an_editable_install(project, layout):
    pytest.importorskip("setuptools")
    file, arguments = LAYOUTS[layout]
    project.commit({**IGNORE, "setup.py": SETUP.format(arguments), file: "LIMIT = 5\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    done = project.run(sys.executable, "-c", INSTALL, next(project.root.glob(".venv/lib/*/site-packages")))
    assert done.returncode == 0, done.text
    check = f"import {'company.shop' if layout == 'namespace' else 'shop'} as shop; exit(shop.LIMIT != 5)"
    project.control([".venv/bin/python", "-c", check], replace(file, "5", "9", exit=1), env={"PYTHONPATH": "helpers"})
    project.twinhook("run", "--isolate")


def test_a_fixer_rewrites_only_its_copy_and_each_world_starts_clean(project):
    project.commit({**IGNORE, "app.conf": ORIGINAL, "other": "untidy", "node_modules/left/app.conf": ORIGINAL})
    linked = replace("node_modules/left/app.conf", "5", "9", exit=1)
    check = "grep -q untidy other && echo tidy > other && ! grep 9 app.conf node_modules/left/app.conf"
    project.control(check, RAISED, linked, rewrites=True, attempts=2)
    project.twinhook("run", "--in-place")


def test_a_project_without_git_gets_a_copy_with_a_repository(tmp_path):
    project = Project(tmp_path, git=False)
    project.write({"app.conf": ORIGINAL})
    project.control("test -d .git && git status && ! test -e .twinhook && grep -q 5 app.conf", RAISED)
    project.twinhook("run", "--isolate")
    assert Path(project.root, ".twinhook/.gitignore").read_text() == "*\n"
