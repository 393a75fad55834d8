"""Find the `expect` that would credit an unexplained red, by comparing it with reds that are surely accidents.

Where a mutation changes code, the control also runs on the original of that code: once with a harmless statement added,
once where it cannot be loaded, and once where it throws at the mutated place.
"""

from collections.abc import Callable
from dataclasses import replace

from twinhook.engine import planning
from twinhook.languages import language_of_script, sabotage
from twinhook.languages.files import is_code
from twinhook.languages.language import Language
from twinhook.mutations.changes import Blob, Changes, FileChange
from twinhook.output import log
from twinhook.tools import messages
from twinhook.verdict import learning
from twinhook.verdict.facts import Expect, Observation
from twinhook.verdict.learning import MARK, Printed

Observe = Callable[[str, Changes], Observation]
"""Runs the whole control on a world of this name."""


def learnable(seen: Observation, baseline: Observation, changes: Changes, observe: Observe) -> tuple[Expect, ...]:
    """List the expectations that tell a mutant's red from an accident, best first."""
    if seen.log is None:
        return ()
    own = [line for line in planning.new_lines(seen, baseline) if not messages.is_banner(line)]
    usual = Printed(baseline, log.read(baseline.log).splitlines())
    code = [file for change in changes if (file := _CodeFile.of(change))]
    return learning.proposals(Printed(seen, own), usual, _accidents(code, observe) if code else ())


def _accidents(code: list["_CodeFile"], observe: Observe) -> list[Printed]:
    # The harmless world comes first, because what the mutant left behind may spoil the next run.
    harmless = _printed(observe("harmless", tuple(file.harmless() for file in code)))
    unloadable = _printed(observe("unloadable", tuple(file.unloadable() for file in code)))
    accidents = [replace(unloadable, by_compiler=any(file.is_compiled for file in code))]
    if throwing := tuple(change for file in code if (change := file.throwing())):
        accidents.append(_printed(observe("throwing", throwing)))
    return learning.real_accidents(accidents, harmless)


def _printed(seen: Observation) -> Printed:
    return Printed(seen, messages.quoted_source_filter().said(log.read(seen.log)).splitlines())


class _CodeFile:
    """A mutated file that holds code. One that the mutation creates is empty in these worlds."""

    def __init__(self, change: FileChange, blob: Blob, language: Language | None) -> None:
        self._change = change
        self._mode = blob.mode
        self._language = language
        self._original = change.before.data if change.before else b""
        self._mutant = change.after.data if change.after else b""

    @classmethod
    def of(cls, change: FileChange) -> "_CodeFile | None":
        blob = change.before or change.after
        if blob is None or blob.is_link or b"\0" in blob.data:
            return None
        language = language_of_script(change.path, blob.data)
        holds_code = language or is_code(change.path) or blob.data.startswith(b"#!")
        return cls(change, blob, language) if holds_code else None

    @property
    def is_compiled(self) -> bool:
        """A language that twinhook does not know may be."""
        return self._language is None or self._language.interpreter is None

    def harmless(self) -> FileChange:
        return self.throwing(armed=False) or self._with(self._original + b"\n")

    def unloadable(self) -> FileChange:
        return self._with(sabotage.unloadable(self._original, MARK))

    def throwing(self, armed: bool = True) -> FileChange | None:
        if self._language is None:
            return None
        code = sabotage.throwing(self._language, self._change.path, self._original, self._mutant, MARK, armed)
        return None if code is None else self._with(code)

    def _with(self, code: bytes) -> FileChange:
        return FileChange(self._change.path, self._change.before, Blob(code, self._mode))
