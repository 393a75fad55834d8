"""Propose the `expect` that would credit a red run. `run --learn`, `add`, `mine` and all advice take it from here.

A proposal must tell the defect from an accident, and must still hold when a measured number or a path changes.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from twinhook.verdict.attribution import news
from twinhook.verdict.facts import MASKS, Expect, Observation, Problem

MARK = "TwinhookAccident"
"""The type and the message of the exception in an accident world. Where it is printed, any other one might be."""

_CHANGING = re.compile(
    "|".join(map(re.escape, MASKS))
    + r"""
    | \d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?  # a date
    | \b\d+(?:\.\d+)?\s?(?:[mnµu]?s|sec(?:ond)?s?|min(?:ute)?s?)\b                   # a duration
    | (?<![\w.])/[^\s:'"]+/[^\s:'"]*                                                 # an absolute path
    | \btmp\.?\w{6,} | \b0x[0-9a-f]{4,} | \b[0-9a-f]{12,}\b                          # a made-up name
    | \bpid[ =:]*\d+ | \bline\ \d+                                                   # a process, a line that may move
    | (?<![\w\#])(?<![^\W\d]-)\d+(?:[.,:]\d+)*                                       # a number, but not that of UTF-8
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ALARM = re.compile(r"fail|error|must|missing|not |invalid|below|above|expected|wrong|bad|too ", re.IGNORECASE)
_EXCEPTION = re.compile(rf"[\w.]*{MARK}|[\w.]+(?:Error|Exception)\b")
_DIAGNOSTIC = re.compile(r"(.{0,30}?)\S+\.\w+([:(]\[?\d[\d:,]*[)\]:]*(?: [^\s:]+ ?:)?)")
"""The start of a compiler's message, in any language: a prefix, a file, then the place and the severity."""
_EDGES = " \t:,.[]()=<>%+-"
_LONGEST = 100
_MOST = 3
_LINES_TRIED = 200


@dataclass(frozen=True)
class Printed:
    """A run, with its output."""

    seen: Observation
    lines: Sequence[str]
    by_compiler: bool = False
    """Its code did not compile, and a compiler may have said so in words that twinhook does not know."""


def proposals(mutant: Printed, baseline: Printed, accidents: Sequence[Printed] = ()) -> tuple[Expect, ...]:
    """List what would credit the mutant's red and none of the `accidents`, best first.

    The mutant's lines are the new ones, without quoted source, banners and counts.
    """
    if mutant.seen.refused.beyond(baseline.seen.refused):  # Its words may be about the fence.
        return ()
    if any(_is_same_compile_error(mutant, accident, baseline) for accident in accidents):
        return ()
    by_accident = {problem.id for accident in accidents for problem in _failed(accident.seen, baseline.seen)}
    for problem in _failed(mutant.seen, baseline.seen):
        if problem.id not in by_accident:
            return (Expect(test=str(problem.id)),)
    forms = [form for accident in accidents for form in _exception_forms(accident, baseline)]
    elsewhere = "\n".join(line for run in (baseline, *accidents) for line in run.lines)
    found: dict[Expect, None] = {}
    for line in sorted(mutant.lines, key=lambda line: not _ALARM.search(line))[:_LINES_TRIED]:
        if not any(_has_form(line, form) for form in forms) and (expect := _lasting(line, elsewhere)):
            found[expect] = None
    if found or any(accident.seen.exit == mutant.seen.exit for accident in accidents):
        return tuple(found)[:_MOST]
    return (Expect(exit=mutant.seen.exit),)


def exceptions(seen: Observation, is_the_defect: Callable[[Problem], bool] = lambda _: True) -> tuple[Expect, ...]:
    """List what would credit a crash. Only the user, or a fix's own test, can say that an exception is the defect."""
    kinds = (problem.raises[0] for problem in seen.problems if problem.raises and is_the_defect(problem))
    return tuple(Expect(raises=kind) for kind in dict.fromkeys(kinds))


def real_accidents(accidents: Sequence[Printed], harmless: Printed) -> list[Printed]:
    """Keep the accident worlds that the control tells from a harmless edit of the same files.

    A checksum or a formatter objects to any new statement without running it, and that objection is its finding.
    """
    if harmless.seen.exit == 0:
        return list(accidents)
    return [
        accident for accident in accidents if _gist(accident) != _gist(harmless) or accident.seen.outcome != "failure"
    ]


def _gist(run: Printed) -> tuple[int | None, set[str]]:
    return run.seen.exit, {_CHANGING.sub("", line) for line in run.lines if MARK not in line}


def _failed(seen: Observation, baseline: Observation) -> list[Problem]:
    return [problem for problem in news(seen, baseline) if problem.kind != "script" and problem.outcome == "failure"]


def _is_same_compile_error(mutant: Printed, accident: Printed, baseline: Printed) -> bool:
    """Say whether the mutant drew a message of the kind that code draws which does not compile."""
    if not accident.by_compiler:
        return False
    errors = _diagnostics(accident.lines) - _diagnostics(baseline.lines)
    return not errors.isdisjoint(_diagnostics(mutant.lines))


def _diagnostics(lines: Sequence[str]) -> set[str]:
    return {re.sub(r"\d+", "0", found[1] + found[2]) for line in lines if (found := _DIAGNOSTIC.match(line))}


def _exception_forms(accident: Printed, baseline: Printed) -> Iterator[list[str]]:
    """List the lines in which the control itself passes an exception on, each as the text around that exception."""
    if accident.seen.outcome != "failure":
        return  # twinhook knew this accident for one, and would have known the mutant's.
    for line in set(accident.lines).difference(baseline.lines):
        if _EXCEPTION.search(line) and not accident.by_compiler:
            yield [piece.strip(_EDGES) for text in _EXCEPTION.split(line) for piece in _CHANGING.split(text)]


def _has_form(line: str, pieces: list[str]) -> bool:
    at = 0
    for piece in pieces:
        at = line.find(piece, at)
        if at < 0:
            return False
    return True


def _lasting(line: str, elsewhere: str) -> Expect | None:
    """Expect what should be the same in a line next time, unless that is printed `elsewhere` too."""
    pieces = [piece.strip(_EDGES)[:_LONGEST] for piece in _CHANGING.split(line)]
    worded = [piece for piece in pieces if re.search(r"[^\W\d]{2}", piece)]
    own = [piece for piece in worded if len(piece) > 2 and piece not in elsewhere]
    if not own:
        return None
    longest = max(own, key=len)
    if " " in longest or len(worded) == 1:
        return Expect(output=longest)
    # One word says too little, so the words around the numbers are expected together.
    return Expect(matches=".+".join(re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", piece) for piece in worded[:4]))
