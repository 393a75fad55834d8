"""Keep the jobs of one call from getting in each other's way.

Each job has a tree of its own, but ports, the temp folder and allowed servers are there only once. What a control
declares, its worlds take turns with from the start. What the fence sees two jobs use, they take turns with from
then on.
"""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field

from twinhook.process.fence.rules import Attempts
from twinhook.registry.model import Control

_EVERYTHING = "\0everything"
"""What a control needs if nobody can see what it uses."""


@dataclass
class _Job:
    """What one job uses now, and what the others have used behind its back."""

    control: Control | None = None
    held: set[str] = field(default_factory=set)
    """The names that its present turn has to itself."""
    running: Attempts = field(default_factory=Attempts)
    touched: set[str] = field(default_factory=set)
    """What it has used or wanted in its present turn."""
    used_by_others: set[str] = field(default_factory=set)
    """Since its last untouched run began."""


class Turns:
    """Lets a job run only while no other has what it needs, and finds the collisions that nobody declared."""

    def __init__(self, notice: Callable[[str], None]) -> None:
        self._notice = notice
        self._changed = threading.Condition()
        self._jobs: dict[int, _Job] = {}
        self._contested: set[str] = set()
        self._learned: defaultdict[Control, set[str]] = defaultdict(set)

    @contextlib.contextmanager
    def job(self) -> Iterator[int]:
        """Give the lowest number, from 1, that no other job has."""
        with self._changed:
            number = min(set(range(1, len(self._jobs) + 2)) - self._jobs.keys())
            self._jobs[number] = _Job()
        try:
            yield number
        finally:
            with self._changed:
                del self._jobs[number]

    @contextlib.contextmanager
    def turn(self, number: int, control: Control, alone: bool) -> Iterator[bool]:
        """Wait until a control can have what it needs. Gives True if another job has used any of that meanwhile."""
        job = self._jobs[number]
        with self._changed:
            needs = {*control.exclusive, *self._learned[control.bare]}
            if alone:
                needs.add(_EVERYTHING)
            self._changed.wait_for(lambda: not _clash(needs, self._in_use_beside(job)))
            follows_another = _clash(needs, job.used_by_others)
            job.used_by_others -= {*needs, _EVERYTHING}
            job.control, job.held, job.touched = control, {*needs, f"\0job {number}"}, set()
        try:
            yield follows_another
        finally:
            with self._changed:
                self._tell_others(job, job.held)
                job.held = set()

    def start_afresh(self, number: int) -> None:
        """Forget what other jobs have used. Call it before an untouched run, which shows whether that did harm."""
        with self._changed:
            self._jobs[number].used_by_others.clear()

    @contextlib.contextmanager
    def running(self, number: int, attempts: Attempts) -> Iterator[None]:
        """Follow what one run of a turn uses."""
        job = self._jobs[number]
        job.running = attempts
        try:
            yield
        finally:
            with self._changed:
                job.touched |= attempts.used | attempts.wanted
                job.running = Attempts()
                self._learn(job)
                self._tell_others(job, attempts.used)

    def has_collided(self, number: int) -> bool:
        """Say whether this turn has shared something with another job. Its control then takes turns with that."""
        job = self._jobs[number]
        with self._changed:
            shared = job.touched & (job.used_by_others | self._in_use_beside(job))
            if job.control and shared and not self._learned[job.control.bare]:
                self._notice(
                    f"The worlds of {job.control.id} take turns, because two jobs both use {min(shared)}.\n"
                    "  To let them run side by side, give each its own, with {job} in the control's `env`."
                )
            self._contested |= shared
            self._learn(job)
        return bool(shared)

    def _learn(self, job: _Job) -> None:
        if job.control:
            self._learned[job.control.bare] |= job.touched & self._contested

    def _in_use_beside(self, job: _Job) -> set[str]:
        others = [other for other in self._jobs.values() if other is not job]
        return set[str]().union(*(other.held for other in others), *(other.running.used for other in others))

    def _tell_others(self, job: _Job, used: Set[str]) -> None:
        for other in self._jobs.values():
            if other is not job:
                other.used_by_others |= used
        self._changed.notify_all()


def _clash(needs: Set[str], used: Set[str]) -> bool:
    return _EVERYTHING in used or (bool(used) if _EVERYTHING in needs else not needs.isdisjoint(used))
