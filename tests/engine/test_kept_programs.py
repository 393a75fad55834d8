"""A Go witness is not linked again while its build is the same."""

import os
from pathlib import Path

import pytest
from stacks import STACKS

from twinhook.workspace import kept_programs

from project import replace, require

GO = STACKS["go-test"]


def programs(project):
    kept = Path(project.env["TWINHOOK_CACHE"]).glob("programs/*/*.test")
    return {program: program.stat().st_ino for program in kept}


def test_a_program_is_kept_until_its_source_changes_or_the_user_cleans(project):
    GO.set_up(project, [[("checks", 0)]])
    project.control(GO.run, GO.defect(0))
    assert project.verdicts() == project.verdicts() == ["caught"]
    kept = programs(project)
    assert len(kept) == 2  # Untouched, and the mutant.
    assert project.verdicts() == ["caught"]
    assert programs(project) == kept

    project.write({"shop.go": project.read("shop.go") + "func init() { memo[0] = 0 }\n"})
    assert project.verdicts(exit=1) == ["survived/weak"]
    project.twinhook("clean")
    assert not programs(project)


def test_a_program_that_calls_c_is_linked_with_the_library_as_it_is_now(project):
    require("go", "gcc", "ar")

    def build_library(body):
        project.write({"c/floor.c": f"int floor_of(int n) {{ return {body}; }}\n"})
        assert project.run("sh", "-c", "cd c && gcc -c floor.c && ar rcs libfloor.a floor.o").returncode == 0

    source = 'package shop\n// #cgo LDFLAGS: -lfloor\n// int floor_of(int);\nimport "C"\n'
    test = 'package shop\nimport "testing"\nfunc TestGet(t *testing.T) { if Get() != 1 { t.Fail() } }\n'
    source += "func Get() int { return int(C.floor_of(1)) }\n"
    project.write({"go.mod": "module shop\ngo 1.19\n", "shop.go": source, "shop_test.go": test})
    build_library("n")
    flags = {"CGO_ENABLED": "1", "CC": "gcc", "CGO_LDFLAGS": f"'-L{project.root}/c'"}
    project.control(GO.run, replace("shop.go", "floor_of(1)", "floor_of(2)"), env=flags)
    assert project.verdicts() == project.verdicts() == ["caught"]
    build_library("1")
    assert project.verdicts(exit=1) == ["survived/weak"]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINHOOK_CACHE", str(tmp_path))


@pytest.mark.usefixtures("cache")
def test_a_full_cache_keeps_what_it_has_and_takes_no_more():
    first = kept_programs.folder_for("first")
    first.mkdir()
    with (first / "large.test").open("wb") as file:
        file.truncate(kept_programs.MOST_BYTES)
    assert kept_programs.folder_for("first") == first
    assert kept_programs.folder_for("second") is None
    os.utime(first, (0, 0))
    assert kept_programs.folder_for("second")
    assert not first.exists()
