"""What an audit has seen of a project's tests, functions and scripts, and its verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

from twinhook.verdict.facts import Refused
from twinhook.verdict.new_code import FactsOfTest, JudgedTest, judge_test
from twinhook.verdict.twin import EXITS, Verdict

VerdictOfFunction = Literal["caught", "untried", "survived", "unreached"]
"""Where test files differ on a function, the first of these counts."""
NOT_GREEN = ("red", "cannot-run")
_SHOWS_NOTHING = ("no-defect", "no-suggestions", "trace-failed")


@dataclass(frozen=True)
class AuditedFunction:
    """One function, and what the tests did when its body was taken away."""

    file: str
    name: str
    full_name: str
    """With the classes and functions around it."""
    line: int
    last_line: int
    verdict: VerdictOfFunction = "unreached"
    test: str | None = None
    """The test that failed or, for a survivor, the one to extend."""
    waiver: str | None = None
    cached: bool = False


@dataclass(frozen=True)
class AuditedControl:
    """A script or a linter that has no twin, and what it made of its suggestions."""

    id: str
    verdict: Literal["caught", "survived", "dead", "untried"]
    detail: str
    file: str
    line: int
    silent_rules: tuple[str, ...] = ()
    """The patterns that it searches for, and that no edit made it object to."""
    waiver: str | None = None
    cached: bool = False


@dataclass(frozen=True)
class AuditResult:
    """All that an audit has found."""

    facts: tuple[FactsOfTest, ...] = ()
    functions: tuple[AuditedFunction, ...] = ()
    controls: tuple[AuditedControl, ...] = ()
    is_cut_short: bool = False
    is_shard: bool = False
    """Other shards hold more tests, which may defend its functions."""
    refused: Refused = field(default_factory=Refused)
    """What the fence kept the red tests from reaching."""

    @cached_property
    def tests(self) -> tuple[JudgedTest, ...]:
        return tuple(map(judge_test, self.facts))

    @property
    def hollow(self) -> list[JudgedTest]:
        """Those that nothing excuses."""
        return [test for test in self.tests if test.is_hollow and not test.facts.waiver]

    @property
    def red(self) -> list[JudgedTest]:
        return [test for test in self.tests if test.reason in NOT_GREEN]

    def undefended(self, verdict: VerdictOfFunction) -> list[AuditedFunction]:
        """List the functions with this verdict that nothing excuses, the longest first."""
        found = (each for each in self.functions if each.verdict == verdict and not each.waiver)
        return sorted(found, key=lambda each: each.line - each.last_line)

    def failing(self, verdict: str) -> list[AuditedControl]:
        return [each for each in self.controls if each.verdict == verdict and not each.waiver]

    @property
    def saw_nothing(self) -> bool:
        """Tests passed, but none could be tried, and none was seen to execute the project."""
        is_blind = any(test.reason in _SHOWS_NOTHING for test in self.tests)
        is_apart = all(each.verdict in ("unreached", "untried") for each in self.functions)
        return is_blind and is_apart and all(test.verdict != "caught" for test in self.tests) and not self.is_shard

    @property
    def verdict(self) -> Verdict:
        if self.red or self.failing("dead"):
            return "dead"
        if self.hollow or self.failing("survived"):
            return "rejected"
        return "inconclusive" if self.is_cut_short or self.saw_nothing else "verified"

    @property
    def exit(self) -> int:
        return EXITS[self.verdict]


def deciding(answers: Iterable[AuditedFunction]) -> AuditedFunction:
    """Choose among what several test files say of one function."""
    return min(answers, key=lambda each: get_args(VerdictOfFunction).index(each.verdict))


def joined(shards: Sequence[AuditResult]) -> AuditResult:
    """Give the result that one audit of all these shards would have had."""
    answers: dict[object, list[AuditedFunction]] = {}
    for function in (each for shard in shards for each in shard.functions):
        answers.setdefault((function.file, function.line, function.full_name), []).append(function)
    return replace(
        next((shard for shard in shards if shard.refused), shards[0]),
        facts=tuple(sorted((each for shard in shards for each in shard.facts), key=lambda each: each.file)),
        functions=tuple(map(deciding, answers.values())),
        controls=tuple(each for shard in shards for each in shard.controls),
        is_cut_short=any(shard.is_cut_short for shard in shards),
        is_shard=False,
    )
