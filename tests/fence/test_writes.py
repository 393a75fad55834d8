"""Fenced code changes nothing outside, by any system call, and all that it may do works as it does unfenced."""

import os
import random
import subprocess
import sys
from contextlib import closing

import pytest

from twinhook.process.fence import landlock, writes
from twinhook.process.fence.caller import Caller
from twinhook.process.fence.fence import Fence
from twinhook.process.fence.rules import FenceRules

NOTES = "'../outside/notes'"
FORBIDDEN = {
    "overwrite": (f"open({NOTES}, 'w')", "notes"),
    "append": (f"open({NOTES}, 'a')", "notes"),
    "update": (f"open({NOTES}, 'r+')", "notes"),
    "empty on opening": (f"os.open({NOTES}, os.O_RDONLY | os.O_TRUNC)", "notes"),
    "create": ("open('../outside/new', 'x')", "new"),
    "truncate": (f"os.truncate({NOTES}, 0)", "notes"),
    "delete": (f"os.unlink({NOTES})", "notes"),
    "delete by a folder's descriptor": ("os.unlink('notes', dir_fd=os.open('../outside', 0))", "notes"),
    "remove a folder": ("os.rmdir('../outside/folder/')", "folder"),
    "make a folder": ("os.mkdir('../outside/new')", "new"),
    "move away": (f"os.rename({NOTES}, 'taken')", "notes"),
    "move over": (f"open('own', 'w'); os.rename('own', {NOTES})", "notes"),
    "make a link": ("os.symlink('x', '../outside/new')", "new"),
    "make a pipe": ("os.mkfifo('../outside/new')", "new"),
    "make a socket": ("socket.socket(socket.AF_UNIX).bind('../outside/new')", "new"),
    "change the mode": (f"os.chmod({NOTES}, 0)", "notes"),
    "change the mode of an open file": (f"os.fchmod(os.open({NOTES}, 0), 0)", "notes"),
    "change the owner": (f"os.chown({NOTES}, os.getuid(), -1)", "notes"),
    "change the times": (f"os.utime({NOTES}, (0, 0))", "notes"),
    "set an attribute": (f"os.setxattr({NOTES}, 'user.a', b'')", "notes"),
    "through a link": (f"os.symlink({NOTES}, 'link'); open('link', 'w')", "notes"),
    "through a link to nothing yet": ("os.symlink('../outside/new', 'link'); open('link', 'w')", "new"),
    "through a linked folder": ("os.symlink('../outside/folder', 'link'); open('link/../notes', 'w')", "notes"),
    "through its own descriptor": (f"open(f\"/dev/fd/{{os.open({NOTES}, 0)}}\", 'w')", "notes"),
    "from another folder": ("os.chdir('../outside'); open('notes', 'w')", "notes"),
    "with accents and spaces": ("open('../outside/é 1', 'w')", "é 1"),
}


@pytest.mark.parametrize(("code", "name"), FORBIDDEN.values(), ids=FORBIDDEN)
def test_a_write_outside_fails_and_is_named(yard, code, name):
    before = yard.state()
    assert yard.run(code).startswith("PermissionError")
    assert yard.state() == before and list(yard.attempts.writes) == [str(yard.outside / name)]


@pytest.mark.parametrize(
    "code",
    [
        "os.makedirs('a/b'); open('a/f', 'w'); os.rename('a/f', 'a/b/g'); os.link('a/b/g', 'h'); os.chmod('h', 0o600)",
        "import shutil; shutil.copytree('../outside', 'copy'); shutil.rmtree('copy')",
        f"os.symlink({NOTES}, 'link'); os.utime('link', follow_symlinks=False); os.unlink('link')",
        "os.makedirs('../outside/folder', exist_ok=True)",
        f"os.open({NOTES}, os.O_RDONLY | os.O_CREAT)",
        "open('/dev/stdout', 'w'); open('/dev/null', 'w'); open(f'/dev/fd/{os.pipe()[1]}', 'w')",
        "open(f'/proc/self/fd/{os.memfd_create(\"m\")}', 'w')",
        "import tempfile; tempfile.TemporaryFile(dir='.')",
    ],
)
def test_what_changes_nothing_outside_works(yard, code):
    assert yard.run(f"{code}; print('done')") == "done" and not yard.attempts.writes


@pytest.mark.parametrize("code", ["os.unlink('../outside/gone')", "open('../outside/gone/file', 'w')"])
def test_a_missing_file_is_missing_and_not_refused(yard, code):
    assert yard.run(code).startswith("FileNotFoundError") and not yard.attempts.writes


def test_a_hard_link_cannot_bring_a_file_inside(yard):
    assert "cross-device" in yard.run(f"os.link({NOTES}, 'link')")


def test_an_allowed_path_can_be_made_and_made_again_but_opens_nothing_beside_it(yard):
    code = """
        import shutil
        for _ in range(2):
            os.makedirs("../outside/shop/state")
            open("../outside/shop/state/stamp", "w")
            shutil.rmtree("../outside/shop/state")
        open("../outside/notes", "w")
    """
    yard.run(code, paths=(str(yard.outside / "shop/state"),))
    assert list(yard.attempts.writes) == [str(yard.outside / "notes")]


def test_a_protected_file_in_a_writable_folder_stays(yard):
    (yard.inside / "credentials").touch()
    assert yard.run("os.unlink('credentials')", protected=(str(yard.inside / "credentials"),)).startswith("Permission")


def test_a_tracing_fence_notes_what_is_read_and_another_does_not(yard):
    status = (yard.outside / "notes").stat()
    for traces in (True, False):
        assert yard.run(f"print(open({NOTES}).read())", traces=traces) == "the only copy"
        assert ((status.st_dev, status.st_ino) in yard.attempts.opened) == traces


@pytest.mark.skipif(landlock.version() < 2, reason="this kernel has no Landlock")
def test_landlock_stops_a_write_that_twinhook_lets_through(tmp_path, monkeypatch):
    monkeypatch.setattr(writes, "decide", lambda *_: 0)
    with closing(Fence(FenceRules())) as fence:
        done = fence.call(lambda: subprocess.run(["touch", tmp_path / "new"], capture_output=True))
    assert done.returncode and not os.listdir(tmp_path)


@pytest.mark.skipif(landlock.version() < 6, reason="needs Linux 6.12")
def test_a_process_outside_gets_no_signal(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        with closing(Fence(FenceRules())) as fence:
            fence.call(lambda: subprocess.run(["sh", "-c", f"kill -9 {other.pid}"], capture_output=True))
        other.communicate(b"\n")
    assert other.returncode == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_path_resolves_to_what_realpath_gives(tmp_path, seed):
    dice, names, compared = random.Random(seed), ["a", "b", "c", "..", "."], 0
    for folder in ("a/a/a", "a/b", "b/a"):
        (tmp_path / folder).mkdir(parents=True)
    for folder in ("", "a", "a/a", "b"):
        target = "/".join(dice.choices(names, k=dice.randint(1, 3)))
        (tmp_path / folder / "c").symlink_to(dice.choice([target, tmp_path / target]))
    for _ in range(200):
        path = "/".join([str(tmp_path / "a"), *dice.choices(names, k=dice.randint(1, 4))])
        if os.path.exists(path):
            assert Caller(os.getpid()).resolve(path, follow=True) == (os.path.realpath(path), True)
            compared += 1
    assert compared > 30
