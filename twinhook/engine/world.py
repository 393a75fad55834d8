"""One state of the tree to run a control in, and the limits of that run."""

from dataclasses import dataclass

from twinhook.mutations.changes import Changes
from twinhook.process.memory import default_limit
from twinhook.registry.model import Control
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation, Sought

UNMEASURED_LIMIT = 3600.0
"""Seconds for a baseline, a setup or a teardown, when the control has no `timeout`."""
_TIMES_A_GREEN_RUN, _MARGIN = 10, 30.0
"""The margin is for a mutant that has to be built, after a baseline that found its build up to date."""


@dataclass(frozen=True)
class World:
    name: str
    changes: Changes = ()
    sought: tuple[Sought, ...] = ()
    """What to look for in the output."""
    baseline: Observation | None = None
    """A run of the same control with nothing applied. It sets the limits, and shows which accidents are usual."""
    touched: tuple[str, ...] = ()
    """The files that any edit of the twin touches."""
    part: Part | None = None

    def time_limit(self, control: Control) -> float:
        """Give the seconds after which a run counts as hanging. Every command goes by this rule."""
        if control.timeout:
            return control.timeout
        return _TIMES_A_GREEN_RUN * self.baseline.seconds + _MARGIN if self.baseline else UNMEASURED_LIMIT

    def memory_limit(self, control: Control) -> int:
        return control.memory or default_limit(self.baseline.peak_memory if self.baseline else None)
