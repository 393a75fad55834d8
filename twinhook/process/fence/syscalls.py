"""List the system calls that the fence looks at, with their numbers and the meaning of their arguments."""

from dataclasses import dataclass
from typing import Literal

Action = Literal["open", "create", "remove", "replace", "change", "link", "lock"]


@dataclass(frozen=True)
class PathArgument:
    """Says what a call does to one path, and which of its arguments name that path."""

    action: Action
    path: int | None
    """None if the call works on the descriptor itself."""
    descriptor: int | None = None
    """The folder that a relative path starts at. None for the current folder."""
    follows: bool = False
    """A symbolic link at the end of the path is followed."""
    flags: int | None = None
    """The flags of `open`, or else those that may hold AT_SYMLINK_NOFOLLOW."""


@dataclass(frozen=True)
class Syscall:
    """One system call. Its number is None on a processor that lacks it."""

    name: str
    x86_64: int
    aarch64: int | None
    paths: tuple[PathArgument, ...] = ()


def _plain(action: Action, path: int = 0, follows: bool = False, flags: int | None = None) -> PathArgument:
    return PathArgument(action, path, None, follows, flags)


def _at(action: Action, descriptor: int = 0, follows: bool = False, flags: int | None = None) -> PathArgument:
    return PathArgument(action, descriptor + 1, descriptor, follows, flags)


_CHANGE = (_plain("change", follows=True),)
_CHANGE_LINK = (_plain("change"),)
_CHANGE_OPEN_FILE = (PathArgument("change", None, 0),)
_RENAME_AT = (_at("remove"), _at("replace", 2))

SYSCALLS = (
    Syscall("open", 2, None, (_plain("open", follows=True, flags=1),)),
    Syscall("openat", 257, 56, (_at("open", follows=True, flags=2),)),
    Syscall("openat2", 437, 437, (_at("open", follows=True, flags=2),)),
    Syscall("creat", 85, None, (_plain("replace", follows=True),)),
    Syscall("mkdir", 83, None, (_plain("create"),)),
    Syscall("mkdirat", 258, 34, (_at("create"),)),
    Syscall("mknod", 133, None, (_plain("create"),)),
    Syscall("mknodat", 259, 33, (_at("create"),)),
    Syscall("symlink", 88, None, (_plain("create", 1),)),
    Syscall("symlinkat", 266, 36, (_at("create", 1),)),
    Syscall("link", 86, None, (_plain("create", 1), _plain("link"))),
    Syscall("linkat", 265, 37, (_at("create", 2), _at("link", follows=True))),
    Syscall("rmdir", 84, None, (_plain("remove"),)),
    Syscall("unlink", 87, None, (_plain("remove"),)),
    Syscall("unlinkat", 263, 35, (_at("remove"),)),
    Syscall("rename", 82, None, (_plain("remove"), _plain("replace", 1))),
    Syscall("renameat", 264, 38, _RENAME_AT),
    Syscall("renameat2", 316, 276, _RENAME_AT),
    Syscall("truncate", 76, 45, _CHANGE),
    Syscall("chmod", 90, None, _CHANGE),
    Syscall("fchmod", 91, 52, _CHANGE_OPEN_FILE),
    Syscall("fchmodat", 268, 53, (_at("change", follows=True),)),
    Syscall("fchmodat2", 452, 452, (_at("change", follows=True, flags=3),)),
    Syscall("chown", 92, None, _CHANGE),
    Syscall("lchown", 94, None, _CHANGE_LINK),
    Syscall("fchown", 93, 55, _CHANGE_OPEN_FILE),
    Syscall("fchownat", 260, 54, (_at("change", follows=True, flags=4),)),
    Syscall("utime", 132, None, _CHANGE),
    Syscall("utimes", 235, None, _CHANGE),
    Syscall("futimesat", 261, None, (_at("change", follows=True),)),
    Syscall("utimensat", 280, 88, (_at("change", follows=True, flags=3),)),
    Syscall("setxattr", 188, 5, _CHANGE),
    Syscall("lsetxattr", 189, 6, _CHANGE_LINK),
    Syscall("fsetxattr", 190, 7, _CHANGE_OPEN_FILE),
    Syscall("setxattrat", 463, 463, (_at("change", follows=True, flags=2),)),
    Syscall("removexattr", 197, 14, _CHANGE),
    Syscall("lremovexattr", 198, 15, _CHANGE_LINK),
    Syscall("fremovexattr", 199, 16, _CHANGE_OPEN_FILE),
    Syscall("removexattrat", 466, 466, (_at("change", follows=True, flags=2),)),
    Syscall("flock", 73, 32, (PathArgument("lock", None, 0),)),
    Syscall("bind", 49, 200),
    Syscall("listen", 50, 201),
    Syscall("connect", 42, 203),
    Syscall("sendto", 44, 206),
    Syscall("sendmsg", 46, 211),
    Syscall("sendmmsg", 307, 269),
)
IO_URING_SETUP = 425
"""A ring would do all of the above unseen. Programs fall back to plain calls when it is missing."""
SECCOMP = {"x86_64": 317, "aarch64": 277}
AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}


def by_number(machine: str) -> dict[int, Syscall]:
    numbers = ((getattr(call, machine), call) for call in SYSCALLS)
    return {number: call for number, call in numbers if number is not None}
