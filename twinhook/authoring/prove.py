"""Run mutations that exist only in memory. Their verdicts are never recorded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from twinhook.authoring.proposal import Overlay, Proposal, RegistryEntry, overlaid
from twinhook.engine.engine import Engine
from twinhook.engine.place import outputs_of
from twinhook.engine.private_copy import Checkout, PrivateCopy
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.engine.selection import Chosen
from twinhook.engine.twin import TwinRuns
from twinhook.engine.worker import Worker
from twinhook.errors import Exit
from twinhook.languages.files import FileKinds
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


@contextmanager
def open_prover(registry: Registry, options: Options, progress: Progress) -> Iterator["Prover"]:
    with Engine(registry.root, progress, options.sandbox) as engine:
        yield Prover(engine, registry, options)


@dataclass(frozen=True)
class Prover:
    """Takes proposed mutations of one registry through the steps of a twin."""

    engine: Engine
    registry: Registry
    options: Options
    overlay: Overlay = field(default_factory=dict)
    """Files that the worlds hold in place of the user's, such as patches that are not written yet."""

    def with_files(self, more: Overlay) -> "Prover":
        return replace(self, overlay=self.overlay | more)

    def read(self, name: str) -> Blob | None:
        """Read a file of the user's tree, or the one that the overlay has in its place."""
        return overlaid(files.reader(self.registry.root), self.overlay)(name)

    def worker(self, control: Control) -> AbstractContextManager[Worker[PrivateCopy]]:
        """Lend a private copy of the work tree, ready for this control."""
        return self.engine.worker(
            Checkout(None, self.registry.share, outputs_of([control], self.registry.root), self.overlay)
        )

    def prove(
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

        prover = self.with_files({name: blob for each in proposals for name, blob in each.files(control).items()})
        while waiting:
            prover.try_out(control, [each.mutation(self.registry, control) for each in waiting.values()], on_proof)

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

        engine, options = self.engine, self.options
        with ExitStack() as lent:
            if options.is_in_place(control):
                workers = [lent.enter_context(engine.worker_in_place(self.overlay))]
            else:
                checkout = Checkout(share=self.registry.share, overlay=self.overlay)
                workers = lent.enter_context(engine.workers(checkout, batches, options.jobs))
            TwinRuns(engine, workers, batches, FileKinds(self.registry.fixes.tests), options.shortcuts).run(finish)
        for text in engine.attention:
            engine.notice_once(text)
