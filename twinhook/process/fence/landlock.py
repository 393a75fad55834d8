"""Have the kernel itself enforce the limits on writes, whatever twinhook makes of a call's arguments. See landlock(7).

These are three system calls. The bindings on PyPI start `ldconfig` or a compiler just to find the C library.
"""

import ctypes
import os
import struct
from pathlib import Path

from twinhook.process.fence.rules import FenceRules

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH = 1, 1

_OLDEST_USABLE = 2
"""Version 1, up to Linux 5.18, forbids every move of a file into another folder. Ordinary programs need that."""
_WITH_TRUNCATION, _WITH_SIGNALS = 3, 6
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))
"""The rights to remove, to make each kind of file, and to move."""
_SIGNALS = 1 << 1

_libc = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """Give the version of this kernel's Landlock, which is below 1 if it has none."""
    return int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_VERSION))


def restrict(rules: FenceRules) -> bool:
    """Restrict the calling thread, and all that it starts. False if this kernel cannot."""
    found = version()
    if found < _OLDEST_USABLE:
        return False
    on_files = _WRITE_FILE | (_TRUNCATE if found >= _WITH_TRUNCATION else 0)
    scope = _SIGNALS if found >= _WITH_SIGNALS else 0  # A broken `kill` then stays inside too.
    handled = struct.pack("QQQ", on_files | _CHANGE_FOLDER, 0, scope)
    ruleset = _libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    if ruleset < 0:
        return False
    try:
        for path in {*rules.folders, *rules.environments, *map(_lasting_folder_above, rules.paths)}:
            _allow(ruleset, path, on_files | (_CHANGE_FOLDER if os.path.isdir(path) else 0))
        return bool(_libc.syscall(_RESTRICT_SELF, ruleset, 0) == 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:  # What twinhook cannot reach, a control cannot either.
        return
    _libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)


def _lasting_folder_above(path: str) -> str:
    """A rule is tied to an inode, so a path that may be made anew needs its rule on a folder above it."""
    return str(next((up for up in Path(path).parents if os.path.isdir(up)), path))
