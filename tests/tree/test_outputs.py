"""What the user writes under a control's `outputs`, or beside its report, during a run."""

import pytest
from tree.held import prepare

from twinhook.engine.place import outputs_of
from twinhook.registry.load import load
from twinhook.workspace import displaced
from twinhook.workspace.state import State
from twinhook.workspace.tree import Tree


@pytest.fixture
def state(project):
    project.commit({".gitignore": "build/\n", "docs/guide.md": "old\n", "build/old": "built\n"})
    state = State.of(project.root)
    state.create()
    return state


def kept(state, name):
    return [path.read_text() for path in (state.displaced / name).glob("*")]


def write_in_a_world(project, state, files, outputs=("docs", "build")):
    with Tree(state).applied("baseline", (), outputs):
        project.write(files)


@pytest.mark.parametrize("name", ["docs/guide.md", "docs/new.md", "build/old", "build/new"])
def test_what_is_written_under_outputs_is_kept(project, state, name):
    write_in_a_world(project, state, {name: "an hour of writing\n"})
    assert kept(state, name) == ["an hour of writing\n"]


def test_equal_versions_are_kept_once(project, state):
    for text in ("one\n", "two\n", "one\n"):
        write_in_a_world(project, state, {"build/old": text})
    assert sorted(kept(state, "build/old")) == ["one\n", "two\n"]


def test_a_file_that_world_after_world_writes_makes_room(project, state):
    for letter in "abc":
        write_in_a_world(project, state, {"build/app": letter * 200_000})
    displaced.prune(state, most_bytes=300_000)
    assert len(kept(state, "build/app")) == 1


def test_an_ignored_file_that_was_written_once_stays_however_large(project, state):
    write_in_a_world(project, state, {"build/recording": "x" * 200_000})
    displaced.prune(state, most_bytes=0)
    assert len(kept(state, "build/recording")) == 1


def test_of_old_ignored_files_the_largest_makes_room_first(project, state):
    write_in_a_world(project, state, {"build/app": "x" * 200_000, "build/notes": "typed\n"})
    displaced.prune(state, most_bytes=100_000, longest=0)
    assert (kept(state, "build/app"), kept(state, "build/notes")) == ([], ["typed\n"])


def test_a_file_that_git_does_not_ignore_never_makes_room(project, state):
    write_in_a_world(project, state, {"docs/new.md": "typed\n"})
    displaced.prune(state, most_bytes=0, longest=0)
    assert kept(state, "docs/new.md") == ["typed\n"]


def test_a_run_says_where_the_versions_are(project, hold):
    prepare(project, outputs=["docs"])
    held = hold(project)
    project.write({"docs/guide.md": "typed\n"})
    assert f"docs/guide.md is kept in {State.of(project.root).displaced}" in held.finish(0)


@pytest.mark.parametrize("folder", [".", "docs"])
def test_other_files_in_a_reports_folder_stay_as_the_user_left_them(project, state, folder):
    prepare(project, runner="junit", report=folder)
    outputs = outputs_of(load(project.root / "twinhook.yaml").controls, project.root)
    write_in_a_world(project, state, {"docs/guide.md": "typed\n", f"{folder}/junit.xml": "<testsuite/>"}, outputs)
    assert project.git("status", "--short") == "M docs/guide.md"
