"""Say how a control's commands are confined. The ways are the fence, the sandbox, `container` and `wrap`."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from twinhook.process.fence.rules import Attempts, Fetching
from twinhook.process.group import ProcessGroup
from twinhook.process.start import Start
from twinhook.process.system import STARTS_WARM
from twinhook.verdict.facts import Isolation


class Backend:
    """Starts commands as they are. Each subclass confines them in its own way."""

    isolation: Isolation | None = None
    """What evidence calls it, where it says more than the kind of tree does."""
    is_fenced = False
    is_container = False
    """Commands see a file system of their own, and are not trusted. So they get no warm server and no kept build."""
    traces = False
    """It notes every file that its commands open."""
    has_services = False
    """Even a control with no `setup` has to run `with_services`."""
    may_collide_unseen = True
    """Two runs can share a port or a lock, and `watching` would not show it."""
    build_cache: Path | None = None
    """The one folder outside the tree in which commands can keep their builds, if they see no other."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        """What commands get, before a control adds its own variables."""

    @property
    def starts_warm(self) -> bool:
        """A server may do a runner's slow start once for many of its runs."""
        return STARTS_WARM and not self.is_container

    def confine(self, start: Start, scratch: Path) -> Start:
        """Give the way to start a command under this backend. It may write its reports into `scratch`."""
        return start

    @contextlib.contextmanager
    def with_services(self, group: ProcessGroup, folder: Path) -> Iterator["Backend"]:
        """Give a backend whose commands can reach each other, as a control must reach what its `setup` started."""
        yield self

    @contextlib.contextmanager
    def watching(self, fetching: Fetching) -> Iterator[Attempts]:
        """Collect what the commands of one run try to reach."""
        yield Attempts()
