"""Give a process that has loaded a project the edits made since, if that is the same as loading it again.

It is the same if loading left nothing outside the process, and each edit lies in a function that has not run yet.
Python 3.8, standard library only.
"""

from __future__ import annotations

import gc
import os
import re
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR
_EFFECTS = {"os.mkdir", "os.remove", "os.rename", "os.symlink", "os.link", "tempfile.mkdtemp", "tempfile.mkstemp"}
_EFFECTS |= {"os.fork", "os.system", "os.posix_spawn", "subprocess.Popen", "socket.connect", "sqlite3.connect"}
_HELPER = re.compile(rb"^def twinhook_wrong\(.*\n(?: +.*\n)+", re.MULTILINE)
"""The function that a suggestion may bring with it. Defining it late changes nothing."""
_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}
_MOST_DESCRIPTORS = 256


class NotExact(Exception):
    """Only a new load would show what the edits do."""


class LoadedProject:
    """Watches a project load, from the moment when it is made until `finish`."""

    def __init__(self, root: str, bytecode: str) -> None:
        """`bytecode` is a folder whose files are only a cache."""
        self._root = os.path.join(os.path.realpath(root), "")
        self._bytecode = bytecode
        self._descriptors = set(open_files().values())
        self._ran: dict[int, CodeType] = {}
        self._modules: dict[str, list[tuple[CodeType, dict[str, Any]]]] = {}
        self._read: set[str] = set()
        """The files that were read as text or as data."""
        self._has_effects = sys.gettrace() is not None
        self._is_loading = True
        sys.addaudithook(self._hear)
        sys.settrace(sys.gettrace() or self._called)

    def finish(self) -> None:
        """Raises `NotExact` if the forks of this process would share something that new processes would not."""
        was_followed = sys.gettrace() == self._called
        sys.settrace(None)
        self._is_loading = False
        is_alone = threading.active_count() == 1 and not _has_children()
        if self._has_effects or not (was_followed and is_alone) or self._holds_files():
            raise NotExact
        self._loaded = {path: _content(path) for path in (*self._modules, *self._read)}
        self._seen = {path: (_version(path), data) for path, data in self._loaded.items()}
        self._functions: dict[int, list[FunctionType]] = {}
        for each in gc.get_objects():
            if type(each) is FunctionType:
                self._functions.setdefault(id(each.__code__), []).append(each)
            elif type(each) in _SUSPENDED:
                code = getattr(each, _SUSPENDED[type(each)])
                self._ran[id(code)] = code

    def edits(self) -> list[tuple[Any, Any]]:
        """List what `apply` has to do: functions with their new code, and modules' names with a helper's source."""
        found: list[tuple[Any, Any]] = []
        for path, (version, data) in self._seen.items():
            if version != _version(path):
                data = _content(path)
                self._seen[path] = _version(path), data
            if data != self._loaded[path]:
                found += self._edits_of(path, data)
        return found

    def _edits_of(self, path: str, data: bytes | None) -> Iterator[tuple[Any, Any]]:
        if path in self._read or data is None:
            raise NotExact
        for old, names in self._modules[path]:
            try:
                new = compile(_HELPER.sub(b"", data), old.co_filename, "exec", dont_inherit=True)
            except (SyntaxError, ValueError, Warning):
                raise NotExact from None
            yield from ((names, helper) for helper in _HELPER.findall(data))
            yield from self._new_code(old, new)

    def _new_code(self, old: CodeType, new: CodeType) -> Iterator[tuple[FunctionType, CodeType]]:
        if _without_inner_code(old) == _without_inner_code(new):
            for pair in zip(_inner_code(old), _inner_code(new)):
                yield from self._new_code(*pair)
        elif id(old) in self._ran or (old.co_freevars, old.co_flags) != (new.co_freevars, new.co_flags):
            raise NotExact
        yield from ((function, new) for function in self._functions.get(id(old), ()))

    def _called(self, frame: FrameType, _event: str, _value: object) -> None:
        code = frame.f_code
        if id(code) not in self._ran:
            self._ran[id(code)] = code
            if code.co_name == "<module>" and self._is_own(code.co_filename):
                self._modules.setdefault(os.path.realpath(code.co_filename), []).append((code, frame.f_globals))

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_loading or (event != "open" and event not in _EFFECTS):
            return
        given = arguments[0] if arguments and isinstance(arguments[0], (str, bytes, os.PathLike)) else ""
        path, caller = os.fsdecode(given), sys._getframe(1)
        is_cache = "__pycache__" in path or path.startswith(self._bytecode) or path in (os.devnull, ":memory:")
        if is_cache or caller.f_code.co_filename.startswith("<frozen importlib"):
            return
        if event != "open" or arguments[2] & _WRITING:
            self._has_effects |= self._is_for_project(caller)
        elif path and self._is_own(os.path.abspath(path)):
            self._read.add(os.path.realpath(path))

    def _is_for_project(self, frame: FrameType | None) -> bool:
        while frame and not self._is_own(frame.f_code.co_filename):
            frame = frame.f_back
        return frame is not None

    def _is_own(self, path: str) -> bool:
        return not path.startswith("<") and os.path.realpath(path).startswith(self._root)

    def _holds_files(self) -> bool:
        """Nameless files and devices are those by which pytest captures and logs."""
        new = (os.fstat(number) for number, file in open_files().items() if file not in self._descriptors)
        return any(not stat.S_ISCHR(each.st_mode) and (each.st_nlink or not stat.S_ISREG(each.st_mode)) for each in new)


def unfollowed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a function whose calls no tracer sees."""

    def call(*given: Any, **named: Any) -> Any:
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            return function(*given, **named)
        finally:
            sys.settrace(tracer)

    return call


def apply(edits: list[tuple[Any, Any]]) -> None:
    for target, code in edits:
        if isinstance(target, FunctionType):
            target.__code__ = code
        else:
            exec(code, target)


def open_files() -> dict[int, tuple[int, int]]:
    """Give the device and the inode behind each descriptor."""
    found = {}
    for number in range(_MOST_DESCRIPTORS):
        try:
            status = os.fstat(number)
        except OSError:
            continue
        found[number] = status.st_dev, status.st_ino
    return found


def _inner_code(code: CodeType) -> list[CodeType]:
    return [each for each in code.co_consts if isinstance(each, CodeType)]


def _without_inner_code(code: CodeType) -> object:
    """Give what code does by itself, whichever lines it stands on. `repr` tells 1 from True, but a set has no order."""
    plain = (each.co_name if isinstance(each, CodeType) else each for each in code.co_consts)
    constants = [sorted(map(repr, each)) if isinstance(each, frozenset) else repr(each) for each in plain]
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    call = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    return code.co_code, getattr(code, "co_exceptiontable", None), constants, names, call


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _version(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _content(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None
