"""The verdicts of a twin's mutations, and of the twin."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from twinhook.errors import Exit
from twinhook.verdict.attribution import Attribution, MutationVerdict, attribute, is_green, without_own_tests
from twinhook.verdict.facts import MutationFacts, Observation, TwinFacts

Verdict = Literal["verified", "accepted", "rejected", "inconclusive", "stale", "dead"]
NeutralVerdict = Literal["green", "red", "timeout", "stale", "not-run"]

EXITS: dict[Verdict, Exit] = {
    "dead": Exit.DEAD_OR_STALE,
    "stale": Exit.DEAD_OR_STALE,
    "rejected": Exit.REJECTED,
    "inconclusive": Exit.INCONCLUSIVE,
    "accepted": Exit.VERIFIED,
    "verified": Exit.VERIFIED,
}
"""Worst first."""


@dataclass(frozen=True)
class MutationResult:
    """One mutation with its verdict."""

    facts: MutationFacts
    verdict: MutationVerdict
    reason: str | None = None
    by: tuple[str, ...] = ()
    unmet: str | None = None

    @property
    def id(self) -> str:
        return self.facts.id

    @property
    def observation(self) -> Observation | None:
        return self.facts.observations[0] if self.facts.observations else None

    @property
    def is_accepted_gap(self) -> bool:
        """It would reject its twin, but for an `accepted` that still holds."""
        accepted = self.facts.accepted
        return self.verdict in ("survived", "unattributed") and accepted is not None and not accepted.expired


@dataclass(frozen=True)
class NeutralResult:
    """One neutral, and whether its control stayed green."""

    facts: MutationFacts
    verdict: NeutralVerdict

    @property
    def id(self) -> str:
        return self.facts.id

    @property
    def observation(self) -> Observation | None:
        return first_red(self.facts.observations)


@dataclass(frozen=True)
class TwinResult:
    """One twin with its verdict."""

    facts: TwinFacts
    verdict: Verdict
    mutations: tuple[MutationResult, ...]
    neutrals: tuple[NeutralResult, ...]
    cached: bool = False
    since: str | None = None
    """When this verdict first appeared in the present streak, if the ledger knows."""

    @property
    def control(self) -> str:
        return self.facts.control

    @property
    def baseline(self) -> Observation | None:
        return first_red(self.facts.baseline)

    @property
    def passes(self) -> bool:
        return EXITS[self.verdict] == Exit.VERIFIED


def first_red(attempts: tuple[Observation, ...]) -> Observation | None:
    """Choose among runs that should all be green: the first that was not, else the first."""
    return next((seen for seen in attempts if not is_green(seen)), attempts[0] if attempts else None)


def all_green(attempts: tuple[Observation, ...]) -> bool:
    return bool(attempts) and all(map(is_green, attempts))


def judge(facts: TwinFacts) -> TwinResult:
    if not all_green(facts.baseline):
        mutations = tuple(MutationResult(mutant, "not-run") for mutant in facts.mutations)
        return TwinResult(
            facts, "dead", mutations, tuple(NeutralResult(mutant, "not-run") for mutant in facts.neutrals)
        )
    mutations = tuple(judge_mutation(mutant, facts.baseline[0]) for mutant in facts.mutations)
    neutrals = tuple(NeutralResult(mutant, _judge_neutral(mutant)) for mutant in facts.neutrals)
    counting = [result for result in mutations if not result.is_accepted_gap]
    seen = {result.verdict for result in counting} | {result.verdict for result in neutrals}
    verdict: Verdict
    if not all(map(is_green, facts.restored)):
        verdict = "inconclusive"
    elif "stale" in seen:
        verdict = "stale"
    elif seen & {"survived", "unattributed", "red"}:
        verdict = "rejected"
    elif seen - {"caught", "green"} or not mutations or not facts.restored:
        verdict = "inconclusive"
    elif not counting:
        verdict = "accepted"
    else:
        verdict = "verified"
    return TwinResult(facts, verdict, mutations, neutrals)


def judge_mutation(mutant: MutationFacts, baseline: Observation) -> MutationResult:
    if mutant.stale:
        return MutationResult(mutant, "stale", mutant.stale.reason)
    if mutant.disturbed:
        return MutationResult(mutant, "inconclusive", "disturbed")
    if not mutant.observations:
        return MutationResult(mutant, "not-run")
    first = agreed([attribute(seen, baseline, mutant.expect) for seen in mutant.observations])
    first = without_own_tests(first, mutant.mutated_tests)
    if first.reason == "weak" and mutant.garbage is not None and is_green(mutant.garbage):
        return MutationResult(mutant, "survived", "blind")
    return MutationResult(mutant, first.verdict, first.reason, first.by, first.unmet)


def agreed(attempts: list[Attribution]) -> Attribution:
    """Give one answer for all attempts at a world."""
    if any(attempt.verdict != attempts[0].verdict for attempt in attempts):
        return Attribution("inconclusive", "flaky")
    return attempts[0]


def _judge_neutral(mutant: MutationFacts) -> NeutralVerdict:
    if mutant.stale:
        return "stale"
    if not mutant.observations:
        return "not-run"
    troubles = {seen.outcome for seen in mutant.observations if not is_green(seen)}
    return "green" if not troubles else "timeout" if troubles == {"timeout"} else "red"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    present = set(verdicts)
    return next((verdict for verdict in EXITS if verdict in present), "verified")


@dataclass(frozen=True)
class RunResult:
    """The twins of one run."""

    twins: tuple[TwinResult, ...]
    attention: tuple[str, ...] = ()
    """What happened to the tree that the user has to look at."""

    @property
    def verdict(self) -> Verdict:
        return worst(twin.verdict for twin in self.twins)

    @property
    def exit(self) -> Exit:
        return Exit.ATTENTION if self.attention else EXITS[self.verdict]
