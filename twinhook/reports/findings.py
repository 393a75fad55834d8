"""Word what the rules found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from twinhook.change import findings as found
from twinhook.change.findings import Finding, Waiver
from twinhook.languages import language_of
from twinhook.registry.model import Position
from twinhook.reports import advice, defence, fix, new_code, terminal, text
from twinhook.reports.cases import cases, edited_line, place_of
from twinhook.reports.text import command, printable

_MOST_NAMED = 5
_KEEP_IT = "  If the gap is meant, keep the mutation and give it:  accepted: {why: REASON}"
_UNTESTED = "The subject claims a fix, but no test was added or changed.\n  Add one that fails without the fix."
_BY_SCRIPT = "\n  If a check script shows it, give what that prints on the old code in a trailer:  Twin-Expect: TEXT"
_WAIVE = "  If no test can show this fix, say why in a trailer:  No-Twin: REASON"
_GOES_AHEAD = "\nwarning: the change goes ahead."
_ACCEPT = "  If that is meant, say why in a comment on it:  twinhook: accepted REASON"
_ACCEPT_LOSS = "  If that is meant, say why in a trailer:  No-Twin: REASON"
_LEFT = {
    "added-tests": "the added tests",
    "weakened-tests": "the tests that the change alters",
    "gaps": "the search for gaps",
    "weakened": "the mutations that the registry loses",
}
_NOT_TRIED = {
    "added-tests": "the new tests were not tried.",
    "weakened-tests": "the altered tests were not compared with their old form.",
    "gaps": "no test was run on the changed code.",
}


@dataclass(frozen=True)
class Remark:
    """A text for one line of one file."""

    file: str
    line: int
    about: str
    """The name of a test, a mutation or a commit."""
    text: str


@dataclass(frozen=True)
class Wording:
    """What is said of one finding."""

    text: str
    remarks: tuple[Remark, ...] = ()
    way_round: str = ""
    """How a person may let the change through as it is. A coding agent is not told."""

    @property
    def whole_text(self) -> str:
        return f"{self.text}\n{self.way_round}" if self.way_round else self.text


def worded(finding: Finding, in_hook: bool = False) -> Wording:
    """A git hook speaks of HEAD and of the commit that is being made; a review, of the base and of any commit."""
    base = "HEAD" if in_hook else "the base"
    match finding:
        case found.AffectedTwin():
            return _affected_twin(finding, base)
        case found.WeakenedTwin():
            return _weakened_twin(finding, base)
        case found.AddedTests():
            return _added_tests(finding)
        case found.WeakenedTests():
            return _weakened_tests(finding, base)
        case found.ChangedExpectations(tests):
            remarks = (Remark(each.file, each.line, each.id, defence.of_expectation(each)) for each in tests)
            return Wording(defence.of_expectations(tests), tuple(remarks))
        case found.Gaps():
            return _gaps(finding)
        case found.ClaimedFix():
            return _claimed_fix(finding, in_hook)
        case found.NewWaivers() if not finding.blocks:
            return Wording(waiver_list(finding.waivers))
    return Wording(printable(_plain(finding, in_hook)))


def waiver_line(waiver: Waiver) -> str:
    what = waiver.what[:10] if waiver.kind in ("no-twin", "raises") else waiver.what
    return printable(f"{waiver.kind} {what}: {' '.join(waiver.why.split())}")


def waiver_list(waivers: Sequence[Waiver]) -> str:
    lines = [text.styled(f"{text.count(len(waivers), 'new waiver')}:", "yellow")]
    lines += [f"  {waiver_line(waiver)}" for waiver in waivers]
    if any(waiver.kind == "looser-policy" for waiver in waivers):
        lines.append("  A change is held to the policy that it starts from. A looser one counts from the next.")
    return "\n".join(lines)


def _plain(finding: Finding, in_hook: bool) -> str:
    """Word a finding that has no place in a file."""
    match finding:
        case found.BrokenRegistry(cause) if finding.blocks:
            return cause
        case found.BrokenRegistry(cause):
            return f"warning: no twin was run, because the registry is broken, as on HEAD.\n  {cause}"
        case found.BrokenBaseRegistry(cause):
            return f"warning: the base's registry is invalid, so nothing was compared with it: {cause}"
        case found.TreeNeedsAttention(said):
            return said
        case found.LiveMutation(path, world):
            action = "Wait for `twinhook run` to end, or run `twinhook recover`. Then stage the restored file."
            return f"{path} is staged while it holds the mutation {world}.\n  {action}"
        case found.Deferred(seconds, controls):
            what = ", ".join(controls) or _LEFT.get(finding.rule, "the rest")
            return _deferred(what, command("run", *controls) if controls else command("review"), seconds, in_hook)
        case found.HeldBlock():
            return "The findings above block this commit, and its message has no trailer `No-Twin: REASON`."
        case found.NewScripts(paths):
            return _new_scripts(paths)
        case found.NewWaivers(waivers):
            refusal = f"rejected: --no-waivers refuses {text.count(len(waivers), 'new waiver')}"
            return f"{refusal}\n  Do without, or have a person approve the change."
        case found.TestsNotTried(cause):
            return f"{'dead' if finding.blocks else 'warning'}: {_NOT_TRIED[finding.rule]} {cause}"
        case found.StaleEdit(name, cause):
            return f"warning: {name} is stale: {cause}\n  Update the edit, or try:  {command('repair', name)}"
        case found.NeedsRealTree(controls):
            cause = f"warning: not judged, because `in-place` needs your real tree: {', '.join(controls)}"
            return f"{cause}\n  {command('run', *controls)}"
    raise TypeError(f"{type(finding).__name__} has no wording")


def _deferred(what: str, next_command: str, seconds: float, in_hook: bool) -> str:
    limit = "hook-budget" if in_hook else "time limit"
    return f"warning: deferred, past the {limit} of {seconds:g} s: {what}\n  {next_command}"


def _new_scripts(paths: Sequence[str]) -> str:
    lines = []
    for path in paths[:_MOST_NAMED]:
        lines.append(f"warning: {path} is a new check with no twin, so nothing shows that it can fail.")
        lines.append(f"  Give it one:  {command('suggest', path, '--write')}")
    if rest := paths[_MOST_NAMED:]:
        lines.append(f"warning: {len(rest)} more new check scripts have no twin.")
    return "\n".join(lines)


def _affected_twin(finding: found.AffectedTwin, base: str) -> Wording:
    control, shown = finding.control, terminal.twin(finding.result)
    remarks = []
    for case in () if finding.result.passes else cases(finding.result):
        if case.advice:
            place, name = place_of(case, control), f"{control.id}:{case.label}"
            remarks.append(Remark(place.file, place.line, name, f"{name} {case.verdict}: {case.advice}"))
    excuses = {
        "as-on-base": f"fails in the same way on {base}",
        "fence": "was made red by the fence",
        "not-compared": f"could not be compared with {base} in time",
    }
    if finding.excuse:
        shown += f"\nwarning: {printable(control.id)} {excuses[finding.excuse]}, so it does not block."
    return Wording(shown, tuple(remarks))


def _weakened_twin(finding: found.WeakenedTwin, base: str) -> Wording:
    twin, result = finding.twin, finding.result
    name, mutant = f"{finding.control}:{result.id}", result.facts
    why = advice.for_twin(twin) or advice.for_mutation(twin, result, registered=False)
    lines = [f"{text.verdict('weakened')}: {printable(name)} is caught on {base}, and no control catches it now"]
    lines += [f"  It stands for: {printable(mutant.why)}"] if mutant.why else []
    lines += terminal.explained(f"{printable(result.id)} {text.verdict(result.verdict)}:", why) if why else []
    lines.append("  Removing or altering a mutation does not close a gap. Put it back, with the check that caught it.")
    place, said = edited_line(mutant) or Position(), "\n".join(lines)
    return Wording(said, (Remark(place.file, place.line, name, said),), _KEEP_IT)


def _added_tests(finding: found.AddedTests) -> Wording:
    result = finding.result
    remarks = tuple(
        Remark(each.facts.file, each.facts.line, each.id, new_code.explanation(each)) for each in result.hollow
    )
    said = new_code.terminal(result, finding.blocks)
    if result.cannot_run or not result.hollow:
        return Wording(said)
    return Wording(said, remarks, _ACCEPT) if finding.blocks else Wording(said + _GOES_AHEAD, remarks)


def _weakened_tests(finding: found.WeakenedTests, base: str) -> Wording:
    said = defence.of_weakened_tests(finding.tests, finding.hollowed, finding.unjudged, base)
    # A deleted test has no line left, so the remark goes to the code that it defended.
    remarks = tuple(
        Remark(each.defect.file, each.defect.line, each.id, defence.of_weakened(each, base)) for each in finding.tests
    )
    return (
        Wording(said, remarks, _ACCEPT_LOSS) if finding.blocks else Wording(said + _GOES_AHEAD * bool(remarks), remarks)
    )


def _gaps(finding: found.Gaps) -> Wording:
    said = defence.of_gaps(finding.gaps, finding.untried, finding.consulted, finding.blocks)
    shown = defence.worth_showing(finding.gaps, finding.blocks)
    remarks = tuple(Remark(gap.defect.file, gap.defect.line, gap.function, defence.of_gap(gap)) for gap in shown)
    return Wording(said, remarks, _ACCEPT if finding.blocks else "")


def _claimed_fix(finding: found.ClaimedFix, in_hook: bool) -> Wording:
    said = _fix_with_result(finding) if finding.result else Wording(printable(_fix_not_checked(finding, in_hook)))
    if not in_hook:
        said = replace(said, text=f"{finding.commit[:10]}  {printable(finding.subject)}\n{said.text}")
    if finding.place and said.way_round:
        first = finding.result.tests[0].id if finding.result and finding.result.tests else finding.subject
        said = replace(said, remarks=(Remark(*finding.place, first, said.text),))
    return said


def _fix_with_result(finding: found.ClaimedFix) -> Wording:
    assert finding.result
    if finding.verdict == "untested":
        offer, ending = _BY_SCRIPT if finding.has_scripts else "", "" if finding.blocks else _GOES_AHEAD
        return Wording(_UNTESTED + offer + ending, way_round=_WAIVE)
    shown = fix.terminal(finding.result, in_hook=True)
    if finding.blocks:
        return Wording(shown, way_round="\n".join([*fix.trailer_offers(finding.result), _WAIVE]))
    if finding.verdict == "dead":
        return Wording(f"{shown}\nwarning: the fence made its tests red, so this fix was not checked.")
    return Wording(shown)


def _fix_not_checked(finding: found.ClaimedFix, in_hook: bool) -> str:
    detail = finding.detail
    match finding.obstacle:
        case None:
            return f"This fix is not checked. No-Twin: {detail}"
        case "time":
            return _deferred("the fix's tests", command("check", "HEAD"), float(detail), in_hook)
        case "no-runner":
            return f"warning: this fix was not checked. {detail}"
        case "error":
            return detail
    language = language_of(detail)
    cause = f"the project has no tests in {language.name}" if language else "twinhook does not know its language"
    action = "If a test covers it, list such files under `fixes.source` in twinhook.yaml."
    return f"warning: the fix to {detail} was not checked: {cause}.\n  {action}"
