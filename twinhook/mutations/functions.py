"""Which Python functions a change lies in."""

import ast
import functools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from twinhook.mutations.changes import Changes

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Statement:
    """By its place in the original."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Site:
    entry: Statement
    """The first statement of a changed function."""
    changed: Statement
    """The first one in it that differs."""


@dataclass(frozen=True)
class _Outline:
    frame: tuple[bytes, ...]
    """The lines outside function bodies."""
    bodies: tuple[tuple[Function, tuple[bytes, ...]], ...]


def sites(changes: Changes) -> tuple[Site, ...] | None:
    """None unless the changes stay inside function bodies, so that they do nothing until one of those is called."""
    found = []
    for change in changes:
        if not (change.before and change.after and change.path.endswith(".py")):
            return None
        before, after = _original(change.before.data), _outline(change.after.data)
        if not before or not after or before.frame != after.frame or len(before.bodies) != len(after.bodies):
            return None
        for (function, old), (_, new) in zip(before.bodies, after.bodies, strict=True):
            if old != new:
                found.append(_site(change.path, function, old, new))
    return tuple(found) or None


def _site(file: str, function: Function, old: tuple[bytes, ...], new: tuple[bytes, ...]) -> Site:
    first = function.body[0]
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old) - 1, len(new)))
    line = first.lineno + same
    statements = (node for top in function.body for node in ast.walk(top) if isinstance(node, ast.stmt))
    around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
    changed = max(around, key=lambda node: node.lineno, default=first)
    return Site(Statement(file, first.lineno, first.col_offset), Statement(file, changed.lineno, changed.col_offset))


def _outline(source: bytes) -> _Outline | None:
    try:
        tree = ast.parse(source, "<mutated>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    lines, frame, bodies, done = source.splitlines(), [], [], 0
    for function in _outermost(tree):
        first = function.body[0]
        if not lines[first.lineno - 1][: first.col_offset].strip():  # Not on the line of its `def`.
            frame += lines[done : first.lineno - 1]
            done = function.end_lineno or first.lineno
            bodies.append((function, tuple(lines[first.lineno - 1 : done])))
    return _Outline((*frame, *lines[done:]), tuple(bodies))


_original = functools.lru_cache(maxsize=16)(_outline)
warnings.filterwarnings("ignore", module="<mutated>")  # Doubts about the user's code are not twinhook's to print.


def _outermost(node: ast.AST) -> Iterator[Function]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost(child)
