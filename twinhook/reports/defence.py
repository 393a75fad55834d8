"""Word the gaps in changed code, the weakened tests, and the expectations that a change has altered."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from twinhook.reports import text
from twinhook.reports.new_code import defect_lines
from twinhook.reports.text import printable
from twinhook.verdict.defence import ChangedExpectation, Consulted, Gap, Minor, WeakenedTest

SHOWN = 4
_WITHOUT = {
    "guard": "no test fails without this guard",
    "filter": "no test fails without this filter",
    "lock": "no test fails without this lock or transaction",
    "role": "no test fails with another role",
    "await": "no test fails without this await",
}
_CONSULTED: dict[Consulted, str] = {
    "all": "",
    "some": "\n  Some older tests were not run, and may defend this code. `twinhook review` runs all that it can.",
    "own": "\n  Only this change's own tests were run. To ask the older ones too:  twinhook review",
}
_FATES = {"deleted": "is gone", "not-run": "is no longer run", "altered": "is altered"}
_OWN_BUG = "  That puts back code as it was before the commit that brought the test."
_MINOR: dict[Minor, str] = {
    "same-without": "The tests need what a branch gives, and get the same without it,",
    "speed": "No test notices a change to what seems a cache, a short cut or a tuning number,",
    "repeat": "The same edits are gaps",
}
_NO_LOSS = "No lost defect was found, but put the assertions back or delete the tests:"
_RESTORE = "Keep the assertion that caught it, or add a test that does."


def gap_entry(gap: Gap) -> dict[str, Any]:
    place = {"kind": gap.kind, **asdict(gap.defect), "defect": gap.what, "function": gap.function}
    return place | {"test": gap.test, "minor": gap.minor}


def weakened_entry(test: WeakenedTest) -> dict[str, Any]:
    return {"id": test.id, "file": test.file, "fate": test.fate, "defect": asdict(test.defect)}


def what_is_missing(gap: Gap) -> str:
    if gap.kind == "unreached":
        return "no test takes this branch" if gap.what == "condition" else "no test executes this"
    return _WITHOUT.get(gap.what, "no test fails under this defect")


def what_to_do(gap: Gap) -> str:
    if gap.test is None:
        return "Add a test of it."
    return f"Extend {gap.test}" if gap.kind == "survived" else f"Add a test beside {gap.test}"


def of_gap(gap: Gap) -> str:
    place = f", in {gap.function}" if gap.function else ""
    lines = [f"{text.styled(gap.kind.ljust(12), 'yellow')}  {printable(what_is_missing(gap) + place)}"]
    return "\n".join([*lines, *defect_lines(gap.defect), f"  {printable(what_to_do(gap))}"])


def worth_showing(gaps: Sequence[Gap], blocks: bool) -> list[Gap]:
    """A gap that blocks has to be closed or accepted, however little it matters."""
    return [gap for gap in gaps if blocks or not gap.minor]


def of_gaps(gaps: Sequence[Gap], untried: int, consulted: Consulted, blocks: bool) -> str:
    shown = worth_showing(gaps, blocks)[:SHOWN]
    others = gaps[len(shown) :]
    lines = [*map(of_gap, shown), *([""] if shown else [])]
    count = f"{text.count(len(gaps), 'gap')} in the changed code.{_of_others(others)}{_CONSULTED[consulted]}"
    lines += [f"{text.verdict('rejected') if blocks else 'warning'}: {count}"] if gaps else []
    lines += [f"  The search for gaps left {text.count(untried, 'defect')} untried, to stay quick."] if untried else []
    return "\n".join(lines)


def _of_others(gaps: Sequence[Gap]) -> str:
    if not gaps:
        return ""
    if len(gaps) > 2 * SHOWN or worth_showing(gaps, blocks=False):
        return f" `twinhook review --json` lists {len(gaps)} that the terminal leaves out."
    groups = {words: [gap for gap in gaps if gap.minor == minor] for minor, words in _MINOR.items()}
    return "".join(f"\n  {words} at {_places(own)}." for words, own in groups.items() if own)


def _places(gaps: Sequence[Gap]) -> str:
    return ", ".join(f"{printable(gap.defect.file)}:{gap.defect.line}" for gap in gaps)


def of_weakened(test: WeakenedTest, base: str) -> str:
    head = f"{text.verdict('weakened', 12)}  {printable(test.id)} {_FATES[test.fate]}"
    lines = [head, f"  It caught this on {base}, and no test does now:", *defect_lines(test.defect)]
    return "\n".join([*lines, _OWN_BUG] if test.is_own_bug else lines)


def of_weakened_tests(tests: Sequence[WeakenedTest], hollowed: Sequence[str], unjudged: int, base: str) -> str:
    lines = [of_weakened(test, base) for test in tests[:SHOWN]]
    lines += [f"and {len(tests) - SHOWN} more"] if tests[SHOWN:] else []
    if hollowed:
        lines.append(
            f"warning: the change leaves {text.count(len(hollowed), 'test')} with no check of a value. {_NO_LOSS}"
        )
        lines += _listed([printable(id) for id in hollowed])
    if unjudged:
        lines.append(f"warning: {text.count(unjudged, 'altered test')} could not be compared with {base}.")
    if tests:
        lines += [
            "",
            f"{text.verdict('rejected')}: the change weakens {text.count(len(tests), 'test')}",
            f"  {_RESTORE}",
        ]
    return "\n".join(lines)


def of_expectation(test: ChangedExpectation) -> str:
    return printable(f"{test.id}: {test.message}")


def of_expectations(tests: Sequence[ChangedExpectation]) -> str:
    head = (
        f"warning: the expectation of {text.count(len(tests), 'test')} has changed. As written before, on the new code:"
    )
    return "\n".join([head, *_listed([of_expectation(test) for test in tests])])


def _listed(lines: Sequence[str]) -> list[str]:
    more = [f"and {len(lines) - 2 * SHOWN} more"] if lines[2 * SHOWN :] else []
    return [f"  {line}" for line in (*lines[: 2 * SHOWN], *more)]
