"""`twinhook audit`: judge the tests, the functions and the scripts of a project as it stands."""

import contextlib
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from twinhook import locate
from twinhook.audit import controls
from twinhook.audit.records import AuditRecords
from twinhook.audit.suite_audit import SuiteAudit
from twinhook.audit.work_tree import WorkTree
from twinhook.authoring.prove import Prover
from twinhook.change.registries import Registries
from twinhook.engine.engine import Engine
from twinhook.engine.fingerprint import file_versions
from twinhook.engine.place import outputs_of
from twinhook.engine.pool import Pool
from twinhook.engine.private_copy import Checkout, PrivateCopy
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.engine.selection import Shard
from twinhook.engine.worker import Worker
from twinhook.errors import TreeError, UsageError
from twinhook.paths import relative
from twinhook.process.processors import usable_processors
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Registry
from twinhook.verdict.audit import AuditResult

T = TypeVar("T")

_EDITED = "Your files have changed since the audit began. Run it again: it goes on where it stopped."


@dataclass(frozen=True)
class AuditRequest:
    """What to audit. Each field is an argument or an option of `twinhook audit`."""

    registry: Registry
    """For a project that has none, an empty one."""
    paths: Sequence[Path]
    budget: float | None
    shard: Shard | None
    options: Options


def registry_or_empty(path: Path | None, folder: Path) -> Registry:
    """Load the registry at `path`, or the one that `folder` belongs to. With neither, make an empty one."""
    from twinhook.registry.load import load  # Late: its parser is slow to load, and many projects have none.

    found = path or locate.find(folder)
    return load(found) if found else Registry(locate.project_root(folder / locate.NAME), ())


def audit(request: AuditRequest, progress: Progress) -> AuditResult:
    registry, options = request.registry, request.options
    if options.in_place:
        raise UsageError("An audit tries its defects only in private copies. Leave out `in_place`.")
    is_asked = _chooser(request.paths, registry.root)
    scripts = _share(controls.without_twin(registry), request.shard) if not request.paths else []
    judged = {control: controls.not_tried(control, "There was no time for it.") for control in scripts}
    with Engine(registry.root, progress, options.sandbox) as engine, contextlib.ExitStack() as lent:
        copies = _Copies(engine, registry, lent)
        project = WorkTree(copies.first.root, copies.versions, Registries.unchanged(registry))
        _require_something(project, request, is_asked)
        records = AuditRecords(engine.state, project, engine.env, options.sandbox)
        files = _share(project.test_files, request.shard)
        tests = SuiteAudit(project, records, files, is_asked, options.shortcuts)
        jobs = 1 if options.jobs is None else options.jobs or usable_processors()
        pool, is_late = copies.pool(min(jobs, len(files))), False
        try:
            with engine.stop.time_limit(request.budget or math.inf):
                tests.run(pool, copies.refresh)
                lent.close()
                for control in scripts:
                    judged[control] = controls.audit_control(Prover(engine, registry, options), control, records)
        except OutOfTime:
            is_late = True
    result, is_shard = tests.result, request.shard is not None and request.shard.count > 1
    return replace(
        result, controls=tuple(judged.values()), is_cut_short=result.is_cut_short or is_late, is_shard=is_shard
    )


class _Copies:
    """Private copies that all hold the work tree as it was when the audit began."""

    def __init__(self, engine: Engine, registry: Registry, lent: contextlib.ExitStack) -> None:
        self._engine = engine
        self._lent = lent
        self._checkout = Checkout(None, registry.share, outputs_of(registry.controls, registry.root))
        self.first = lent.enter_context(engine.worker(self._checkout))
        self.versions = self._versions_in(self.first)

    def pool(self, count: int) -> Pool[PrivateCopy]:
        others = [self._lent.enter_context(self._engine.worker(self._checkout)) for _ in range(1, count)]
        for worker in others:
            self._require_same(worker)
        return Pool([self.first, *others])

    def refresh(self, worker: Worker[PrivateCopy]) -> None:
        worker.warm_server.close()
        worker.place.check_out(self._checkout)
        self._require_same(worker)

    def _require_same(self, worker: Worker[PrivateCopy]) -> None:
        if self._versions_in(worker) != self.versions:
            raise TreeError(_EDITED)

    def _versions_in(self, worker: Worker[PrivateCopy]) -> dict[str, str]:
        ledger = relative(self._engine.state.ledger, self._engine.root)
        return file_versions(worker.root, worker.root / ledger)


def _chooser(paths: Sequence[Path], root: Path) -> Callable[[str], bool]:
    """Give a test for whether a file of the project lies under one of the user's paths."""
    places = []
    for path in paths:
        real = Path(os.path.realpath(path))
        if not (real.exists() and real.is_relative_to(root)):
            raise UsageError(f"{path} is not a file or a folder of the project at {root}. Check the spelling.")
        places.append(real.relative_to(root))
    return lambda name: not places or any(map(Path(name).is_relative_to, places))


def _require_something(project: WorkTree, request: AuditRequest, is_asked: Callable[[str], bool]) -> None:
    """A green audit of nothing would look like one of a sound project."""
    if request.paths and not any(map(is_asked, [*project.test_files, *project.source])):
        named = ", ".join(map(str, request.paths))
        raise UsageError(f"{named} holds no test, and no source in a language that has tests. Name another place.")
    if not (project.test_files or request.registry.controls):
        raise UsageError(
            "No test was found, and no registry names a script. Go to the project's folder, or run `twinhook init`."
        )


def _share(items: Sequence[T], shard: Shard | None) -> Sequence[T]:
    return items[shard.index - 1 :: shard.count] if shard else items
