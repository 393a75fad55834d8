"""Run step 1 once for all twins whose controls run the same thing."""

import threading
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass, field

from twinhook.engine.place import Place
from twinhook.engine.pool import Pool
from twinhook.engine.trial import Trial
from twinhook.engine.world import World
from twinhook.registry.model import Control
from twinhook.verdict.facts import Observation, Sought


@dataclass
class _Shared:
    """One baseline, with all the texts that its twins look for in it."""

    sought: dict[Sought, None] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    seen: tuple[Observation, ...] | None = None


class Baselines:
    """Runs each baseline when it is first asked for, and keeps it."""

    def __init__(
        self, pool: Pool[Place], controls: Sequence[Control], share: bool, watched: Container[Control]
    ) -> None:
        """The baselines of the `watched` controls note what they read."""
        self._watched = watched
        self._pool = pool
        groups: dict[Hashable, _Shared] = {}
        self._shared = {c.id: groups.setdefault(_what_runs(c) if share else c.id, _Shared()) for c in controls}
        for control in controls:
            expected = (sought for m in control.mutations if m.expect for sought in m.expect.sought)
            self._shared[control.id].sought |= dict.fromkeys(expected)

    def of(self, control: Control, touched: tuple[str, ...]) -> tuple[Observation, ...]:
        shared = self._shared[control.id]
        with shared.lock:
            if shared.seen is None:
                with self._pool.lease(control) as worker:
                    world = World(
                        "baseline", sought=tuple(shared.sought), touched=touched, notes_reads=control in self._watched
                    )
                    shared.seen = Trial(worker, control).untouched_attempts(world)
            return shared.seen

    def forget(self, control: Control) -> None:
        """Make the next twin run its own baseline. Call it when the control was red on the restored tree."""
        self._shared[control.id].seen = None


def _what_runs(control: Control) -> Hashable:
    return control.id if control.pre_commit else control.bare  # A hook is given the files of its twin.
