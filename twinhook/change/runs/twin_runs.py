"""Run twins on one side of a change. Nothing is recorded: the change may never become a commit."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from twinhook.change.change import Change
from twinhook.engine.engine import Engine
from twinhook.engine.place import outputs_of
from twinhook.engine.selection import Chosen
from twinhook.engine.twin import TwinRuns
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control
from twinhook.verdict.twin import TwinResult
from twinhook.workspace.copies import Snapshot


class _Failed(Exception):
    """A twin was not verified, and the caller wants to hear of it first."""


def run_twins(
    change: Change, side: Snapshot, controls: Sequence[Control], engine: Engine, until_failure: bool = False
) -> dict[Control, TwinResult]:
    """Run as many as the time allows."""
    results: dict[Control, TwinResult] = {}
    as_run = {_under_new_fence(change, control): control for control in controls}

    def finish(twin: Chosen, result: TwinResult) -> None:
        results[as_run[twin.control]] = result
        if until_failure and not result.passes:
            raise _Failed

    checkout = change.checkout(side, outputs_of(controls, change.root))
    with contextlib.suppress(OutOfTime, _Failed), engine.worker(checkout) as worker:
        TwinRuns(engine, [worker], list(map(Chosen.whole, as_run)), change.kinds).run(finish)
    return results


def _under_new_fence(change: Change, control: Control) -> Control:
    """Give a control of the base the `allow` and `fence` of the change. What a user has taken back must stay closed."""
    now = change.registries.controls
    if any((each.id, each.bare) == (control.id, control.bare) for each in now):
        return control
    settings = next((each for each in now if each.id == control.id), change.registries.main)
    return replace(control, allow=settings.allow, fence=settings.fence)
