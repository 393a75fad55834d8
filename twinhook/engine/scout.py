"""Try changes on a control once each, to find those that are worth a proof. Nothing here is a verdict."""

from collections.abc import Sequence

from twinhook.engine.place import Place
from twinhook.engine.trial import Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.mutations.changes import Changes
from twinhook.registry.model import Control
from twinhook.verdict.facts import Observation, TwinFacts
from twinhook.verdict.twin import judge
from twinhook.workspace.opened_files import opened_files


class Scout:
    """A trial that only explores, after a baseline which shows what the control reads."""

    def __init__(self, worker: Worker[Place], control: Control, names: Sequence[str]) -> None:
        """Run the baseline in the worker's private copy, and note which of the files `names` it opens."""
        self.worker = worker
        self.control = control
        self.resolved = worker.resolved(control)
        self.trial = Trial(worker, control)
        with opened_files(worker.root, names) as opened:
            attempts = self.trial.untouched_attempts(World("baseline"))
        self.opened = opened
        """None where the system cannot tell."""
        self.baseline = attempts[0]
        self.twin = judge(TwinFacts(control.id, attempts, ()))
        """A twin of the baseline alone, which says whether the control is dead."""
        self.runs = 0

    def explore(self, changes: Changes) -> Observation:
        self.runs += 1
        return self.trial.explore(World(f"try-{self.runs}", changes, touched=tuple(change.path for change in changes)))
