"""The rule on a commit that claims a fix: its test must fail without it."""

from collections.abc import Callable, Iterator

from twinhook.errors import UsageError
from twinhook.fixes.suites import Unsupported, script_controls
from twinhook.git.message import Message
from twinhook.languages import language_of
from twinhook.languages.files import is_code
from twinhook.process.stop import OutOfTime
from twinhook.reports import fix
from twinhook.reports.text import printable
from twinhook.review.change import ReviewedChange
from twinhook.review.policy import exit_under, told_under
from twinhook.review.tested_change import TestedChange
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.finding import Finding, Remark
from twinhook.verdict.fix import FixResult
from twinhook.verdict.review import ClaimedFix, FixVerdict
from twinhook.workspace.copies import Snapshot

_UNTESTED = "The subject claims a fix, but no test was added or changed.\n  Add one that fails without the fix."
_BY_SCRIPT = "\n  If a check script shows it, give what that prints on the old code in a trailer:  Twin-Expect: TEXT"
_WAIVE = "  If no test can show this fix, say why in a trailer:  No-Twin: REASON"

SecondLook = Callable[[TestedChange, FixResult], FixResult]
"""Gives the result that counts, when later commits have had their say."""


class FixRule:
    def __init__(self, change: ReviewedChange, before: str, after: Snapshot, message: Message) -> None:
        self.claimed: ClaimedFix | None = None
        """None if the commit changes no code, as the fix of a typo in a page does not."""
        self._change = change
        self._message = message
        self._tested = TestedChange(change, before, after, message.raises, expect=message.expect)

    def judge(self, second_look: SecondLook = lambda _, result: result) -> Iterator[Finding]:
        if self._message.waiver:
            self._note("waived")
            return
        if not (self._tested.source or self._message.expect):
            yield from self._unjudged_code()
            return
        try:
            result = second_look(self._tested, self._tested.run())
        except (OutOfTime, UsageError) as error:
            yield self._not_checked(error)
        else:
            yield from self._findings(result)

    def _findings(self, result: FixResult) -> Iterator[Finding]:
        if result.reason == "no-candidate":
            self._note("untested", result)
            policy = self._change.fixes.untested
            if policy != "off":
                text = told_under(policy, self._headed(_UNTESTED + self._offer_of_a_script()))
                remark = Remark(self._tested.source[0], 1, self._message.subject, text)
                yield Finding("fix", text, exit_under(policy), (remark,), _WAIVE)
            return
        self._note(result.verdict, result)
        text = self._headed(fix.terminal(result, in_hook=True))
        if result.verdict == "verified":
            yield Finding("fix", text, is_proof=True)
        elif self._change.in_hook and result.verdict == "dead" and result.refused_on_fix:
            yield Finding("fix", f"{text}\nwarning: the fence made its tests red, so this fix was not checked.")
        else:
            first = result.tests[0]
            remark = self._tested.remark(first.candidate.file, first.id, text)
            yield Finding("fix", text, result.exit, (remark,), "\n".join([*fix.trailer_offers(result), _WAIVE]))

    def _offer_of_a_script(self) -> str:
        return _BY_SCRIPT if script_controls(self._change.registry, ProjectFiles(self._change.root)) else ""

    def _not_checked(self, error: Exception) -> Finding:
        if isinstance(error, OutOfTime):
            self._note("inconclusive")
            return Finding("fix", self._headed(self._change.deferred("the fix's tests", "twinhook check HEAD")))
        cause = printable(str(error))
        if isinstance(error, UsageError) and not isinstance(error, Unsupported):
            self._note("inconclusive")
            return Finding("fix", self._headed(cause), error.exit)
        self._note("untested")
        return Finding("fix", self._headed(f"warning: this fix was not checked. {cause}"))

    def _unjudged_code(self) -> Iterator[Finding]:
        """Warn of a fix that changes code, none of which counts as source."""
        code = [path for path in self._tested.files.paths if is_code(path)]
        if code and not self._change.fixes.source:
            self._note("untested")
            language = language_of(code[0])
            cause = (
                f"the project has no tests in {language.name}" if language else "twinhook does not know its language"
            )
            advice = "If a test covers it, list such files under `fixes.source` in twinhook.yaml."
            text = printable(f"warning: the fix to {code[0]} was not checked: {cause}.\n  {advice}")
            yield Finding("fix", self._headed(text))

    def _note(self, verdict: FixVerdict, result: FixResult | None = None) -> None:
        self.claimed = ClaimedFix(self._tested.after.head or "", self._message.subject, verdict, result)

    def _headed(self, text: str) -> str:
        """Name the commit, unless it is the one that is being made."""
        if self._change.in_hook:
            return text
        return f"{(self._tested.after.head or '')[:10]}  {printable(self._message.subject)}\n{text}"
