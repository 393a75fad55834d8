"""Run the commands that `init` has guessed for the packages of a monorepo, to see that they work."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from twinhook.engine.engine import Engine
from twinhook.engine.private_copy import Checkout
from twinhook.engine.trial import Trial
from twinhook.engine.world import World
from twinhook.registry.model import Control
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation

SECONDS = 60.0
"""For one control. Tests that are still running by then have at least started."""


def not_working(controls: Sequence[Control], engine: Engine) -> Iterator[tuple[Control, Observation]]:
    """Run each once, in a private copy and inside the fence, and list those that are not green."""
    with engine.worker(Checkout()) as worker:
        for control in controls:
            seen = Trial(worker, replace(control, timeout=SECONDS)).untouched(World("baseline"))
            if not is_green(seen) and seen.exit is not None:
                yield control, seen
