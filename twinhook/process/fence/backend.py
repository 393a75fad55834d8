"""Start commands inside a fence."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from twinhook.process.backend import Backend
from twinhook.process.fence.fence import Fence
from twinhook.process.fence.rules import Attempts, Fetching
from twinhook.process.group import ProcessGroup
from twinhook.process.start import Start


class Fenced(Backend):
    """Puts a fence around another backend. A fence with no rules refuses nothing, and only watches."""

    def __init__(self, inner: Backend, fence: Fence) -> None:
        super().__init__(inner.env)
        self.isolation = inner.isolation
        self.traces = fence.traces
        self.is_container = inner.is_container
        self.is_fenced = fence.rules is not None
        self.may_collide_unseen = inner.may_collide_unseen and not self.is_fenced
        self.build_cache = inner.build_cache
        self._inner = inner
        self._fence = fence

    def confine(self, start: Start, scratch: Path) -> Start:
        return replace(self._inner.confine(start, scratch), fence=self._fence)

    @contextlib.contextmanager
    def with_services(self, group: ProcessGroup, folder: Path) -> Iterator[Backend]:
        with self._inner.with_services(group, folder) as inner:
            yield Fenced(inner, self._fence)

    @contextlib.contextmanager
    def watching(self, fetching: Fetching) -> Iterator[Attempts]:
        with self._fence.watching(fetching) as attempts:
            yield attempts
