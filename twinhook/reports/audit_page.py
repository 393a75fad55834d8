"""An audit as one page: each hollow test beside its defect, and the source with its undefended functions."""

import functools
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from twinhook.evidence.format import Source
from twinhook.languages import language_of
from twinhook.mutations.changes import Stale
from twinhook.reports import audit, html, text
from twinhook.verdict.audit import AuditedFunction, AuditResult
from twinhook.verdict.new_code import JudgedTest
from twinhook.workspace.files import reader

Judged = TypeVar("Judged", JudgedTest, AuditedFunction)

_WORST_FIRST = ("survived", "not-run", "unreached", "untried", "caught")
_MOST_LINES, _LONGEST_DIFF = 40, 4000


@dataclass(frozen=True)
class _File(Generic[Judged]):
    """The tests or the functions of one file, the worst first."""

    path: str
    items: Sequence[Judged]

    @property
    def verdict(self) -> str:
        return self.items[0].verdict

    @property
    def score(self) -> str:
        return text.tally(Counter(each.verdict for each in self.items))


def render(result: AuditResult, root: Path, source: Source | None) -> str:
    code = _Code(root)
    filters = {"having": lambda items, verdict: [each for each in items if each.verdict == verdict]}
    return html.page("audit.html", root, source, _LONGEST_DIFF, filters)(
        result=result,
        verdicts=_WORST_FIRST,
        remarks=[audit.conclusion(result).capitalize(), *audit.remarks(result)],
        source_files=_by_file(result.functions, lambda each: each.file),
        test_files=_by_file(result.tests, lambda each: each.facts.file),
        of_function=audit.of_function,
        lines_of=code.lines,
        source_of=code.of_test,
    )


def _by_file(items: Iterable[Judged], file_of: Callable[[Judged], str]) -> list[_File[Judged]]:
    groups: dict[str, list[Judged]] = {}
    for each in sorted(items, key=lambda each: _WORST_FIRST.index(each.verdict)):
        groups.setdefault(file_of(each), []).append(each)
    return [_File(path, own) for path, own in groups.items()]


class _Code:
    """Quotes the project's files. A merged manifest may name any path, so only code inside the project is read."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._data = functools.lru_cache(maxsize=1)(self._read)

    def lines(self, path: str, first: int, last: int) -> str:
        rows = self._data(path).decode(errors="replace").split("\n")[max(first - 1, 0) : last]
        shown = textwrap.dedent("\n".join(row.rstrip("\r")[:300] for row in rows[:_MOST_LINES]))
        return shown + ("\n..." if rows[_MOST_LINES:] else "")

    def of_test(self, test: JudgedTest) -> str:
        """Quote from a test's first line up to the next that is indented no further."""
        first, *rest = self.lines(test.facts.file, test.facts.line, test.facts.line + _MOST_LINES).split("\n")
        depth = len(first) - len(first.lstrip())
        is_after = (bool(row.strip()) and row[: depth + 1].strip() not in ("", ")", "}", "{") for row in rest)
        end = next((number for number, after in enumerate(is_after) if after), len(rest))
        return textwrap.dedent("\n".join([first, *rest[:end]])).rstrip()

    def _read(self, path: str) -> bytes:
        is_own = language_of(path) and (self._root / path).resolve().is_relative_to(self._root)
        try:
            blob = reader(self._root)(path) if is_own else None
        except Stale:
            return b""
        return blob.data if blob else b""
