"""One state of the tree to run a control in, the limits of that run, and the way to run it."""

import math
from dataclasses import dataclass, replace

from twinhook.mutations.changes import Changes
from twinhook.process.group import Spawn, spawn
from twinhook.process.memory import default_limit
from twinhook.registry.model import Control
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation, Sought

UNMEASURED_LIMIT = 3600.0
"""Seconds for a baseline, a setup or a teardown, when the control has no `timeout`."""
_TIMES_A_GREEN_RUN, _MARGIN = 10, 30.0
"""The margin is for a mutant that has to be built, after a baseline that found its build up to date."""


@dataclass(frozen=True)
class OtherCode:
    """A git tree that a private copy holds for one run, such as the code before a fix."""

    tree: str
    paths: tuple[str, ...]
    """The files in which it differs."""


@dataclass(frozen=True)
class World:
    """The tree with nothing applied, with some edits, or with other code in it."""

    name: str
    changes: Changes = ()
    sought: tuple[Sought, ...] = ()
    """What to look for in the output."""
    other_code: OtherCode | None = None
    touched: tuple[str, ...] = ()
    """The files that any edit of the twin touches. A pre-commit hook is given these."""
    baseline: Observation | None = None
    """A run of the same control with nothing applied. It sets the limits, and shows which accidents are usual."""
    most_seconds: float = math.inf
    """A limit of its own, below the control's."""
    notes_reads: bool = False
    """Note every file that the run opens. That is slow, and needs a cold start."""

    def untouched(self, name: str) -> "World":
        return replace(self, name=name, changes=(), other_code=None, most_seconds=math.inf)

    def time_limit(self, control: Control) -> float:
        """Give the seconds after which a run counts as hanging. Every command goes by this rule."""
        if control.timeout:
            return min(control.timeout, self.most_seconds)
        usual = _TIMES_A_GREEN_RUN * self.baseline.seconds + _MARGIN if self.baseline else UNMEASURED_LIMIT
        return min(usual, self.most_seconds)

    def memory_limit(self, control: Control) -> int:
        return control.memory or default_limit(self.baseline.peak_memory if self.baseline else None)


@dataclass(frozen=True)
class Strategy:
    """How to run a world: which part of the control, and whether a warm server starts it."""

    part: Part | None = None
    spawn: Spawn = spawn

    @property
    def checks(self) -> Part:
        """The checks that it asks for. Stopping at a failure does not make them others."""
        return replace(self.part, stop_at=None) if self.part else Part()


WHOLE = Strategy()
"""The whole control, started as the user wrote it."""
