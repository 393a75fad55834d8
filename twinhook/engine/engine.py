"""The one way in for every command that runs a world."""

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from twinhook.engine.place import Place, outputs_of
from twinhook.engine.private_copy import Checkout, PrivateCopy
from twinhook.engine.selection import Chosen
from twinhook.engine.session import Session
from twinhook.engine.worker import Worker
from twinhook.mutations.changes import Blob
from twinhook.process.processors import usable_processors

if TYPE_CHECKING:
    from twinhook.engine.records import Records

P = TypeVar("P", bound=Place)


class Engine(Session):
    """A session that lends workers. Run worlds on one with a `Trial`, or whole twins with `TwinRuns`."""

    @functools.cached_property
    def records(self) -> "Records":
        from twinhook.engine.records import Records  # Late: only twins need the ledger.

        return self.held.enter_context(Records(self))

    @contextlib.contextmanager
    def private_copy(self, checkout: Checkout) -> Iterator[PrivateCopy]:
        """Lend a private copy that holds this content."""
        idle = self._idle_copies[checkout.snapshot is None]
        place = idle.pop() if idle else PrivateCopy(self, checkout)
        try:
            place.check_out(checkout)
            yield place
        finally:
            idle.append(place)

    @contextlib.contextmanager
    def worker(self, checkout: Checkout) -> Iterator[Worker[PrivateCopy]]:
        """Lend a worker in a private copy."""
        with self.private_copy(checkout) as place, self._worker_in(place, checkout.overlay) as worker:
            yield worker

    @contextlib.contextmanager
    def workers(self, checkout: Checkout, chosen: Sequence[Chosen], jobs: int | None) -> Iterator[list[Worker[Place]]]:
        """Lend as many workers as these twins can keep busy, up to `jobs`. 0 is one for each processor."""
        worlds = sum(len(twin.mutations) + len(twin.neutrals) for twin in chosen)
        count = min(1 if jobs is None else jobs or usable_processors(), worlds)
        checkout = replace(checkout, outputs=outputs_of([twin.control for twin in chosen], self.root))
        with contextlib.ExitStack() as lent:
            workers: list[Worker[Place]] = [lent.enter_context(self.worker(checkout)) for _ in range(min(count, 1))]
            # Workers that could only take turns would add green runs, and gain nothing.
            if workers and not all(workers[0].must_run_alone(twin.control) for twin in chosen):
                workers += [lent.enter_context(self.worker(checkout)) for _ in range(1, count)]
            yield workers

    @contextlib.contextmanager
    def worker_in_place(self, overlay: Mapping[str, Blob | None] | None = None) -> Iterator[Worker[Place]]:
        """Lend a worker in the user's own tree, which then stays locked until the engine is left."""
        with self._worker_in(self.lock_real_tree(), overlay or {}) as worker:
            yield worker

    def lock_real_tree(self) -> Place:
        """Lock the user's own tree until the engine is left, and give it."""
        return self._real_tree

    @functools.cached_property
    def _real_tree(self) -> Place:
        from twinhook.engine.real_tree import RealTree  # Late: few calls work in place.

        return RealTree(self)

    @contextlib.contextmanager
    def _worker_in(self, place: P, overlay: Mapping[str, Blob | None]) -> Iterator[Worker[P]]:
        with self.turns.job() as job, contextlib.closing(Worker(self, place, job, overlay)) as worker:
            yield worker

    @functools.cached_property
    def _idle_copies(self) -> dict[bool, list[PrivateCopy]]:
        """The copies that nobody uses now, by whether they hold the work tree or snapshots."""
        return {True: [], False: []}
