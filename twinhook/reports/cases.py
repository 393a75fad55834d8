"""A twin as a flat list of things that went well or not. JUnit, SARIF, Markdown and HTML all start from it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from twinhook.registry.model import Control, Position
from twinhook.reports import advice
from twinhook.reports.advice import Advice
from twinhook.verdict.facts import MutationFacts, Observation
from twinhook.verdict.twin import EXITS, MutationResult, RunResult, TwinResult, first_red


@dataclass(frozen=True)
class Case:
    """One row of a report: a control's baseline, a mutation or a neutral."""

    kind: Literal["control", "mutation", "neutral"]
    id: str
    verdict: str
    advice: Advice | None
    """None if there is nothing to do."""
    seen: Observation | None
    facts: MutationFacts | None = None
    reason: str | None = None
    by: tuple[str, ...] = ()
    is_accepted_gap: bool = False
    remark: str | None = None
    """What its `accepted` means, if it needs no work."""

    @property
    def label(self) -> str:
        return f"{self.id} (neutral)" if self.kind == "neutral" else self.id


def cases(twin: TwinResult) -> list[Case]:
    """The control is a case only if the trouble is with the control itself."""
    return [_with_owner(case, twin) for case in _cases(twin)]


def _cases(twin: TwinResult) -> list[Case]:
    mutations = [_mutation(twin, mutation) for mutation in twin.mutations]
    neutrals = [
        Case("neutral", n.id, n.verdict, advice.for_neutral(twin, n), n.observation, n.facts) for n in twin.neutrals
    ]
    trouble = advice.for_twin(twin)
    if trouble is None and not twin.passes and not any(case.advice for case in (*mutations, *neutrals)):
        trouble = Advice("not every step was run", actions=("Run the twin again.",))
    if trouble is None:
        return [*mutations, *neutrals]
    id, seen = (
        ("(baseline)", twin.baseline) if twin.verdict == "dead" else ("(restored)", first_red(twin.facts.restored))
    )
    return [Case("control", id, twin.verdict, trouble, seen), *mutations, *neutrals]


def _mutation(twin: TwinResult, mutation: MutationResult) -> Case:
    found, mutant = advice.for_mutation(twin, mutation), mutation.facts
    case = Case(
        "mutation", mutant.id, mutation.verdict, found, mutation.observation, mutant, mutation.reason, mutation.by
    )
    if mutant.accepted is None:
        return case
    if mutation.is_accepted_gap:
        until = f" until {mutant.accepted.until}" if mutant.accepted.until else ""
        return replace(case, advice=None, is_accepted_gap=True, remark=f"accepted{until}: {mutant.accepted.why}")
    if mutation.verdict == "caught":
        return replace(case, remark="it is caught again, so take away its `accepted`")
    if found and mutant.accepted.expired:
        ended = f"It was accepted until {mutant.accepted.until}: {mutant.accepted.why}"
        return replace(case, advice=replace(found, actions=(ended, *found.actions)))
    return case


def declared_at(case: Case, control: Control) -> Position:
    worlds = control.neutrals if case.kind == "neutral" else control.mutations
    return next((world.position for world in worlds if world.id == case.id), control.position)


def place_of(case: Case, control: Control) -> Position:
    """Give the line that a case's edit changes, else that of its entry."""
    return (case.facts and edited_line(case.facts)) or declared_at(case, control)


def edited_line(mutant: MutationFacts) -> Position | None:
    """A file that the mutation creates is not there to be pointed at."""
    is_created = "\nnew file mode " in mutant.diff.partition("\n@@")[0]
    return Position(mutant.file, mutant.line or 1) if mutant.file and not is_created else None


def owner(twin: TwinResult, mutant: MutationFacts | None) -> str | None:
    return (mutant.owner if mutant else None) or twin.facts.owner


def _with_owner(case: Case, twin: TwinResult) -> Case:
    name = owner(twin, case.facts)
    if name and case.advice:
        return replace(case, advice=replace(case.advice, actions=(*case.advice.actions, f"Owner: {name}")))
    return replace(case, remark=f"{case.remark} (owner: {name})") if name and case.remark else case


def worst_first(result: RunResult) -> list[TwinResult]:
    return sorted(result.twins, key=lambda twin: list(EXITS).index(twin.verdict))


def caught(twin: TwinResult) -> int:
    return sum(mutation.verdict == "caught" for mutation in twin.mutations)


def gaps(twin: TwinResult) -> int:
    """Count the mutations that got through and are accepted."""
    return sum(mutation.is_accepted_gap for mutation in twin.mutations)


def score(twin: TwinResult) -> str:
    return f"{caught(twin)} of {len(twin.mutations)} caught" + (f", {gaps(twin)} accepted" if gaps(twin) else "")


def tally(result: RunResult) -> dict[str, int]:
    """How many twins have each verdict that occurs, worst first."""
    counts = Counter(twin.verdict for twin in result.twins)
    return {verdict: counts[verdict] for verdict in EXITS if counts[verdict]}


def counted(result: RunResult) -> str:
    return ", ".join(f"{number} {verdict}" for verdict, number in tally(result).items()) or "No twin was judged"
