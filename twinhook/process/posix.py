"""Start, find and end processes on Linux and macOS."""

import contextlib
import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import psutil

GRACE = 0.5
"""Seconds between SIGTERM and SIGKILL."""
_GIVE_UP = 5.0
_PR_SET_CHILD_SUBREAPER = 36


def which(program: str, cwd: Path, env: Mapping[str, str]) -> str | None:
    return shutil.which(str(cwd / program) if "/" in program else program, path=env.get("PATH"))


def popen(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], output: int, inherited: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """Start a command with no input, as the leader of a new session. So nothing can wait for a password."""
    return subprocess.Popen(
        argv,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        pass_fds=inherited,
        start_new_session=True,
    )


def popen_apart(argv: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start a program that reads a pipe, and that no signal to this process or its terminal reaches."""
    silent = subprocess.DEVNULL
    return subprocess.Popen(
        argv, bufsize=0, cwd="/", stdin=subprocess.PIPE, stdout=silent, stderr=silent, start_new_session=True
    )


def new_pipe() -> tuple[int, int]:
    return os.pipe()


def readable(pipes: Collection[int], seconds: float) -> list[int]:
    """Wait until some pipes have data or have ended, and list those."""
    poller = select.poll()
    for pipe in pipes:
        poller.register(pipe, select.POLLIN)
    return [pipe for pipe, _ in poller.poll(seconds * 1000)]


class SessionMembers:
    """The processes of one command.

    They are known by their session, by a mark in their environment, or as orphans that no other command can own.
    """

    _open: ClassVar[set["SessionMembers"]] = set()
    _registry_lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(self, variable: str, mark: str, adopts: bool) -> None:
        """They have the `mark` in the `variable`. This process `adopts` orphans if it has called `adopt_orphans`."""
        self._variable = variable
        self._mark = mark
        self._adopts = adopts
        self._earlier_pids = set(psutil.pids())
        self._sessions: set[int] = set()
        self._ended: set[psutil.Process] = set()
        with self._registry_lock:
            self._open.add(self)

    def add(self, leader: int) -> None:
        self._sessions.add(leader)

    def find(self) -> list[psutil.Process]:
        return _related(set(psutil.pids()) - self._earlier_pids, self._sessions, self._claims)

    def interrupt(self, leader: int) -> bool:
        """Do as Ctrl-C does in a terminal. Says whether it is worth waiting for the command to clean up."""
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGINT)
        return True

    def end(self) -> None:
        self._ended = _end(self.find) if self._sessions else set()

    def close(self) -> None:
        """Call it once the leaders' statuses have been read."""
        for process in self._ended:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(process.pid, os.WNOHANG)
        with self._registry_lock:
            self._open.discard(self)

    def _claims(self, process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.ZombieProcess, psutil.AccessDenied):  # ssh-agent, for one, hides it.
            if mark := process.environ().get(self._variable):
                return mark == self._mark
        if not self._adopts or process.ppid() != os.getpid() or os.getsid(process.pid) == os.getsid(0):
            return False
        with self._registry_lock:
            return all(process.pid in other._earlier_pids for other in self._open if other is not self)


Members = SessionMembers


def end_run(variable: str, leaders: Collection[int]) -> None:
    """End all that a twinhook which has died had started."""

    def members() -> list[psutil.Process]:
        others = (pid for pid in psutil.pids() if pid != os.getpid())
        return _related(others, leaders, lambda process: variable in process.environ())

    _end(members)


def adopt_orphans() -> None:
    """Make this process the parent of every daemon that its controls detach. Only Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _related(
    pids: Iterable[int], sessions: Collection[int], claims: Callable[[psutil.Process], bool]
) -> list[psutil.Process]:
    """Those of `pids` that are in one of `sessions`, that `claims` accepts, or that descend from either."""
    found: dict[int, psutil.Process] = {}
    children: dict[int, list[psutil.Process]] = {}
    for pid in pids:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            children.setdefault(process.ppid(), []).append(process)
            if os.getsid(pid) in sessions or claims(process):
                found[pid] = process
    parents = list(found)
    while parents:
        for child in children.pop(parents.pop(), []):
            found[child.pid] = child
            parents.append(child.pid)
    return list(found.values())


def _end(find: Callable[[], list[psutil.Process]]) -> set[psutil.Process]:
    """Ask, then force, until `find` gives nothing alive; it is called again because the dying may fork."""
    started = time.monotonic()
    seen: set[psutil.Process] = set()
    while True:
        newcomers = set(find()) - seen
        seen |= newcomers
        living = [process for process in seen if _alive(process)]
        waited = time.monotonic() - started
        if not living or waited > _GIVE_UP:
            return seen
        for process in living:
            with contextlib.suppress(psutil.Error):
                if waited > GRACE:
                    process.kill()
                elif process in newcomers:
                    process.send_signal(signal.SIGTERM)
        time.sleep(0.005)


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
