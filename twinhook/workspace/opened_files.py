"""Note which files of a private copy a control opens."""

import contextlib
import posixpath
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path


@contextlib.contextmanager
def opened_files(root: Path, names: Sequence[str]) -> Iterator[set[str] | None]:
    """Give a set, which at the end holds the `names` that were opened meanwhile. None if the system cannot tell."""
    if sys.platform != "linux":
        yield None
        return
    from inotify_simple import INotify, flags  # type: ignore[import-untyped]

    with contextlib.ExitStack() as held:
        try:
            watcher = held.enter_context(INotify())
            folders = {posixpath.dirname(name) for name in names}
            watched = {watcher.add_watch(root / folder, flags.OPEN): folder for folder in folders}
        except OSError:  # The user may have no watchers left.
            watched = None
        opened: set[str] = set()
        yield None if watched is None else opened
        if watched is not None:
            # The system keeps the first 16,384 events, and those are sample enough.
            events = (event for event in watcher.read(timeout=0) if event.wd in watched)
            opened.update({posixpath.join(watched[event.wd], event.name) for event in events}.intersection(names))
