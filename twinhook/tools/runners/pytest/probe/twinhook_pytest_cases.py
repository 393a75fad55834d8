"""Keep the tests that come from chosen functions and rows of cases. Python 3.8, standard library only."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest


class Cases:
    """Keeps only the wanted cases of parametrised tests."""

    def __init__(self, root: str, cases: list[Any]) -> None:
        self._rows = {
            (os.path.realpath(os.path.join(root, file)), *names, *(f"[{each}]" for each in case)): dict(rows)
            for file, names, case, rows in cases
        }

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        yield
        items[:] = filter(self._is_wanted, items)

    def _is_wanted(self, item: Any) -> bool:
        file = os.path.realpath(str(getattr(item, "path", None) or item.fspath))
        function, bracket, case = item.nodeid.partition("::")[2].partition("[")
        names = [name for name in function.split("::") if name != "()"]
        keys = [(file, *names[:depth]) for depth in range(len(names) + 1)]
        keys.append((file, *names, bracket + case))
        return any(key in self._rows and _in_rows(item, self._rows[key]) for key in keys)


def _in_rows(item: Any, wanted: dict[str, list[int]]) -> bool:
    """Say whether an item is of a wanted row, whose very objects it holds. If a table is not as read, all are."""
    found = 0
    for mark in item.iter_markers("parametrize") if hasattr(item, "callspec") else ():
        if len(mark.args) != 2 or not isinstance(mark.args[1], (list, tuple)):
            continue
        given, table = mark.args
        names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given) if name.strip()]
        numbers = wanted.get(",".join(sorted(names)))
        if numbers and max(numbers) < len(table):
            found += 1
            values = [item.callspec.params.get(name) for name in names]
            if any(_is_row(values, table[number]) for number in numbers):
                return True
    return found < len(wanted) or not wanted


def _is_row(values: list[Any], row: Any) -> bool:
    if len(values) == 1 and values[0] is row:
        return True
    cells = row.values if type(row).__name__ == "ParameterSet" else row
    if not isinstance(cells, (list, tuple)):
        return len(values) > 1  # Its cells cannot be compared.
    return len(cells) == len(values) and all(cell is value for cell, value in zip(cells, values))
