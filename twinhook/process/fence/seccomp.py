"""Put the calling thread under a seccomp filter, and hear of the calls that it stops. See seccomp_unotify(2).

The bindings on PyPI need libseccomp installed on the system, and the fence must work with no set-up.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import struct
from typing import NamedTuple

from twinhook.process.fence import syscalls
from twinhook.process.fence.syscalls import Syscall

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
"""The flags with which `open` may change a file."""

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _NOTIFY, _MISSING = 0x7FFF0000, 0x7FC00000, 0x00050000 | errno.ENOSYS
_NUMBER, _ARCH, _CALLER, _ARGUMENTS = 0, 4, 8, 16
"""Offsets in `struct seccomp_data`. The filter reads 32 bits at a time, and the low half of a value comes first."""
_X32_CALLS = 0x40000000
_LIBC_REACH = 2 << 20

_NO_NEW_PRIVILEGES, _SET_FILTER = 38, 1
_KEEP_SPECULATION, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_GO_ON, _WAKE_ON_SAME_PROCESSOR = 1, 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")

_libc = ctypes.CDLL(None, use_errno=True)


class StoppedCall(NamedTuple):
    """A system call that waits for its answer."""

    id: int
    thread: int
    syscall: Syscall
    arguments: tuple[int, ...]


class Listener:
    """Making one puts the calling thread, and all that it starts, under the filter for good."""

    def __init__(self, all_opens: bool) -> None:
        """With `all_opens`, an `open` for reading is stopped too. Raises `OSError` if the kernel refuses."""
        machine = os.uname().machine
        if machine not in syscalls.SECCOMP:
            raise OSError(errno.ENOSYS, f"the system calls of {machine} are not known")
        self._syscalls = syscalls.by_number(machine)
        self._descriptor = _install(machine, _program(machine, all_opens))
        with contextlib.suppress(OSError):  # From Linux 6.6 on, this makes each answer several times quicker.
            fcntl.ioctl(self._descriptor, _SET_FLAGS, _WAKE_ON_SAME_PROCESSOR)

    def close(self) -> None:
        """From now on, every call that the filter stops fails."""
        os.close(self._descriptor)

    def receive(self) -> StoppedCall | None:
        """Wait for the next call. None if its process has just died, or twinhook got a signal."""
        data = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self._descriptor, _RECEIVE, data)
        except (FileNotFoundError, InterruptedError):
            return None
        id, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(data)
        return StoppedCall(id, thread, self._syscalls[number], tuple(arguments))

    def answer(self, call: StoppedCall, error: int) -> None:
        """Fail a call with this `errno`, or with 0 let it go on."""
        response = _RESPONSE.pack(call.id, 0, -error, 0 if error else _GO_ON)
        try:
            fcntl.ioctl(self._descriptor, _SEND, response)
        except FileNotFoundError:  # Its process has died meanwhile.
            pass
        except InterruptedError:
            self.answer(call, error)


def kernel_can_listen() -> bool:
    """Say whether the kernel can let a stopped call go on, which came with Linux 5.5."""
    major, minor = os.uname().release.split(".")[:2]
    return (int(major), int(minor.partition("-")[0])) >= (5, 5)


class _Program(ctypes.Structure):
    """The kernel's `struct sock_fprog`, which points to a filter."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _install(machine: str, instructions: list[bytes]) -> int:
    program = _Program(len(instructions), b"".join(instructions))
    _libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    flags = _NEW_LISTENER | _KEEP_SPECULATION
    # Linux 5.19 can keep a signal from interrupting a call that is being answered. Older kernels refuse that flag.
    for wanted in (flags | _WAIT_KILLABLE, flags):
        descriptor: int = _libc.syscall(syscalls.SECCOMP[machine], _SET_FILTER, wanted, ctypes.byref(program))
        if descriptor >= 0:
            return descriptor
    number = ctypes.get_errno()
    is_taken = number == errno.EBUSY
    raise OSError(number, "another supervisor, such as an outer twinhook, listens" if is_taken else os.strerror(number))


def _program(machine: str, all_opens: bool) -> list[bytes]:
    # A program for another processor has other numbers. It gets no system call at all.
    program = [_load(_ARCH), _jump(_IF_EQUAL, syscalls.AUDIT_ARCH[machine], 1, 0), _result(_MISSING)]
    program += [_load(_NUMBER), _jump(_IF_AT_LEAST, _X32_CALLS, 0, 1), _result(_MISSING)]
    program += [_jump(_IF_EQUAL, syscalls.IO_URING_SETUP, 0, 1), _result(_MISSING)]
    for number, call in syscalls.by_number(machine).items():
        decision = _decision(call, all_opens)
        program += [_jump(_IF_EQUAL, number, 0, len(decision)), *decision]
    return [*program, _result(_ALLOW)]


def _decision(call: Syscall, all_opens: bool) -> list[bytes]:
    """Give the instructions that decide on one system call. They always end in a result."""
    if call.name in ("open", "openat"):
        flags = call.paths[0].flags
        assert flags is not None
        reading = _unless_from_twinhook() if all_opens else [_result(_ALLOW)]
        return [*_notify_if_any_bit(_ARGUMENTS + 8 * flags, WRITING), *reading]
    if call.name == "sendto":  # Without an address it is a plain `send`.
        address = _ARGUMENTS + 8 * 4
        halves = [*_notify_if_any_bit(address, 0xFFFFFFFF), *_notify_if_any_bit(address + 4, 0xFFFFFFFF)]
        return [*halves, _result(_ALLOW)]
    return [_result(_NOTIFY)]


def _notify_if_any_bit(offset: int, bits: int) -> list[bytes]:
    return [_load(offset), _jump(_IF_ANY_BIT, bits, 0, 1), _result(_NOTIFY)]


def _unless_from_twinhook() -> list[bytes]:
    """Stop a call, unless it comes from twinhook's own copy of the C library.

    That library reads files while the fenced thread holds Python's lock, and the answer would wait for that lock for
    ever. A program that the thread starts has its library at another, random address.
    """
    high, low = divmod(ctypes.cast(_libc.open, ctypes.c_void_p).value or 0, 1 << 32)
    return [
        _load(_CALLER + 4),
        _jump(_IF_EQUAL, high, 0, 4),
        _load(_CALLER),
        _jump(_IF_AT_LEAST, max(low - _LIBC_REACH, 0), 0, 2),
        _jump(_IF_AT_LEAST, min(low + _LIBC_REACH, 0xFFFFFFFF), 1, 0),
        _result(_ALLOW),
        _result(_NOTIFY),
    ]


def _jump(test: int, value: int, skip_if_true: int, skip_if_false: int) -> bytes:
    return struct.pack("HBBI", test, skip_if_true, skip_if_false, value)


def _load(offset: int) -> bytes:
    return _jump(_LOAD, offset, 0, 0)


def _result(action: int) -> bytes:
    return _jump(_RETURN, action, 0, 0)
