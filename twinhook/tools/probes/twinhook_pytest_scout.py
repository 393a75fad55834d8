"""Learn which tests reach a few chosen statements. Python 3.8, standard library only.

A tracer would slow the suite severalfold. Compiling one call in front of each chosen statement costs nothing.
"""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
from importlib.machinery import SourceFileLoader
from typing import Any

import pytest

_HIT = "__twinhook_hit__"


class Scout:
    def __init__(self, exchange: str) -> None:
        with open(exchange, encoding="utf-8") as file:
            question = json.load(file)
        self._exchange = exchange
        self._run_tests = question["run_tests"]
        self._marks: dict[str, dict[tuple[int, int], int]] = {}
        for number, (path, line, column) in enumerate(question["marks"]):
            self._marks.setdefault(path, {})[line, column] = number
        self._marked: set[str] = set()
        self._hits: set[int] = set()
        self._loading: list[int] | None = None
        self._tests: dict[str, list[int]] = {}
        setattr(builtins, _HIT, self._hits.add)
        self._mark_on_import()

    def _mark_on_import(self) -> None:
        usual = SourceFileLoader.get_code

        def get_code(loader: Any, name: str) -> Any:
            path = os.path.realpath(loader.path)
            if path not in self._marks:
                return usual(loader, name)
            self._marked.add(path)
            tree = _marked(ast.parse(loader.get_data(path)), self._marks[path])
            return compile(tree, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]

    def pytest_collection_finish(self, session: Any) -> None:
        files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
        names = {os.path.basename(path) for path in self._marks}
        imported = {os.path.realpath(f) for f in files if isinstance(f, str) and os.path.basename(f) in names}
        # Of a file that another loader compiled, anything may have run.
        unknown = [n for path in imported - self._marked for n in self._marks.get(path, {}).values()]
        if not session.testsfailed and not hasattr(session.config, "workerinput"):
            self._loading = [*self._hits, *unknown]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        return None if self._run_tests and self._loading is not None else True

    def pytest_runtest_logstart(self) -> None:
        self._hits.clear()

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self._hits:
            self._tests[nodeid] = list(self._hits)

    def pytest_sessionfinish(self, session: Any) -> None:
        if self._loading is not None:
            tests = {session.config.cwd_relative_nodeid(nodeid): hits for nodeid, hits in self._tests.items()}
            with open(self._exchange, "w", encoding="utf-8") as file:
                json.dump({"loading": self._loading, "tests": tests}, file)


def _marked(tree: ast.Module, marks: dict[tuple[int, int], int]) -> ast.Module:
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if not isinstance(block, list):
                continue
            for index, statement in reversed(list(enumerate(block))):
                number = marks.get((statement.lineno, statement.col_offset))
                if number is not None:
                    call = ast.parse(f"{_HIT}({number})").body[0]
                    for part in ast.walk(call):
                        ast.copy_location(part, statement)
                    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
                    block.insert(index + is_docstring, call)
    return tree
