"""Find the base's mutations that a change removes or alters, and where each of them would apply now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from twinhook.mutations.changes import Blob, Changes, Read, Stale
from twinhook.mutations.edits import Edit, Patch
from twinhook.mutations.plan import plan
from twinhook.registry.model import Control, Mutation
from twinhook.review import waivers
from twinhook.review.change import ReviewedChange
from twinhook.review.successors import Succession
from twinhook.verdict.finding import Waiver


@dataclass(frozen=True)
class Dropped:
    old: Control
    new: Control | None
    mutation: Mutation
    """As the base declares it."""
    edits: tuple[Edit, ...]
    """They make its defect in the changed tree."""
    is_repaired: bool
    """Its own edits no longer apply, and `edits` are the nearest that do."""


class DroppedMutations:
    """Compares the mutations of both sides by what they do, so a renamed, moved or repaired one is kept."""

    def __init__(self, change: ReviewedChange, pairs: Sequence[Succession], due: Sequence[Control]) -> None:
        """`due` are the twins that will run. A mutation that moved to one of them is judged there."""
        self.found: list[Dropped] = []
        self.waivers: list[Waiver] = []
        self._change = change
        self._due = due
        doubtful = list(self._not_declared_alike(pairs))
        if doubtful:
            with change.engine.worker(change.base) as then, change.engine.worker(change.snapshot) as now:
                for old, new, mutation in doubtful:
                    self._follow(old, new, mutation, then.read, now.read)

    def _not_declared_alike(self, pairs: Sequence[Succession]) -> Iterator[tuple[Control, Control | None, Mutation]]:
        for pair in pairs:
            old, new = pair.old, pair.new
            if old is None or (old == new and self._change.paths.isdisjoint(old.patches)):
                continue
            for mutation in old.mutations:
                alike = [(home, each) for home, each in self._declared(new) if each.edits == mutation.edits]
                if alike and self._change.paths.isdisjoint(_patches(mutation)):
                    self._keep(mutation, alike)
                else:
                    yield old, new, mutation

    def _declared(self, successor: Control | None) -> list[tuple[Control, Mutation]]:
        homes = [successor, *self._due] if successor else self._due
        return [(home, mutation) for home in homes for mutation in home.mutations]

    def _keep(self, old: Mutation, alike: list[tuple[Control, Mutation]]) -> None:
        """One mutation that still expects the same is enough."""
        loosened = [list(waivers.of_expect(home, old, new)) for home, new in alike]
        if all(loosened):
            self.waivers += loosened[0]

    def _follow(self, old: Control, new: Control | None, mutation: Mutation, then: Read, now: Read) -> None:
        namesake = next((each for each in new.mutations if each.id == mutation.id), None) if new else None
        if new and namesake and not _changes(mutation.edits, then):  # It was stale, and has been mended.
            self._keep(mutation, [(new, namesake)])
            return
        edits, is_repaired = self._edits_for_now(mutation, then, now)
        effect = _changes(edits, now)
        alike = [(home, each) for home, each in self._declared(new) if effect and _changes(each.edits, now) == effect]
        if alike:
            self._keep(mutation, alike)
            return
        name = f"{old.id}:{mutation.id}"
        if namesake:
            self.waivers.append(waivers.at(namesake.position, "altered-mutation", name, "it declares another defect"))
        elif new:
            why = "its defect can still be made" if effect else "its edit no longer applies"
            self.waivers.append(waivers.at(new.position, "removed-mutation", name, why))
        if effect:
            self.found.append(Dropped(old, new, replace(mutation, accepted=None), edits, is_repaired))

    def _edits_for_now(self, mutation: Mutation, then: Read, now: Read) -> tuple[tuple[Edit, ...], bool]:
        """Give edits that need no file of the base, and whether they had to be repaired. None apply if it is gone."""
        from twinhook.mutations.rebase_edit import rebased  # Late: few commits drop a mutation.

        patches = _patches(mutation)

        def with_old_patches(name: str) -> Blob | None:
            return then(name) if name in patches else now(name)

        for start, is_repaired in ((with_old_patches, False), (then, True)):
            try:
                return rebased(mutation.edits, start, now, self._change.paths), is_repaired
            except Stale:
                continue
        return (), False


def _patches(mutation: Mutation) -> list[str]:
    return [edit.file for edit in mutation.edits if isinstance(edit, Patch)]


def _changes(edits: Sequence[Edit], read: Read) -> Changes:
    """Say what edits do to a tree: nothing, if they are stale."""
    try:
        return tuple(sorted(plan(edits, read), key=lambda change: change.path))
    except Stale:
        return ()
