"""The rule that a defect which the base's control caught must still be caught, declared or not."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from twinhook.change.change import Change
from twinhook.change.findings import Finding, RuleName, WeakenedTwin
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.change.rules import waivers
from twinhook.change.rules.dropped import Dropped, compare_mutations
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control, Mutation
from twinhook.verdict.twin import MutationResult, TwinResult, all_green
from twinhook.workspace.copies import Snapshot

NAME: RuleName = "weakened"


def trigger(registries: Registries) -> Trigger:
    return waivers.trigger(registries)  # A dropped mutation is a waiver too.


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    groups: dict[Control, list[Dropped]] = {}
    for each in compare_mutations(change, policy, engine):
        if isinstance(each, Dropped) and policy.can_run(each.old):
            groups.setdefault(each.old, []).append(each)
    for old, group in groups.items():
        yield from _Search(change, policy, engine).losses(old, group)


@dataclass(frozen=True)
class _Search:
    """Looks for a control that still catches the mutations which a change drops."""

    change: Change
    policy: Policy
    engine: Engine

    def losses(self, old: Control, group: list[Dropped]) -> Iterator[Finding]:
        new = group[0].new
        # Where only the entry is gone, its command may still run, and is still trusted.
        twin = self._run(self.change.after, new or old, [each.as_now for each in group])
        if twin.verdict == "dead" and new is None:
            return
        pairs = zip(group, twin.mutations, strict=True)
        missed = [(each, result) for each, result in pairs if self._is_missed(each, result, twin)]
        if not missed:
            return
        on_base = self._run(self.change.before, old, [each.mutation for each, _ in missed])
        for (each, result), earlier in zip(missed, on_base.mutations, strict=True):
            if _is_caught(earlier, on_base) and not self._is_caught_elsewhere(each):
                is_unstable = result.verdict in ("caught", "inconclusive")
                yield WeakenedTwin(
                    old.id, twin, result, rule=NAME, exit=Exit.INCONCLUSIVE if is_unstable else Exit.REJECTED
                )

    def _is_missed(self, dropped: Dropped, result: MutationResult, twin: TwinResult) -> bool:
        if _is_caught(result, twin) or result.verdict == "stale":
            return False
        if dropped.is_repaired and result.reason in ("broken", "crash"):  # The repair is no longer that defect.
            return False
        return not (result.reason == "unexpected" and self._is_caught_by(dropped.new or dropped.old, dropped, False))

    def _is_caught_elsewhere(self, dropped: Dropped) -> bool:
        others = {each.bare: each for each in self.change.registries.controls if self.policy.can_run(each)}
        others.pop((dropped.new or dropped.old).bare, None)
        try:
            return any(self._is_caught_by(control, dropped, True) for control in others.values())
        except OutOfTime:  # A slow control is no excuse: declaring the mutation under it shows that it catches it.
            return False

    def _is_caught_by(self, control: Control, dropped: Dropped, with_own_expect: bool) -> bool:
        """Try the defect with each `expect` that may fit: its test may have a new name, or its message new words."""
        mutation = dropped.as_now
        expects = [mutation.expect] if with_own_expect else []
        expects += [each.expect for each in control.mutations if each.id == mutation.id]
        for expect in dict.fromkeys([*expects, None]):
            twin = self._run(self.change.after, control, [replace(mutation, expect=expect)])
            if twin.mutations[0].reason != "unexpected":
                return _is_caught(twin.mutations[0], twin)
        return False

    def _run(self, side: Snapshot, control: Control, mutations: list[Mutation]) -> TwinResult:
        from twinhook.change.runs.twin_runs import run_twins  # Late: few commits drop a mutation.

        only_these = replace(control, mutations=tuple(mutations), neutrals=())
        if result := run_twins(self.change, side, [only_these], self.engine).get(only_these):
            return result
        raise OutOfTime


def _is_caught(result: MutationResult, twin: TwinResult) -> bool:
    """A red counts only if the control was green again afterwards."""
    return result.verdict == "caught" and all_green(twin.facts.restored)
