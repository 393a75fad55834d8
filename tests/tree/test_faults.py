import contextlib
import itertools
import json
import os
import resource
import shutil
import signal
import stat
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tree import faults
from tree.held import MUTANT, ORIGINAL, prepare, unprivileged

from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob, FileChange
from twinhook.workspace import files
from twinhook.workspace.native import disk
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State
from twinhook.workspace.tree import NotApplied, Tree

from project import Project, replace, require


class Scene:
    """A world with a change of each kind, and a control that rewrites one output and adds another."""

    def __init__(self, base):
        self.project = Project(Path(tempfile.mkdtemp(dir=base)), git=False)
        self.project.write({"app.conf": ORIGINAL, "bin/gone": "#!/bin/sh\n", "out/old": "built\n"})
        self.root, self.before = self.project.root, self.project.snapshot()
        self.state = State.of(self.root)
        self.state.create()
        self.tree = Tree(self.state)
        after = {"app.conf": Blob(MUTANT.encode()), "bin/gone": None, "new/made": Blob(b"app.conf", stat.S_IFLNK)}
        self.changes = tuple(FileChange(name, self.tree.read(name), blob) for name, blob in after.items())

    def applied(self):
        return self.tree.applied("check:m1", self.changes, ["out"])

    def world(self, then=lambda: None):
        with self.applied():
            with contextlib.suppress(OSError):
                self.project.write({"out/old": "from the mutant\n", "out/deep/new": "too\n"})
            then()

    def killed(self):
        assert faults.in_a_child(lambda: self.world(lambda: faults.die(())), sys.maxsize, None) == faults.KILLED
        return self

    @property
    def whole(self):
        return self.project.snapshot() == self.before and not self.state.journal.exists()

    def saved(self):
        return [path.read_text() for path in self.state.saved.rglob("*") if path.is_file()]


def every_step(make, work, fault):
    for step in itertools.count():
        scene = make()
        status = faults.in_a_child(lambda scene=scene: work(scene), step, fault)
        if status == faults.NEVER_REACHED:
            assert step > 20
            return
        assert status != faults.CRASHED, step
        yield scene, status


@pytest.fixture(scope="module", autouse=True)
def _imports_are_not_steps(tmp_path_factory):
    Scene(tmp_path_factory.mktemp("warm")).world()


