"""Step 1: the control untouched. Controls that run the same thing share it."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from twinhook.engine.pool import Pool
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.regexes import too_slow
from twinhook.registry.model import Control
from twinhook.verdict.attribution import is_green
from twinhook.verdict.facts import Observation, Sought


@dataclass
class _Shared:
    sought: dict[Sought, None] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    seen: tuple[Observation, ...] | None = None


class Baselines:
    def __init__(self, pool: Pool, controls: Sequence[Control], share: bool) -> None:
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
                    world = World("baseline", sought=tuple(shared.sought), touched=touched)
                    shared.seen = untouched(worker, control, world)
            return shared.seen

    def forget(self, control: Control) -> None:
        """Make the next twin run its own baseline. Call it when the control was red on the restored tree."""
        self._shared[control.id].seen = None


def untouched(worker: Worker, control: Control, world: World) -> tuple[Observation, ...]:
    """Make every attempt at a world with nothing applied, up to the first that is not green."""
    proof = (Sought(control.green_when, regex=True),) if control.green_when else ()
    attempts = []
    for _ in range(control.attempts):
        seen = worker.observe(control, replace(world, sought=world.sought + proof))
        if proof and proof[0] not in seen.found and seen.outcome == "pass":
            seen = replace(seen, outcome="empty", detail=f"it did not print its green-when, /{control.green_when}/")
            if proof[0] in seen.given_up:
                seen = replace(seen, outcome="timeout", detail=f"green-when: {too_slow(proof[0].text)}")
        attempts.append(seen)
        if not is_green(seen):
            break
    else:
        worker.note_green(control)
    return tuple(attempts)


def _what_runs(control: Control) -> Hashable:
    return control.id if control.pre_commit else control.bare  # A hook is given the files of its twin.
