"""Run mutations that exist only in memory. Always in private copies, and never on the record."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from twinhook.authoring.proposal import Overlay, Proposal, RegistryEntry, overlaid
from twinhook.engine.pool import Pool
from twinhook.engine.progress import Progress
from twinhook.engine.records import Records
from twinhook.engine.run import Options, prove
from twinhook.engine.selection import Chosen
from twinhook.engine.session import Session
from twinhook.engine.worker import Worker, World, outputs_of
from twinhook.errors import Exit
from twinhook.mutations.changes import Blob
from twinhook.process.group import Spawn, spawn
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.reports import advice
from twinhook.verdict.facts import Observation
from twinhook.verdict.twin import EXITS, MutationResult, NeutralResult, TwinResult, judge
from twinhook.workspace import files
from twinhook.workspace.copies import Copy

_BATCH = 8
"""Mutations to one run on the restored tree. An interrupt loses at most one batch."""


@dataclass(frozen=True)
class Proof:
    """What became of one mutation or neutral."""

    twin: TwinResult
    """A twin of this world alone."""

    @classmethod
    def each(cls, twin: TwinResult) -> list["Proof"]:
        bare = replace(twin.facts, mutations=(), neutrals=())
        mutations = [replace(bare, mutations=(trial,)) for trial in twin.facts.mutations]
        neutrals = [replace(bare, neutrals=(trial,)) for trial in twin.facts.neutrals]
        return [cls(judge(facts)) for facts in (*mutations, *neutrals)]

    @property
    def result(self) -> MutationResult | NeutralResult:
        return (self.twin.mutations or self.twin.neutrals)[0]

    @property
    def trouble(self) -> advice.Advice | None:
        """With the control itself, so that its verdict on this world means nothing."""
        return advice.for_twin(self.twin)

    @property
    def holds(self) -> bool:
        return self.result.verdict in ("caught", "green") and not self.trouble

    @property
    def verdict(self) -> str:
        return self.twin.verdict if self.trouble else self.result.verdict

    @property
    def objection(self) -> advice.Advice | None:
        if isinstance(self.result, NeutralResult):
            return self.trouble or advice.for_neutral(self.twin, self.result)
        if (found := self.trouble or advice.for_mutation(self.twin, self.result)) is None:
            return None
        # Other commands cannot find a mutation that is not in the registry.
        return replace(found, actions=tuple(action for action in found.actions if "twinhook " not in action))

    @property
    def exit(self) -> Exit:
        return Exit.VERIFIED if self.holds else EXITS[self.twin.verdict]


Guess = Callable[[Proof], Sequence[RegistryEntry]]
"""The `expect`s that might credit an unattributed red, best first."""


class Prover(Session):
    """A session whose copies also hold the files of an overlay."""

    def __init__(self, registry: Registry, options: Options, progress: Progress) -> None:
        super().__init__(registry.root, progress, options.sandbox, registry.share)
        self.registry = registry
        self.overlay: Overlay = {}
        self._options = options
        self._copies: list[Copy] = []

    def read(self, name: str) -> Blob | None:
        """The user's tree, under the overlay."""
        return overlaid(files.reader(self.root), self.overlay)(name)

    def refresh(self, copy: Copy, outputs: Sequence[str] = ()) -> None:
        super().refresh(copy, outputs)
        for name, blob in self.overlay.items():
            path = copy.root / name
            copy.own(name)
            copy.tree.timestamps.remember(path)
            if blob:
                files.write(path, blob)
            else:
                files.delete(path)
            copy.tree.timestamps.renew(path)

    def settle(
        self, control: Control, proposals: Sequence[Proposal], guess: Guess, done: Callable[[Proposal, Proof], None]
    ) -> None:
        """Prove proposals. One that needs an `expect` gets the first guess that a further run bears out."""
        waiting = {proposal.id: proposal for proposal in proposals}
        first: dict[str, tuple[Proposal, Proof, list[RegistryEntry]]] = {}

        def heard(proof: Proof) -> None:
            tried = waiting.pop(proof.result.id)
            if tried.id not in first:
                unexplained = proof.verdict == "unattributed" and "expect" not in tried.entry
                first[tried.id] = tried, proof, list(guess(proof)) if unexplained else []
            plain, seen, guesses = first[tried.id]
            if proof.holds or proof.trouble:
                done(tried, proof)
            elif guesses:
                waiting[tried.id] = plain.having(expect=guesses.pop(0))
            else:
                done(plain, seen)

        for proposal in proposals:
            self.overlay |= proposal.files(control)
        while waiting:
            self.prove(control, [proposal.mutation(self.registry, control) for proposal in waiting.values()], heard)

    def prove(
        self,
        control: Control,
        mutations: Sequence[Mutation],
        heard: Callable[[Proof], None],
        neutrals: Sequence[Mutation] = (),
    ) -> None:
        control = replace(control, mutations=tuple(mutations), neutrals=tuple(neutrals))
        batches = [Chosen(control, control.mutations[at : at + _BATCH], ()) for at in range(0, len(mutations), _BATCH)]
        batches += [Chosen(control, (), control.neutrals)] if neutrals else []

        def finish(_batch: Chosen, twin: TwinResult) -> None:
            for proof in Proof.each(twin):
                heard(proof)

        with Records(self) as records:
            prove(self._pool(control), batches, finish, records, self._options.shortcuts)
        while self.attention:
            self.progress.notice(self.attention.pop(0))

    def _pool(self, control: Control) -> Pool:
        asked = self._options.jobs
        jobs = 1 if asked is None else (asked or os.cpu_count() or 1)
        count = min(jobs, len(control.mutations + control.neutrals))
        self._copies += [self.copy() for _ in range(count - len(self._copies))]
        for copy in self._copies[:count]:
            self.refresh(copy, outputs_of([control]))
        return Pool(self, [_Impatient(self, copy) for copy in self._copies[:count]])


class _Impatient(Worker):
    """Old defects are often endless loops. Giving up early only costs a proposal, never a twin its verdict."""

    def observe(self, control: Control, world: World, how: Spawn = spawn) -> Observation:
        if world.baseline and world.changes and control.timeout is None:
            control = replace(control, timeout=5 * world.baseline.seconds + 10)
        return super().observe(control, world, how)
