"""Caches that trust time stamps hide neither mutant nor original. Every version of a file has the same size."""

import os

import pytest

from twinhook.mutations.changes import Blob, FileChange
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State
from twinhook.workspace.tree import Tree

from project import require

CARGO = {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n'}
TOOLS = {
    "pyc": ("python -c 'import a'", "a.py", "assert 1 == {}\n", "123", {}),
    "pyc elsewhere": ("PYTHONPYCACHEPREFIX=$PWD/p python -S -c 'import a'", "a.py", "assert 1 == {}\n", "123", {}),
    "make": ("make -s && grep -q 1 b", "a", "{}\n", "123", {"Makefile": b"b: a\n\tcp a b\n"}),
    "cargo": ("cargo check -q", "src/lib.rs", "const _: () = assert!(1 == {});\n", "123", CARGO),
    "ruff": ("ruff check --select F821 a.py", "a.py", "x = {}\n", "1yz", {}),
    "mypy": ("mypy a.py", "a.py", "x: int = {}\n", ["11", "''", "[]"], {}),
}


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_sees_each_world_and_the_original_afterwards(project, name):
    command, file, text, values, others = TOOLS[name]
    require("python" if name.startswith("pyc") else name)
    original, *mutants = (text.format(value).encode() for value in values)
    project.write({file: original, **others})
    State.of(project.root).create()

    def green():
        return project.run("bash", "-c", command).returncode == 0

    assert green()
    project.write({file: original})
    for mutant in mutants:
        tree = Tree(State.of(project.root))  # A new one, as in the next call of twinhook.
        with tree.applied("m", (FileChange(file, tree.read(file), Blob(mutant)),)):
            assert not green()
        assert green()


def test_a_recovery_gives_the_original_a_second_that_no_mutant_had(project):
    project.write({"a.py": "x = 1\n"})
    os.utime(project.root / "a.py", (1, 1))
    state = State.of(project.root)
    state.create()
    tree, seconds = Tree(state), []
    for value in b"234":
        with tree.applied("m", (FileChange("a.py", tree.read("a.py"), Blob(b"x = %c\n" % value)),)):
            seconds.append(int((project.root / "a.py").stat().st_mtime))
            if len(seconds) == 3:
                recover(state)
                seconds.append(int((project.root / "a.py").stat().st_mtime))
    assert len(set(seconds)) == 4