@pytest.fixture
def in_memory(tmp_path):
    """A folder where flushing costs nothing, for tests with hundreds of scenes. A killed process loses no write."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path) as folder:
        yield Path(folder).resolve()


def test_a_kill_at_any_step_of_a_world_is_repaired(in_memory):
    for scene, _ in every_step(lambda: Scene(in_memory), Scene.world, faults.die):
        recover(scene.state)
        assert scene.whole


def test_a_kill_at_any_step_of_a_recovery_is_repaired(in_memory):
    for scene, _ in every_step(lambda: Scene(in_memory).killed(), lambda scene: recover(scene.state), faults.die):
        recover(scene.state)
        assert scene.whole


def test_a_kill_at_any_step_of_saving_an_edit_does_not_lose_it(in_memory):
    def edited():
        scene = Scene(in_memory).killed()
        scene.project.write({"app.conf": "typed\n"})
        return scene

    for scene, _ in every_step(edited, lambda scene: recover(scene.state, "restore"), faults.die):
        recover(scene.state, "restore")
        assert scene.whole and "typed\n" in scene.saved()


def test_an_error_at_any_step_leaves_the_tree_whole_or_says_so(in_memory):
    for scene, status in every_step(lambda: Scene(in_memory), Scene.world, faults.no_space):
        if status == faults.REFUSED:
            recover(scene.state, "restore")
        after = scene.project.snapshot()
        assert after.items() >= scene.before.items()
        assert all(stat.S_ISDIR(after[name][0]) for name in after.keys() - scene.before.keys())


def test_backups_and_journal_reach_the_disk_before_the_first_change(tmp_path, monkeypatch):
    scene, flushed, fsync = Scene(tmp_path), {}, os.fsync

    def watched(descriptor):
        flushed.setdefault(os.fstat(descriptor).st_ino, scene.project.snapshot() == scene.before)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watched)
    with scene.applied():
        state = scene.state
        needed = [state.folder, state.journal, state.backups, *state.backups.rglob("*")]
        assert [path for path in needed if not flushed.get(path.stat().st_ino)] == []


NAME = st.text(st.characters(exclude_characters="/\0", exclude_categories=["Cs"]), min_size=1, max_size=8)
NAMES = (NAME | st.sampled_from(["a.py", "-f", "*", "\udcff", "x" * 255])).filter(
    lambda name: name not in (".", "..", ".git", ".twinhook")
)
MODES = st.integers(0, 0o777).map(lambda mode: stat.S_IFREG | 0o400 | mode)
BLOBS = st.none() | st.builds(Blob, st.binary(), MODES) | NAMES.map(lambda to: Blob(os.fsencode(to[:9]), 0o120777))


@settings(max_examples=60)
@given(st.lists(st.tuples(st.lists(NAMES, min_size=1, max_size=3), BLOBS, BLOBS), max_size=4), st.booleans())
def test_apply_then_restore_is_the_identity(triples, through_the_journal):
    with tempfile.TemporaryDirectory() as base:
        project = Project(Path(base).resolve(), git=False)
        changes = tuple(FileChange("/".join([str(n), *parts]), *blobs) for n, (parts, *blobs) in enumerate(triples))
        changes = tuple(change for change in changes if change.before != change.after)
        for change in changes:
            if change.before:
                files.write(project.root / change.path, change.before)
        state, before = State.of(project.root), project.snapshot()
        state.create()
        tree = Tree(state)
        with tree.applied("world", changes):
            assert [tree.read(change.path) for change in changes] == [change.after for change in changes]
            if through_the_journal:
                recover(state)
                assert project.snapshot() == before
        assert project.snapshot() == before and tree.attention == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[: len(text) // 2],
        lambda text: "[]",
        lambda text: text.replace("app.conf", "app.cone"),
        lambda text: json.dumps(json.loads(text) | {"outputs": ["**"]}),
    ],
)
def test_a_damaged_journal_is_not_believed_and_the_backups_still_serve(tmp_path, damage):
    scene = Scene(tmp_path).killed()
    scene.state.journal.write_text(damage(scene.state.journal.read_text()))
    mutated = scene.project.snapshot()
    with pytest.raises(TreeError, match=f"originals are in {scene.state.backups}"):
        recover(scene.state)
    assert scene.project.snapshot() == mutated
    recover(scene.state, "restore")
    assert scene.project.snapshot().items() >= scene.before.items()


def test_backups_outlive_a_deleted_journal(tmp_path):
    scene = Scene(tmp_path).killed()
    scene.state.journal.unlink()
    assert "app.conf" in recover(scene.state)[0]
    assert ORIGINAL in scene.saved()


def test_a_damaged_backup_is_never_restored(tmp_path):
    scene = Scene(tmp_path).killed()
    (scene.state.backups / "app.conf").write_text("rot")
    recover(scene.state)  # The original's inode is still held.
    assert scene.whole

    scene = Scene(tmp_path).killed()
    (scene.state.backups / "app.conf").write_text("rot")
    shutil.rmtree(scene.state.held)
    with pytest.raises(TreeError, match=r"Cannot restore app\.conf: its backup is damaged"):
        recover(scene.state)
    assert scene.project.read("app.conf") == MUTANT and (scene.root / "bin/gone").exists()
    recover(scene.state, "keep")
    assert recover(scene.state) == []


def test_a_control_that_deletes_the_state_folder_loses_no_source(tmp_path):
    scene = Scene(tmp_path)
    with scene.tree.applied("check:m1", scene.changes):
        shutil.rmtree(scene.state.folder)
    assert scene.whole


def test_an_edit_saved_during_the_backup_is_not_overwritten(tmp_path, monkeypatch):
    scene, flush = Scene(tmp_path), disk.flush

    def slow(path):
        if path == scene.state.folder:
            files.write(scene.root / "app.conf", Blob(b"typed\n"))
        flush(path)

    monkeypatch.setattr(disk, "flush", slow)
    with pytest.raises(NotApplied):
        scene.world()
    assert "typed\n" in scene.saved() and str(scene.state.saved) in scene.tree.attention[0]


def test_a_corrupt_ledger_costs_history_only(project):
    prepare(project)
    (project.outside / "go").touch()
    project.write({".git/twinhook/ledger.sqlite": b"rot" * 2000})
    assert "move it away" in project.twinhook("run").text


@pytest.mark.parametrize("large", ["backup", "mutant"])
def test_a_file_that_cannot_be_written_whole_changes_nothing(tmp_path, large):
    scene = Scene(tmp_path)
    scene.project.write({"app.conf": b"x" * (9000 if large == "backup" else 9)})
    before, change = scene.project.snapshot(), FileChange("app.conf", scene.tree.read("app.conf"), Blob(b"y" * 9000))
    scene.changes = (*scene.changes[1:], change)

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        scene.world()

    assert faults.in_a_child(limited, sys.maxsize, None) == faults.REFUSED
    assert scene.project.snapshot() == before and not scene.state.journal.exists()


def test_a_disk_that_fills_under_a_mutation_is_restored_without_free_space(project):
    require("bwrap")
    project.write({"app.conf": ORIGINAL + "#" * 50_000})
    fill = "grep -q 'limit = 5' app.conf || { cat /dev/zero > filler; exit 1; }"
    project.control(fill, *(replace("app.conf", "5", new, exit=1) for new in ("9", "9" * 100_000)))
    small = project.outside / "small"
    small.mkdir()
    mount = ["bwrap", "--dev-bind", "/", "/", "--size", 1 << 20, "--tmpfs", small]
    script = 'cp -a . "$0" && cd "$0" && "$1" -P -m twinhook run --in-place; echo "exit $?"; cmp app.conf "$2" && ls -A'
    done = project.run(*mount, "sh", "-c", script, small, sys.executable, project.root / "app.conf")
    assert done.returncode == 0 and "exit 5" in done.text and "m2 was not tried" in done.text, done.text
    assert "No space left" in done.text and ".twinhook-" not in done.text


def test_signals_during_a_restore_do_not_cut_it_short(project):
    prepare(project)
    before = project.snapshot()
    driver = f"""if True:
        import os, sys
        from twinhook.__main__ import main
        def hook(event, arguments):
            if event.startswith("os.") and event != "os.kill" and os.path.exists("{project.outside}/held"):
                for number in {[int(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]}:
                    os.kill(os.getpid(), number) if os.path.exists(".git/twinhook/journal.json") else None
        sys.addaudithook(hook)
        main()
    """
    (project.outside / "go").touch()
    done = project.run(sys.executable, "-c", driver, "run", "--in-place")
    assert done.returncode == 130, done.text
    assert project.snapshot() == before and not State.of(project.root).journal.exists()


@unprivileged
def test_a_read_only_folder_refuses_the_world_and_changes_nothing(tmp_path):
    scene = Scene(tmp_path)
    scene.root.chmod(0o555)
    with pytest.raises(NotApplied, match="Permission denied"):
        scene.world()
    assert scene.whole


@unprivileged
def test_a_folder_that_turns_read_only_under_a_mutation_names_the_backup(tmp_path):
    scene = Scene(tmp_path)
    with pytest.raises(TreeError, match=str(scene.state.backups / "bin/gone")):
        scene.world(lambda: (scene.root / "bin").chmod(0o555))
    assert scene.project.read("app.conf") == ORIGINAL
    (scene.root / "bin").chmod(stat.S_IMODE(scene.before["bin"][0]))
    recover(scene.state)
    assert scene.whole


@unprivileged
def test_a_read_only_state_folder_stops_the_run_before_any_change(project):
    prepare(project)
    (project.root / ".git").chmod(0o555)
    assert "Cannot write to" in project.twinhook("run", exit=5).text
