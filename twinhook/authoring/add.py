"""`add`: one defect, proved and then written."""

from twinhook.authoring.learn import guesses
from twinhook.authoring.proposal import Proposal
from twinhook.authoring.prove import Guess, Proof, Prover
from twinhook.errors import UsageError
from twinhook.registry.model import Control


def require_free(control: Control, id: str) -> None:
    """Before the proof, which may take minutes."""
    if not id.strip() or ":" in id or not id.isprintable():
        raise UsageError(f"{id!r} cannot be an id. Use one line of text with no `:`, such as lock-removed.")
    if any(mutation.id == id for mutation in (*control.mutations, *control.neutrals)):
        raise UsageError(f"{control.id} already has `{id}`. Choose another id.")


def tried(prover: Prover, control: Control, proposal: Proposal, guess: Guess = guesses) -> tuple[Proposal, Proof]:
    """The proposal comes back with the `expect` that it turned out to need."""
    results: list[tuple[Proposal, Proof]] = []
    prover.prove(control, [proposal], guess, lambda *result: results.append(result))
    return results[0]
