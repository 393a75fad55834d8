"""Prove a mutation again with its own entry in the registry, because a script may read that file too.

A search for a forbidden word would find it there and be red for good. A search for a required one would stay green.
"""

from dataclasses import replace

from twinhook.authoring.proposal import Overlay, Proposal
from twinhook.authoring.prove import Proof, Prover
from twinhook.authoring.target import Target
from twinhook.commands.resolve import resolve
from twinhook.reports.advice import Advice
from twinhook.tools.project import ProjectFiles

_PIECES = 3


class Rehearsal:
    """Writes an entry into a private copy's registry, and proves its mutation there."""

    def __init__(self, prover: Prover, target: Target) -> None:
        self._prover = prover
        self._target = target

    def harmless_spelling(self, proposal: Proposal) -> Proposal | Advice:
        """Give a spelling that the control still catches once it is written, or else say why there is none."""
        resolved = resolve(self._target.control, ProjectFiles(self._prover.engine.root))
        if resolved.runners or (resolved.tool and not resolved.tool.wraps):
            return proposal  # Tests and linters do not search the registry, and may be slow.
        for spelling in filter(None, (proposal, _in_pieces(proposal))):
            if self._holds(spelling):
                return spelling
        file = self._target.control.position.file
        action = f"Make the control pass over {file} and twins/, and ask again."
        return Advice(f"the control reads {file}, and this entry would change what it finds", actions=(action,))

    def _holds(self, proposal: Proposal) -> bool:
        prover, control = self._prover, self._target.control
        with prover.worker(control) as worker:
            self._target.write(proposal, worker.root)
            written: Overlay = {name: worker.read(name) for name in (control.position.file, *proposal.files(control))}
        proofs: list[Proof] = []
        prover.with_files(written).try_out(control, [proposal.mutation(prover.registry, control)], proofs.append)
        return proofs[0].holds


def _in_pieces(proposal: Proposal) -> Proposal | None:
    """Spell a text for the end of a file as several edits, cut in its longest word."""
    edit = proposal.entry.get("replace", {})
    if "matching" not in edit or not edit["new"].split():
        return None
    text = edit["new"]
    longest = max(text.split(), key=len)
    start = text.index(longest)
    cuts = sorted({start + len(longest) * number // _PIECES for number in range(1, _PIECES)} - {0})
    pieces = [text[at:end] for at, end in zip([0, *cuts], [*cuts, None], strict=True)]
    entry = {"edits": [{"replace": edit | {"new": piece}} for piece in pieces]}
    return replace(proposal, entry=entry).having(why=proposal.entry.get("why"), expect=proposal.entry.get("expect"))
