"""Run twins on one side of a change. Nothing is recorded: the change may never become a commit."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from twinhook.engine.selection import Chosen
from twinhook.engine.worker import outputs_of
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control
from twinhook.review.change import ReviewedChange
from twinhook.verdict.twin import TwinResult
from twinhook.workspace.copies import Snapshot


def run_twins(change: ReviewedChange, side: Snapshot | None, controls: Sequence[Control]) -> dict[Control, TwinResult]:
    """Run as many as the time allows."""
    results: dict[Control, TwinResult] = {}

    as_run = {_under_new_fence(change, control): control for control in controls}

    def finish(twin: Chosen, result: TwinResult) -> None:
        results[as_run[twin.control]] = result

    if side and controls:
        with contextlib.suppress(OutOfTime), change.engine.worker(side, outputs_of(controls, change.root)) as worker:
            change.engine.prove([worker], list(map(Chosen.whole, as_run)), change.fixes, finish)
    return results


def _under_new_fence(change: ReviewedChange, control: Control) -> Control:
    """Give a control of the base the `allow` and `fence` of the change. What a user has taken back must stay closed."""
    now = [each for registry in change.registries for each in registry.controls]
    if any((each.id, each.bare) == (control.id, control.bare) for each in now):
        return control
    settings = next((each for each in now if each.id == control.id), change.registry)
    return replace(control, allow=settings.allow, fence=settings.fence)
