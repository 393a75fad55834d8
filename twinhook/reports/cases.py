"""A twin as a flat list of things that went well or not. JUnit, SARIF, Markdown and HTML all start from it."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from twinhook.reports import advice
from twinhook.reports.advice import Advice
from twinhook.verdict.facts import Observation, Trial
from twinhook.verdict.twin import EXITS, RunResult, TwinResult, first_red


@dataclass(frozen=True)
class Case:
    kind: Literal["control", "mutation", "neutral"]
    id: str
    verdict: str
    advice: Advice | None
    """None if there is nothing to do."""
    seen: Observation | None
    trial: Trial | None = None
    reason: str | None = None
    by: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.id} (neutral)" if self.kind == "neutral" else self.id


def cases(twin: TwinResult) -> list[Case]:
    """The control is a case only if the trouble is with the control itself."""
    mutations = [
        Case("mutation", m.id, m.verdict, advice.for_mutation(twin, m), m.observation, m.trial, m.reason, m.by)
        for m in twin.mutations
    ]
    neutrals = [
        Case("neutral", n.id, n.verdict, advice.for_neutral(twin, n), n.observation, n.trial) for n in twin.neutrals
    ]
    trouble = advice.for_twin(twin)
    if trouble is None and twin.verdict != "verified" and not any(case.advice for case in (*mutations, *neutrals)):
        trouble = Advice("not every step was run", actions=("Run the twin again.",))
    if trouble is None:
        return [*mutations, *neutrals]
    id, seen = (
        ("(baseline)", twin.baseline) if twin.verdict == "dead" else ("(restored)", first_red(twin.facts.restored))
    )
    return [Case("control", id, twin.verdict, trouble, seen), *mutations, *neutrals]


def worst_first(result: RunResult) -> list[TwinResult]:
    return sorted(result.twins, key=lambda twin: list(EXITS).index(twin.verdict))


def caught(twin: TwinResult) -> int:
    return sum(mutation.verdict == "caught" for mutation in twin.mutations)


def tally(result: RunResult) -> dict[str, int]:
    """How many twins have each verdict that occurs, worst first."""
    counts = Counter(twin.verdict for twin in result.twins)
    return {verdict: counts[verdict] for verdict in EXITS if counts[verdict]}


def counted(result: RunResult) -> str:
    return ", ".join(f"{number} {verdict}" for verdict, number in tally(result).items()) or "No twin was judged"
