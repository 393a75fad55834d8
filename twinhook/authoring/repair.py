"""`repair`: move a stale edit to its new place, if the control catches it there."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from twinhook.authoring import save
from twinhook.authoring.proposal import Proposal
from twinhook.authoring.prove import Proof, Prover
from twinhook.authoring.repair_edit import new_place
from twinhook.engine import planning
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.engine.selection import Chosen
from twinhook.errors import UsageError
from twinhook.git.commits import Commits
from twinhook.locate import git_dir
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.workspace import files


@dataclass(frozen=True)
class Repair:
    """A stale mutation, and what became of the attempt to mend it."""

    control: Control
    mutation: Mutation
    cause: str
    """Why it is stale."""
    proposal: Proposal | None = None
    diff: str = ""
    proof: Proof | None = None
    refusal: str | None = None
    """Why the registry could not be changed."""

    @property
    def mended(self) -> bool:
        return bool(self.proof and self.proof.holds and not self.refusal)


def proposed(registry: Registry, chosen: Sequence[Chosen]) -> list[Repair]:
    """One for each stale mutation and neutral. Nothing is run or written."""
    read = functools.cache(files.reader(registry.root))
    past = Commits(registry.root) if git_dir(registry.root) else None
    ignored = IgnoredFiles(registry.root)
    repairs = []
    for twin in chosen:
        for mutation in (*twin.mutations, *twin.neutrals):
            if stale := planning.planned(mutation, read)[0].stale:
                found = new_place(registry, twin.control, mutation, read, past)
                changes = found.changes(registry, twin.control, read) if found else ()
                shown = planning.shown_diff(changes, ignored.changed_by(changes))
                repairs.append(Repair(twin.control, mutation, stale.message, found, shown))
    return repairs


def mend(prover: Prover, repairs: Sequence[Repair], done: Callable[[Repair], None]) -> None:
    """Prove each proposal, with the `expect` that its mutation has, and write those that hold."""
    for control in {repair.control.id: repair.control for repair in repairs}.values():
        own = {repair.mutation.id: repair for repair in repairs if repair.control is control}
        moved = {}
        for id, repair in own.items():
            if repair.proposal is None:
                done(repair)
                continue
            prover = prover.with_files(repair.proposal.files(control))
            moved[id] = replace(repair.mutation, edits=repair.proposal.mutation(prover.registry, control).edits)
        proofs: list[Proof] = []
        groups = [[moved[m.id] for m in group if m.id in moved] for group in (control.mutations, control.neutrals)]
        if moved:
            prover.try_out(control, groups[0], proofs.append, groups[1])
        for proof in proofs:
            done(_written(prover.registry, replace(own[proof.result.id], proof=proof)))


def _written(registry: Registry, repair: Repair) -> Repair:
    assert repair.proposal
    try:
        if repair.mended:
            save.replace_edit(registry, repair.control, repair.proposal)
    except UsageError as error:
        return replace(repair, refusal=str(error))
    return repair
