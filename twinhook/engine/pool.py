"""Hand out workers to worlds, so that no two worlds share one."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from twinhook.engine.place import Place
from twinhook.engine.worker import Worker
from twinhook.errors import Interrupted
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Control

T = TypeVar("T")
R = TypeVar("R")
P = TypeVar("P", bound=Place)


class Abandoned(Exception):
    """Another thread has failed, and its error is the one to report."""


class Pool(Generic[P]):
    """Some workers, and the threads that keep them busy."""

    def __init__(self, workers: list[Worker[P]]) -> None:
        self.workers = workers
        self._busy: set[Worker[P]] = set()
        self._last: dict[Worker[P], Control | None] = {}
        self._freed = threading.Condition()
        self._failed = False

    @contextlib.contextmanager
    def lease(self, control: Control | None = None, only: Worker[P] | None = None) -> Iterator[Worker[P]]:
        choices = [only] if only else self.workers
        with self._freed:
            idle = self._freed.wait_for(lambda: [worker for worker in choices if worker not in self._busy])
            if self._failed:
                raise Abandoned
            # Prefer the worker that last ran this control, because its caches are warm.
            worker = max(idle, key=lambda each: self._last.get(each) is control)
            self._busy.add(worker)
            self._last[worker] = control
        try:
            yield worker
        finally:
            with self._freed:
                self._busy.remove(worker)
                self._freed.notify_all()

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Call `work` on each item, as many at a time as there are workers."""
        if len(self.workers) == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(len(self.workers)) as threads:
            futures = [threads.submit(work, item) for item in items]
            # With a time limit, because a signal's handler runs only when the main thread wakes.
            while (state := wait(futures, 0.2, FIRST_EXCEPTION)).not_done:
                if any(future.exception() for future in state.done):
                    self._failed = True
                    threads.shutdown(cancel_futures=True)
                    break
        errors = [error for future in futures if not future.cancelled() and (error := future.exception())]
        if errors:
            raise min(errors, key=_causes_first)
        return [future.result() for future in futures]


def _causes_first(error: BaseException) -> tuple[bool, bool]:
    """Sort a thread's own failure before the errors that only say that a thread was stopped."""
    return isinstance(error, Abandoned), isinstance(error, Interrupted | OutOfTime)
