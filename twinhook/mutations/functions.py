"""Which Python functions a change lies in."""

import ast
import functools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from twinhook.mutations.changes import Changes
from twinhook.mutations.text import shared_ends

Function = ast.FunctionDef | ast.AsyncFunctionDef

warnings.filterwarnings("ignore", module="<mutated>")  # Doubts about the user's code are not twinhook's to print.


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


def sites(changes: Changes) -> tuple[Site, ...] | None:
    """None unless the changes stay inside functions, so that they do nothing until one of those is called."""
    found: list[Site] = []
    for change in changes:
        if not (change.before and change.after and change.path.endswith(".py")):
            return None
        if not (more := _sites(change.path, change.before.data, change.after.data)):
            return None
        found += more
    return tuple(found)


def _sites(file: str, before: bytes, after: bytes) -> list[Site]:
    """Only the functions from the first difference to the last are parsed again: a whole module is slow."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    first, tail = shared_ends(old, new)
    last = len(old) - tail
    around = [f for f in _functions(before) if f.lineno <= max(last, first + 1) and first < (f.end_lineno or 0)]
    if not around or around[0].lineno > first + 1 or (around[-1].end_lineno or 0) < last:
        return []
    start, end = around[0].lineno - 1, around[-1].end_lineno or 0
    was, now = _parsed(old[start:end]), _parsed(new[start : end + len(new) - len(old)])
    if was is None or now is None or not now.body or _indent(old[start]) != _indent(new[start]):
        return []
    bodies_were, bodies_now = _take_bodies(was), _take_bodies(now)
    if ast.dump(was) != ast.dump(now):
        return []
    changed = (function for function, a, b in zip(around, bodies_were, bodies_now, strict=True) if a != b)
    return [_site(file, function, first + 1) for function in changed]


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip())]


def _parsed(lines: list[bytes]) -> ast.Module | None:
    indented = lines and lines[0].startswith((b" ", b"\t"))
    try:
        return ast.parse(b"".join([b"if 1:\n", *lines] if indented else lines), "<mutated>")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _take_bodies(tree: ast.Module) -> list[str]:
    """Remove from each function what matters only in a call: its body, and its constant defaults."""
    taken = []
    for function in _outermost(tree):
        taken.append(ast.dump(function))
        function.body = []
        for default in (*function.args.defaults, *function.args.kw_defaults):
            if isinstance(default, ast.Constant):
                default.value = None
    return taken


def _site(file: str, function: Function, line: int) -> Site:
    entry = function.body[0]
    statements = (node for top in function.body for node in ast.walk(top) if isinstance(node, ast.stmt))
    around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
    changed = max(around, key=lambda node: node.lineno, default=entry)
    return Site(Statement(file, entry.lineno, entry.col_offset), Statement(file, changed.lineno, changed.col_offset))


@functools.lru_cache(maxsize=16)
def _functions(source: bytes) -> tuple[Function, ...]:
    tree = _parsed([source.lstrip(b" \t")])
    return tuple(_outermost(tree)) if tree else ()


def _outermost(node: ast.AST) -> Iterator[Function]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _outermost(child)
