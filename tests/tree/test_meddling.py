"""What people and controls do to the tree while a mutation is in it."""

import os
import shutil

import pytest
from tree.held import MUTANT, ORIGINAL, prepare, printed

from twinhook.engine.mutant_leaks import LeakWatch
from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob, FileChange, Stale
from twinhook.workspace.state import State
from twinhook.workspace.tree import NotApplied, Tree


@pytest.fixture
def tree(project):
    project.commit({"app.conf": ORIGINAL})
    State.of(project.root).create()
    return Tree(State.of(project.root))


def mutation(tree, name="app.conf"):
    return (FileChange(name, tree.read(name), Blob(MUTANT.encode())),)


def test_an_edit_and_a_commit_under_a_mutation_end_the_run_with_5(project, hold):
    prepare(project)
    held = hold(project)
    project.commit()
    project.write({"app.conf": "typed\n"})
    said = held.finish(5)
    assert project.read("app.conf") == ORIGINAL and printed(said, project) == ["typed\n"]
    assert "was committed" in said


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("git add app.conf", "The mutant of app.conf (m1) was staged"),
        ("git commit -qam x", "The mutant of app.conf (m1) was committed"),
        ("git commit -qam x --amend", "The mutant of app.conf (m1) was committed"),
        ("git stash -q", "The mutant of app.conf (m1) was stashed"),
        ("echo more >> app.conf; git add -u", "An edited app.conf was staged"),
        ("echo more >> app.conf; git commit -qm x app.conf", "An edited app.conf was committed"),
        ("touch other; git add other; git commit -qm x", ""),
        ("git status", ""),
    ],
)
def test_a_mutant_that_gets_into_git_is_named(project, tree, script, said):
    watch, changes = LeakWatch(project.root), mutation(tree)
    with tree.applied("m1", changes):
        assert project.run("bash", "-c", script).returncode == 0
    assert "".join(watch.leaks("m1", changes)).partition(". ")[0].partition(",")[0] == said
    assert project.read("app.conf") == ORIGINAL


def test_uncommitted_work_is_back_after_a_stash_under_a_mutation(project, tree):
    project.write({"app.conf": "uncommitted\n"})
    with tree.applied("m1", mutation(tree)):
        project.git("stash")
    assert project.read("app.conf") == "uncommitted\n"


def test_a_file_deleted_under_a_mutation_comes_back_with_its_folder(project, tree):
    project.write({"conf/app.conf": ORIGINAL})
    with tree.applied("m1", mutation(tree, "conf/app.conf")):
        shutil.rmtree(project.root / "conf")
    assert project.read("conf/app.conf") == ORIGINAL and "was deleted" in tree.attention[0]


def test_a_write_through_a_descriptor_that_was_already_open_is_saved(project, tree):
    with open(project.root / "app.conf", "a") as editor, tree.applied("m1", mutation(tree)):
        print("typed", file=editor, flush=True)
    assert project.read("app.conf") == ORIGINAL and printed(tree.attention[0], project) == [ORIGINAL + "typed\n"]


def test_a_hard_link_never_shows_the_mutant_and_is_still_a_link_afterwards(project, tree):
    os.link(project.root / "app.conf", project.outside / "twin")
    (project.root / "app.conf").chmod(0o440)
    before = project.snapshot()
    with tree.applied("m1", mutation(tree)):
        assert (project.outside / "twin").read_text() == ORIGINAL
    assert (project.outside / "twin").samefile(project.root / "app.conf") and project.snapshot() == before


def test_nothing_is_read_or_written_through_a_link_that_leaves_the_project(project, tree):
    (project.root / "out").symlink_to(project.outside)
    with pytest.raises(Stale, match="leads out"):
        tree.read("out/new")
    with pytest.raises(NotApplied, match="leads out"), tree.applied("m1", (FileChange("out/new", None, Blob(b"")),)):
        pass
    project.write({"conf/app.conf": ORIGINAL})
    with pytest.raises(TreeError, match="has become a link"), tree.applied("m1", mutation(tree, "conf/app.conf")):
        shutil.rmtree(project.root / "conf")
        (project.root / "conf").symlink_to(project.outside)
    assert not (project.outside / "app.conf").exists() and not (project.outside / "new").exists()


def test_what_lies_behind_a_link_that_a_control_made_is_not_its_output(project, tree):
    project.write({"src/a": "work"})
    with tree.applied("baseline", (), ["latest/*"]):
        (project.root / "latest").symlink_to("src")
    assert project.read("src/a") == "work"


@pytest.mark.parametrize(
    "script",
    [
        "rm -r build",
        "rm -r build; mkdir -p build/a/b; touch build/a/c",
        "echo new > build/old; chmod 600 build/old; mkdir -p logs/empty; touch logs/a.log",
        "rm build/old; mkdir build/old; touch build/old/inside",
        "rm -r build/empty; touch build/empty",
        "ln -s src logs; ln -s ../src build/link",
        "echo new > linked/old; touch linked/new",
    ],
)
def test_outputs_are_put_back_as_they_were(project, tree, script):
    project.write({"build/old": "built\n", "src/a.log": "not an output\n", "real/old": "built\n"})
    (project.root / "build/empty").mkdir()
    (project.root / "linked").symlink_to("real")
    os.mkfifo(project.root / "real/pipe")
    before, built = project.snapshot(), (project.root / "build/old").stat().st_mtime_ns
    with tree.applied("baseline", (), ["build", "logs/**", "linked/*"]):
        assert project.run("bash", "-ec", script).returncode == 0
    after = project.snapshot()
    assert after == before and tree.attention == []
    assert (project.root / "build/old").stat().st_mtime_ns == built
