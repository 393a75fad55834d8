"""Run twins on one side of a change. Nothing is recorded: the change may never become a commit."""

import contextlib
from collections.abc import Sequence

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

    def finish(twin: Chosen, result: TwinResult) -> None:
        results[twin.control] = result

    if side and controls:
        with contextlib.suppress(OutOfTime), change.engine.worker(side, outputs_of(controls, change.root)) as worker:
            change.engine.prove([worker], list(map(Chosen.whole, controls)), change.fixes, finish)
    return results
