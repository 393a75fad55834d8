"""Start, find and end processes on Windows. Those of one command live in a Job Object, which dies with twinhook."""

import _winapi
import contextlib
import ctypes
import msvcrt
import os
import subprocess
import time
from collections.abc import Collection, Mapping, Sequence
from ctypes import wintypes
from pathlib import Path

import psutil

from twinhook.process.windows_programs import command_line, which

__all__ = ["Members", "adopt_orphans", "end_run", "new_pipe", "popen", "popen_apart", "readable", "which"]

_KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
_KERNEL.CreateJobObjectW.restype = wintypes.HANDLE
_SUSPENDED, _KILL_ON_CLOSE, _DIE_ON_EXCEPTION = 0x4, 0x2000, 0x400
_PROCESS_LIST, _EXTENDED_LIMITS = 3, 9
_MAY_JOIN_A_JOB = 0x101
_GIVE_UP = 5.0
_PIPE_BYTES = 1 << 20
_PAUSE = 0.005
_AS_ON_POSIX = {0xC0000005: -11, 0xC00000FD: -11, 0xC000001D: -4, 0xC0000094: -8, 0xC000013A: -2, 0x80000003: -5}
"""An invalid access, a stack overflow, an invalid instruction, a division by zero, Ctrl-C and a breakpoint."""
_AS_ON_POSIX |= {0xC0000135: 127, 0xC0000139: 127, 9009: 127}
"""A missing library, a missing function in one, and a command that cmd does not find."""
_ABORTED = -6


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _ProcessList(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (("assigned", wintypes.DWORD), ("listed", wintypes.DWORD), ("ids", ctypes.c_size_t * 4096))


class _Process(subprocess.Popen[bytes]):
    """Gives the status that the same ending has on other systems, so that a crash is never a control's own red."""

    def poll(self) -> int | None:
        status = super().poll()
        if status is None or status in _AS_ON_POSIX:
            return status and _AS_ON_POSIX[status]
        if status >= 0xFFFFFF00:  # As from `exit(-1)`.
            return status & 0xFF
        return _ABORTED if status >= 0x40000000 else status


def popen(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], output: int, inherited: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """Start a command with no input, and its own console, out of Ctrl-Break's reach. `Members.add` wakes it."""
    line, env = command_line(argv, cwd, env)
    flags = _SUSPENDED | subprocess.CREATE_NO_WINDOW
    return _Process(line, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, creationflags=flags)


def popen_apart(argv: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start a program that reads a pipe, and that outlives this process and its console."""
    silent, flags = subprocess.DEVNULL, subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return subprocess.Popen(
        argv, bufsize=0, cwd=os.sep, stdin=subprocess.PIPE, stdout=silent, stderr=silent, creationflags=flags
    )


def new_pipe() -> tuple[int, int]:
    """It is large, because it is only looked at now and then."""
    reading, writing = _winapi.CreatePipe(None, _PIPE_BYTES)
    return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, os.O_WRONLY)


def readable(pipes: Collection[int], seconds: float) -> list[int]:
    """Wait until some pipes have data or have ended, and list those."""
    give_up = time.monotonic() + seconds
    while not (ready := list(filter(_is_ready, pipes))) and time.monotonic() < give_up:
        time.sleep(_PAUSE)
    return ready


def _is_ready(pipe: int) -> bool:
    try:
        return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0])
    except BrokenPipeError:
        return True


class JobMembers:
    """The processes of one command. None can leave their job, and Windows ends them when its last handle closes."""

    def __init__(self, variable: str, mark: str, adopts: bool) -> None:
        self._job = wintypes.HANDLE(_checked(_KERNEL.CreateJobObjectW(None, None)))
        limits = _Limits(flags=_KILL_ON_CLOSE | _DIE_ON_EXCEPTION)  # The second spares a crash its dialog.
        size = ctypes.sizeof(limits)
        _checked(_KERNEL.SetInformationJobObject(self._job, _EXTENDED_LIMITS, ctypes.byref(limits), size))

    def add(self, leader: int) -> None:
        """Put a process into the job before it can start another, and let it run."""
        handle = _winapi.OpenProcess(_MAY_JOIN_A_JOB, False, leader)
        try:
            _checked(_KERNEL.AssignProcessToJobObject(self._job, wintypes.HANDLE(handle)))
        except OSError:
            _winapi.TerminateProcess(handle, 1)
            raise
        finally:
            _winapi.CloseHandle(handle)
        psutil.Process(leader).resume()

    def find(self) -> list[psutil.Process]:
        listed, found = _ProcessList(), []
        _KERNEL.QueryInformationJobObject(self._job, _PROCESS_LIST, ctypes.byref(listed), ctypes.sizeof(listed), None)
        for pid in listed.ids[: listed.listed]:
            with contextlib.suppress(psutil.Error):
                found.append(psutil.Process(pid))
        return found

    def interrupt(self, leader: int) -> bool:
        """No signal reaches another console, so the command gets no time to clean up."""
        return False

    def end(self) -> None:
        """Wait until they have gone, since a file that one has open cannot be restored."""
        members = self.find()
        _KERNEL.TerminateJobObject(self._job, 1)
        psutil.wait_procs(members, _GIVE_UP)

    def close(self) -> None:
        _KERNEL.CloseHandle(self._job)


Members = JobMembers


def end_run(variable: str, leaders: Collection[int]) -> None:
    """End what a twinhook which has died had started, but not yet put into a job. The others went with their jobs."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if variable in process.environ():
                found.append(process)
                process.kill()
    psutil.wait_procs(found, _GIVE_UP)


def adopt_orphans() -> None:
    """A job keeps them anyway."""


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
