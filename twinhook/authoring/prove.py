"""Run mutations that exist only in memory. Their verdicts are never recorded."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from twinhook.authoring.proposal import Proposal, RegistryEntry, overlaid
from twinhook.engine.engine import Engine
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.engine.selection import Chosen
from twinhook.errors import Exit
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.reports import advice
from twinhook.verdict.twin import EXITS, MutationResult, NeutralResult, TwinResult, judge
from twinhook.workspace import files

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
        mutations = [replace(bare, mutations=(mutant,)) for mutant in twin.facts.mutations]
        neutrals = [replace(bare, neutrals=(mutant,)) for mutant in twin.facts.neutrals]
        return [cls(judge(facts)) for facts in (*mutations, *neutrals)]

    @property
    def result(self) -> MutationResult | NeutralResult:
        return (self.twin.mutations or self.twin.neutrals)[0]

    @property
    def trouble(self) -> advice.Advice | None:
        """What is wrong with the control itself, so that its verdict on this world means nothing."""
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
        return self.trouble or advice.for_mutation(self.twin, self.result, registered=False)

    @property
    def exit(self) -> Exit:
        return Exit.VERIFIED if self.holds else EXITS[self.twin.verdict]


Guess = Callable[[Proof], Sequence[RegistryEntry]]
"""The `expect`s that might credit an unattributed red, best first."""


class Prover(Engine):
    """An engine for the proposals of one registry."""

    def __init__(self, registry: Registry, options: Options, progress: Progress) -> None:
        super().__init__(registry.root, progress, options.sandbox, registry.share)
        self.registry = registry
        self._options = options

    def read(self, name: str) -> Blob | None:
        """Read a file of the user's tree, or the one that the overlay has in its place."""
        return overlaid(files.reader(self.root), self.overlay)(name)

    def settle(
        self, control: Control, proposals: Sequence[Proposal], guess: Guess, done: Callable[[Proposal, Proof], None]
    ) -> None:
        """Prove proposals. One that needs an `expect` gets the first guess that a further run bears out."""
        waiting = {proposal.id: proposal for proposal in proposals}
        first: dict[str, tuple[Proposal, Proof, list[RegistryEntry]]] = {}

        def on_proof(proof: Proof) -> None:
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
            self.try_out(
                control, [proposal.mutation(self.registry, control) for proposal in waiting.values()], on_proof
            )

    def try_out(
        self,
        control: Control,
        mutations: Sequence[Mutation],
        on_proof: Callable[[Proof], None],
        neutrals: Sequence[Mutation] = (),
    ) -> None:
        control = replace(control, mutations=tuple(mutations), neutrals=tuple(neutrals))
        batches = [Chosen(control, control.mutations[at : at + _BATCH], ()) for at in range(0, len(mutations), _BATCH)]
        batches += [Chosen(control, (), control.neutrals)] if neutrals else []

        def finish(_batch: Chosen, twin: TwinResult) -> None:
            for proof in Proof.each(twin):
                on_proof(proof)

        in_place = self._options.is_in_place(control)
        with nullcontext([self.in_place()]) if in_place else self.workers(batches, self._options.jobs) as workers:
            self.prove(workers, batches, self.registry.fixes, finish, self._options.shortcuts)
        while self.attention:
            self.progress.notice(self.attention.pop(0))
