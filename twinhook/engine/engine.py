"""The one way in for every command that runs a world."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

from twinhook.engine.pool import Pool
from twinhook.engine.records import Records
from twinhook.engine.selection import Chosen
from twinhook.engine.session import Session
from twinhook.engine.worker import Worker, outputs_of
from twinhook.languages.files import FileKinds
from twinhook.process.processors import usable_processors
from twinhook.registry.model import Fixes
from twinhook.verdict.twin import TwinResult
from twinhook.workspace.copies import Snapshot


class Engine(Session):
    """Enter it, ask it for workers, and then run worlds on them one by one, or whole twins with `prove`."""

    @functools.cached_property
    def records(self) -> Records:
        return self.held.enter_context(Records(self))

    @functools.cached_property
    def _idle(self) -> dict[bool, list[Worker]]:
        """The workers that nobody uses now: those of snapshots, and those of the work tree."""
        return {True: [], False: []}

    @functools.cached_property
    def _busy_jobs(self) -> set[int]:
        return set()

    def in_place(self) -> Worker:
        """Lock the user's own tree until the engine is left, and give a worker there."""
        return self._in_place

    @functools.cached_property
    def _in_place(self) -> Worker:
        return Worker(self)

    @contextlib.contextmanager
    def worker(self, snapshot: Snapshot | None = None, outputs: Sequence[str] = ()) -> Iterator[Worker]:
        """Lend a worker in a private copy of a snapshot, or of the work tree."""
        idle = self._idle[snapshot is not None]
        job = min(set(range(1, len(self._busy_jobs) + 2)) - self._busy_jobs)
        worker = idle.pop() if idle else Worker(self, self.copy(snapshot))
        worker.job = job
        self._busy_jobs.add(job)
        try:
            worker.show(snapshot, outputs=outputs)
            yield worker
        finally:
            self._busy_jobs.remove(job)
            idle.append(worker)

    @contextlib.contextmanager
    def workers(
        self, chosen: Sequence[Chosen], jobs: int | None, snapshot: Snapshot | None = None
    ) -> Iterator[list[Worker]]:
        """Lend as many workers as these twins can keep busy, up to `jobs`. 0 is one for each processor."""
        worlds = sum(len(twin.mutations) + len(twin.neutrals) for twin in chosen)
        count = min(1 if jobs is None else jobs or usable_processors(), worlds)
        outputs = outputs_of([twin.control for twin in chosen], self.root)
        with contextlib.ExitStack() as lent:
            yield [lent.enter_context(self.worker(snapshot, outputs)) for _ in range(count)]

    def prove(
        self,
        workers: list[Worker],
        chosen: Sequence[Chosen],
        fixes: Fixes,
        finish: Callable[[Chosen, TwinResult], None],
        shortcuts: bool = True,
        keep_proofs: bool = False,
    ) -> None:
        """Run twins, and hand each result to `finish` as soon as it is known. `fixes` says which files are tests."""
        from twinhook.engine.proving import prove_all  # Late: `check` runs worlds, but no twins.

        prove_all(Pool(self, workers), chosen, FileKinds(fixes.tests), self.records, finish, shortcuts, keep_proofs)
