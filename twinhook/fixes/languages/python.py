"""Python, for pytest and unittest."""

import ast
import copy
import posixpath
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from twinhook.fixes.languages.outline import Code, Definition, Names, Outline, Table, Test

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_SET_UP = ("setup", "teardown", "asyncsetup", "asyncteardown", "pytest_", "load_tests", "__")
_ASK_FOR_FIXTURES = ("usefixtures", "getfixturevalue")


def outline(path: str, data: bytes) -> Outline | None:
    module = _parse(data)
    return _Outliner(path, module).found if module else None


def same_code(path: str, old: bytes, new: bytes) -> bool:
    one, other = _parse(old), _parse(new)
    return bool(one and other) and all(a == b for a, b in zip_longest(_parts([one]), _parts([other]), fillvalue=()))


def _parse(data: bytes) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(data)
    return None


def _is_prose(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _parts(nodes: Sequence[object], seen: list[ast.AST] | None = None) -> Iterator[str]:
    """The tree as a flat text, with no docstring. Its nodes are added to `seen`."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        if isinstance(node, ast.AST):
            yield type(node).__name__
            stack += [getattr(node, name, None) for name in node._fields if name != "kind"]
            if seen is not None:
                seen.append(node)
        elif isinstance(node, list):
            kept = [each for each in node if not _is_prose(each)]
            yield f"[{len(kept)}"
            stack += kept
        else:
            yield hex(node) if type(node) is int else repr(node)  # repr refuses a very long integer.


def _code(*nodes: object) -> Code:
    seen: list[ast.AST] = []
    shape = " ".join(_parts(nodes, seen))
    uses, own, strings = set[str](), set[str](), set[str]()
    for node in seen:
        if isinstance(node, ast.Name):
            (own if isinstance(node.ctx, ast.Store) else uses).add(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
        elif isinstance(node, ast.Attribute):
            owner = _last_name(node.value)
            uses.add(f"{'' if owner in ('self', 'cls', 'super') else owner or '?'}.{node.attr}")
        elif isinstance(node, ast.arg):
            uses |= {node.arg, f".{node.arg}"}
        elif isinstance(node, ast.ImportFrom):
            uses |= {f"{(node.module or '').rpartition('.')[2]}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Call) and _last_name(node.func) in _ASK_FOR_FIXTURES:
            uses |= {str(word.value) for word in node.args if isinstance(word, ast.Constant)}
    return Code(shape, frozenset(uses - {name for name in own if f".{name}" not in uses}), frozenset(strings))


def _last_name(node: Any) -> str:
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _flat(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Through the `if` and `try` that choose between imports or definitions."""
    for node in body:
        if isinstance(node, ast.If) and "__name__" in _code(node.test).uses:
            continue
        if isinstance(node, ast.If):
            yield from _flat([*node.body, *node.orelse])
        elif isinstance(node, ast.Try):
            yield from _flat([*node.body, *(each for h in node.handlers for each in h.body), *node.orelse])
        elif not _is_prose(node):
            yield node


def _bound(node: ast.stmt) -> Names:
    """The names that a statement sets, or changes in place."""
    names = []
    for part in ast.walk(node):
        if isinstance(part, ast.Name | ast.Subscript) and isinstance(part.ctx, ast.Store):
            names.append(_last_name(part))
        elif isinstance(part, ast.Attribute) and part.attr in ("append", "extend", "update", "add"):
            names.append(_last_name(part.value))
        elif isinstance(part, ast.Name) and part.id in ("setattr", "globals", "pytestmark"):
            return ()
    return () if "pytestmark" in names else tuple(names)


def _is_test(node: ast.stmt) -> bool:
    return isinstance(node, _Function) and node.name.startswith("test") and not _fixture(node)


def _fixture(node: _Function) -> dict[str | None, object] | None:
    for decorator in node.decorator_list:
        if _last_name(decorator) == "fixture":
            given = {word.arg: getattr(word.value, "value", None) for word in getattr(decorator, "keywords", ())}
            return {"name": node.name} | given
    return None


class _Outliner:
    def __init__(self, path: str, module: ast.Module) -> None:
        self.found = Outline()
        self._package = posixpath.basename(posixpath.dirname(path))
        self._literals: dict[str, ast.expr | None] = {}
        self._read(module.body, ())

    def _read(self, body: list[ast.stmt], scope: Names) -> None:
        define = self.found.definitions.append
        for node in _flat(body):
            if isinstance(node, _Function) and _is_test(node):
                self.found.tests.append(self._test(node, scope))
            elif isinstance(node, _Function):
                fixture = _fixture(node) or {}
                always = fixture.get("autouse") or (not fixture and node.name.lower().startswith(_SET_UP))
                names = () if always else (str(fixture.get("name", node.name)),)
                define(Definition(names, _code(node), scope, shared=bool(fixture) and not scope))
            elif isinstance(node, ast.ClassDef):
                self._class(node, scope)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self._imports(node, scope)
            else:
                define(Definition(bound := _bound(node), _code(node), scope))
                for name in () if scope else bound:
                    self._literals[name] = None if name in self._literals else getattr(node, "value", None)

    def _class(self, node: ast.ClassDef, scope: Names) -> None:
        own, bases = (*scope, node.name), tuple(map(_last_name, node.bases))
        self.found.bases[own] = bases
        helpers = [each for each in node.body if not _is_test(each)]
        self.found.definitions += [
            Definition((node.name,), _code(helpers, node.bases, node.decorator_list, node.keywords), scope),
            Definition((), _code(bases, node.decorator_list, node.keywords), own),
        ]
        self._read(node.body, own)

    def _imports(self, node: ast.Import | ast.ImportFrom, scope: Names) -> None:
        module = (node.module or self._package) if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            if alias.name == "*":
                self.found.stars.add(module.rpartition(".")[2])
                continue
            uses = {f"{module.rpartition('.')[2]}.{alias.name}"}
            uses |= {f"{alias.name.rpartition('.')[2]}.*"} if alias.asname else set()
            code = Code(f"{module} {alias.name}", frozenset(uses))
            self.found.definitions.append(Definition((alias.asname or alias.name,), code, scope))

    def _test(self, node: _Function, scope: Names) -> Test:
        tables, decorators = [], []
        for decorator in node.decorator_list:
            if isinstance(decorator, ast.Call) and (table := self._table(decorator)):
                tables.append(table)
                decorator = copy.copy(decorator)
                decorator.args = decorator.args[:1]
                decorator.keywords = [word for word in decorator.keywords if word.arg != "ids"]
            decorators.append(decorator)
        return Test((*scope, node.name), _code(node.args, node.body, decorators), tuple(tables))

    def _table(self, call: ast.Call) -> Table | None:
        if _last_name(call) != "parametrize" or len(call.args) != 2:
            return None
        rows = self._literals.get(call.args[1].id) if isinstance(call.args[1], ast.Name) else call.args[1]
        if not isinstance(rows, ast.List | ast.Tuple) or any(isinstance(row, ast.Starred) for row in rows.elts):
            return None
        names = (name.strip() for text in _code(call.args[0]).strings for name in text.split(","))
        arguments = ",".join(sorted(filter(None, names)))
        return Table(arguments, tuple(map(_code, rows.elts))) if arguments else None
