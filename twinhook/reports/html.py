"""One page that needs nothing but itself."""

import base64
import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from twinhook import __version__
from twinhook.change.result import ReviewResult
from twinhook.commands.coverage import STATUSES, Coverage
from twinhook.evidence.format import Source
from twinhook.evidence.ledger import Record
from twinhook.evidence.portable import Portable
from twinhook.output import log
from twinhook.reports import defence, new_code, text
from twinhook.reports.annotations import annotations
from twinhook.reports.cases import Case, cases, caught, gaps, score, tally, worst_first
from twinhook.reports.markup import visible
from twinhook.verdict.twin import RunResult

_ALL_EXCERPTS = 12_000_000
"""Characters of logs and diffs in a page, shared out evenly."""
_EXCERPT = range(400, 20_000)
_HAVE_SECTIONS = ("added-tests", "weakened-tests", "gaps")
_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}


def render(
    result: RunResult,
    coverage: Coverage,
    history: Mapping[str, Sequence[Record]],
    root: Path,
    source: Source | None,
    review: ReviewResult | None = None,
) -> str:
    """`history` has each twin's records, newest first."""
    twins = [(twin, cases(twin)) for twin in worst_first(result)]
    share = _ALL_EXCERPTS // (2 * sum(len(found) for _, found in twins) + 1)
    room = min(max(share, _EXCERPT.start), _EXCERPT.stop)
    portable = Portable(root)
    filters = {
        "counted": text.count,
        "caught": caught,
        "gaps": gaps,
        "score": score,
        "output": lambda case: portable.text(_excerpt(_output(case), room)),
    }
    added = review.added_tests.tests if review and review.added_tests else ()
    return page("report.html", root, source, room, filters)(
        result=result,
        review=review,
        notes=[each for each in annotations(review) if not (each.file and each.rule in _HAVE_SECTIONS)]
        if review
        else [],
        tests=sorted(added, key=lambda test: (not test.is_hollow, test.verdict == "caught")),
        what_to_do=defence.what_to_do,
        what_is_missing=defence.what_is_missing,
        twins=twins,
        tally=tally(result),
        coverage=coverage,
        statuses=STATUSES,
        history=history,
    )


def page(name: str, root: Path, source: Source | None, room: int, filters: Mapping[str, Any]) -> Callable[..., str]:
    """Give the function that fills a template in. A diff in it gets `room` characters."""
    loader = jinja2.PackageLoader("twinhook.reports", "page")
    pages = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    pages.filters |= {"portable": Portable(root).text, "diff_lines": lambda diff: _diff_lines(_excerpt(diff, room))}
    pages.filters |= filters
    style, script = (loader.get_source(pages, name)[0] for name in ("report.css", "report.js"))
    return functools.partial(
        pages.get_template(name).render,
        what_it_did=new_code.what_it_did,
        shown_defect=new_code.shown_defect,
        project=root.name,
        source=source,
        version=__version__,
        written=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _output(case: Case) -> str:
    """A manifest holds only the last lines, and so does a cached record whose log is gone."""
    if case.seen is None:
        return ""
    return log.read(case.seen.log) or "\n".join(case.seen.lines)


def _excerpt(whole: str, room: int) -> str:
    if len(whole) <= room:
        return whole
    return f"{whole[: room // 4]}\n[{len(whole) - room} characters left out]\n{whole[room // 4 - room :]}"


def _diff_lines(diff: str) -> list[tuple[str, str]]:
    lines, in_header = [], True
    for line in diff.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        if not (in_header and line.startswith(("--- ", "+++ "))):
            lines.append(("file" if in_header else _DIFF_LINES.get(line[:1], "same"), line))
    return lines


def _shown(value: object) -> object:
    """Spell out what a reader could not see, in any text that is not already the page's own markup."""
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
