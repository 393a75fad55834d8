"""Decide on a system call that names a path."""

import contextlib
import errno
import os
import struct

from twinhook.process.fence.caller import Caller, is_nameless, real_path
from twinhook.process.fence.rules import Attempts, FenceRules
from twinhook.process.fence.seccomp import WRITING, StoppedCall
from twinhook.process.fence.syscalls import Action, PathArgument

_AT_SYMLINK_NOFOLLOW = 0x100
_MOST_NOTED = 1000


def decide(call: StoppedCall, caller: Caller, rules: FenceRules | None, attempts: Attempts) -> int:
    """Give the `errno` with which the call must fail, or 0. With no `rules`, only what it reads is noted."""
    for argument in call.syscall.paths:
        flags = _flags(call, caller, argument)
        descriptor = None if argument.descriptor is None else call.arguments[argument.descriptor]
        address = 0 if argument.path is None else call.arguments[argument.path]
        path = caller.text(address) if address else ""
        if argument.action == "open" and not flags & WRITING:
            with contextlib.suppress(OSError):
                status = os.stat(spelled := caller.reachable(path, descriptor))
                if (file := (status.st_dev, status.st_ino)) not in attempts.opened:
                    attempts.opened[file] = real_path(spelled)
        elif rules and (error := _decide_write(caller, argument, flags, descriptor, path, rules, attempts)):
            return error
    return 0


def _decide_write(
    caller: Caller,
    argument: PathArgument,
    flags: int,
    descriptor: int | None,
    path: str,
    rules: FenceRules,
    attempts: Attempts,
) -> int:
    if path:
        real, exists = caller.resolve(path, descriptor, _follows(argument, flags))
    elif descriptor is not None and not is_nameless(real := caller.open_file(descriptor)):
        exists = True
    else:
        return 0
    action = _action_of_open(flags, exists) if argument.action == "open" else argument.action
    return decide_path(action, real, exists, rules, attempts) if action else 0


def decide_path(action: Action, path: str, exists: bool, rules: FenceRules, attempts: Attempts) -> int:
    """Decide on one real path. Where a call would fail outside the fence too, it fails in the same way."""
    if action == "lock" or rules.may_write(path):
        if action != "link" and rules.may_be_contested(path):
            changes_nothing = exists if action == "create" else action == "remove" and not exists
            (attempts.wanted if changes_nothing else attempts.used).add(path)
        return 0
    if action == "create" and exists:
        return errno.EEXIST
    if action == "create" and rules.leads_to_writable(path):
        return 0
    if action in ("remove", "change", "link") and not exists:
        return errno.ENOENT
    if action == "link":  # A write through a hard link would reach the original. On this error, programs copy instead.
        return errno.EXDEV
    if len(attempts.writes) < _MOST_NOTED and not rules.is_unimportant(path):
        attempts.writes[path] = None
    return errno.EACCES


def _flags(call: StoppedCall, caller: Caller, argument: PathArgument) -> int:
    if argument.flags is None:
        return 0
    value = call.arguments[argument.flags]
    # openat2 has them at the start of a structure.
    return int(struct.unpack("Q", caller.read(value, 8))[0]) if call.syscall.name == "openat2" else value


def _follows(argument: PathArgument, flags: int) -> bool:
    if argument.action == "open":
        return not flags & os.O_NOFOLLOW and not _must_be_new(flags)
    return argument.follows and not flags & _AT_SYMLINK_NOFOLLOW


def _action_of_open(flags: int, exists: bool) -> Action | None:
    """Say what an `open` does to its path. None if it only reads, as one that may create a lock file does."""
    if flags & os.O_CREAT and not exists:
        return "replace"
    if _must_be_new(flags):
        return "create"
    return "change" if flags & WRITING & ~os.O_CREAT else None


def _must_be_new(flags: int) -> bool:
    return bool(flags & os.O_CREAT and flags & os.O_EXCL)
