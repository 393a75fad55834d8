"""The Python API. The command line is a thin layer over it."""

import os
from collections.abc import Sequence
from pathlib import Path

from twinhook.engine import run as engine
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.engine.selection import Shard, choose
from twinhook.engine.status import TwinStatus, status
from twinhook.errors import Exit, Interrupted, RegistryError, TreeError, TwinhookError, UsageError
from twinhook.registry import load as loader
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.verdict.facts import Planned
from twinhook.verdict.twin import MutationResult, RunResult, TwinResult

__all__ = [
    "Control",
    "Exit",
    "Interrupted",
    "Mutation",
    "MutationResult",
    "Options",
    "Planned",
    "Progress",
    "Registry",
    "RegistryError",
    "RunResult",
    "Shard",
    "TreeError",
    "TwinResult",
    "TwinStatus",
    "TwinhookError",
    "UsageError",
    "dry_run",
    "load",
    "run",
    "status",
]


def load(path: str | os.PathLike[str] | None = None) -> Registry:
    """Read and check a registry; by default `twinhook.yaml`, found from the current folder upwards."""
    return loader.load(None if path is None else Path(path))


def run(
    registry: Registry,
    names: Sequence[str] = (),
    *,
    tags: Sequence[str] = (),
    shard: Shard | None = None,
    options: Options | None = None,
    progress: Progress | None = None,
) -> RunResult:
    """Judge the twins that `names` (`CONTROL` or `CONTROL:MUTATION`) and `tags` choose; by default all."""
    return engine.run(registry, choose(registry, names, tags, shard), options or Options(), progress or Progress())


def dry_run(
    registry: Registry, names: Sequence[str] = (), *, tags: Sequence[str] = (), shard: Shard | None = None
) -> list[Planned]:
    """See whether every edit still applies. Runs no control and writes nothing."""
    return engine.dry_run(registry, choose(registry, names, tags, shard))
