"""The Python API. The command line is a thin layer over it."""

import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from twinhook.engine import run as running
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.engine.selection import Chosen, Shard, choose, control_named
from twinhook.errors import Exit, Interrupted, RegistryError, TreeError, TwinhookError, UsageError
from twinhook.evidence.ledger import LedgerError
from twinhook.evidence.status import TwinStatus, status
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.verdict.audit import AuditResult
from twinhook.verdict.facts import Planned
from twinhook.verdict.fix import CandidateResult, FixResult
from twinhook.verdict.twin import MutationResult, RunResult, TwinResult
from twinhook.workspace.files import reader

if TYPE_CHECKING:
    from twinhook.authoring.mined_fix import MinedFix
    from twinhook.authoring.suggest.result import Suggested, SuggestResult
    from twinhook.change.result import ReviewResult
    from twinhook.commands.coverage import Coverage, Covered
else:
    _HOMES = {
        "Coverage": "commands.coverage",
        "Covered": "commands.coverage",
        "MinedFix": "authoring.mined_fix",
        "ReviewResult": "change.result",
        "SuggestResult": "authoring.suggest.result",
        "Suggested": "authoring.suggest.result",
    }

    def __getattr__(name: str) -> object:
        """Import the result of one command only when it is used, so that the others need not pay for it."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"twinhook.{_HOMES[name]}"), name)


__all__ = [
    "AuditResult",
    "CandidateResult",
    "Control",
    "Coverage",
    "Covered",
    "Exit",
    "FixResult",
    "Interrupted",
    "MinedFix",
    "Mutation",
    "MutationResult",
    "Options",
    "Planned",
    "Progress",
    "Registry",
    "RegistryError",
    "ReviewResult",
    "RunResult",
    "Shard",
    "SuggestResult",
    "Suggested",
    "TreeError",
    "TwinResult",
    "TwinStatus",
    "TwinhookError",
    "UsageError",
    "audit_project",
    "check",
    "coverage",
    "dry_run",
    "load",
    "mine",
    "review_branch",
    "run",
    "status",
    "suggest",
]


def load(path: str | os.PathLike[str] | None = None) -> Registry:
    """Read and check a registry; by default `twinhook.yaml`, found from the current folder upwards."""
    from twinhook.registry import load as loader  # Late: `check` often has no registry, and its parser is slow to load.

    return loader.load(None if path is None else Path(path))


def run(
    registry: Registry,
    names: Sequence[str] = (),
    *,
    tags: Sequence[str] = (),
    since: str | None = None,
    shard: Shard | None = None,
    options: Options | None = None,
    progress: Progress | None = None,
) -> RunResult:
    """Judge the twins that `names` (`CONTROL` or `CONTROL:MUTATION`), `tags` and `since` choose; by default all."""
    progress = progress or Progress()
    chosen = _chosen(registry, names, tags, since, shard, progress)
    return running.run(registry, chosen, options or Options(), progress) if chosen else RunResult(())


def dry_run(
    registry: Registry,
    names: Sequence[str] = (),
    *,
    tags: Sequence[str] = (),
    since: str | None = None,
    shard: Shard | None = None,
    progress: Progress | None = None,
) -> list[Planned]:
    """See whether every edit still applies. Runs no control and writes nothing."""
    return running.dry_run(registry, _chosen(registry, names, tags, since, shard, progress or Progress()))


def _chosen(
    registry: Registry,
    names: Sequence[str],
    tags: Sequence[str],
    since: str | None,
    shard: Shard | None,
    progress: Progress,
) -> list[Chosen]:
    chosen = choose(registry, names, tags, shard)
    if since is None:
        return chosen
    from twinhook.change.since import affected_since

    affected = affected_since(registry, since)
    kept = [twin for twin in chosen if twin.control.id in affected]
    if not kept:
        progress.notice(f"No twin is affected by the changes since {since}.")
    return kept


def check(
    revision: str | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    registry: Registry | None = None,
    worktree: bool = False,
    before: str | None = None,
    after: str | None = None,
    neutral: str | None = None,
    neutral_reason: str | None = None,
    tests: Sequence[str] = (),
    base_tests: Sequence[str] = (),
    raises: Sequence[str] = (),
    run: str | Sequence[str] | None = None,
    expect: str | None = None,
    attempts: int = 2,
    timeout: float | None = None,
    sandbox: bool = False,
    progress: Progress | None = None,
) -> FixResult:
    """Prove the test of a fix: by default the staged change. Each keyword is an option of `twinhook check`."""
    from twinhook.change import check as checking  # Late, as in `mine`: `run` need not pay for the import.

    request = checking.CheckRequest(
        folder=Path(folder).absolute(),
        revision=revision,
        before=before,
        after=after,
        neutral=neutral,
        neutral_reason=neutral_reason,
        tests=tuple(tests),
        base_tests=tuple(base_tests),
        raises=tuple(raises),
        run=run if run is None or isinstance(run, str) else tuple(run),
        attempts=attempts,
        timeout=timeout,
        sandbox=sandbox,
        expect=expect,
        worktree=worktree,
        registry=registry,
    )
    return checking.check(request, progress)


def review_branch(
    base: str | None = None,
    *,
    tip: str | None = None,
    folder: str | os.PathLike[str] = ".",
    registry: Registry | None = None,
    title: str | None = None,
    allow_waivers: bool = True,
    sandbox: bool = False,
    progress: Progress | None = None,
) -> "ReviewResult":
    """Judge all work since the branch left `base`, committed or not. With a `tip`, only the commits up to that one."""
    from twinhook.change import review

    request = review.ReviewRequest(Path(folder).absolute(), base, tip, title, allow_waivers, sandbox, registry)
    return review.review(request, progress)


def audit_project(
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    folder: str | os.PathLike[str] = ".",
    registry: Registry | None = None,
    budget: float | None = None,
    shard: Shard | None = None,
    options: Options | None = None,
    progress: Progress | None = None,
) -> AuditResult:
    """Judge each test, function and script of the project in `folder`, or only those under `paths`."""
    from twinhook.audit.audit import AuditRequest, audit, registry_or_empty

    if budget is not None and not budget > 0:
        raise UsageError(f"A budget of {budget:g} seconds leaves no time. Give one above 0.")
    registry = registry or registry_or_empty(None, Path(folder).resolve())
    request = AuditRequest(registry, [Path(folder, path) for path in paths], budget, shard, options or Options())
    return audit(request, progress or Progress())


def coverage(registry: Registry, *, progress: Progress | None = None) -> "Coverage":
    """Say which of the project's controls have a twin. Runs no control."""
    from twinhook.commands import coverage as covering

    try:
        last: dict[str, str] = {twin.control: twin.last.verdict for twin in status(registry) if twin.last}
    except LedgerError as error:  # Coverage does not rest on history, so a bad ledger must not block a commit.
        (progress or Progress()).notice(str(error))
        last = {}
    return covering.coverage(registry, reader(registry.root), last)


def mine(
    registry: Registry,
    control: str | None = None,
    *,
    limit: int = 20,
    since: str | None = None,
    write: bool = False,
    fresh: bool = False,
    options: Options | None = None,
    progress: Progress | None = None,
    on_result: "Callable[[MinedFix], None] | None" = None,
) -> "list[MinedFix]":
    """Put the defects of past fixes back, newest first, and see which a control catches; by default the tests."""
    from twinhook.authoring.mine import Mine, MineOptions, default_control
    from twinhook.authoring.prove import open_prover

    if limit < 1:
        raise UsageError(f"A limit of {limit} leaves nothing to mine. Give 1 or more.")
    chosen = default_control(registry) if control is None else control_named(registry, control)
    with open_prover(registry, _in_copies(chosen, options, "mine"), progress or Progress()) as prover:
        return Mine(prover, chosen, MineOptions(limit, since, write, fresh), on_result or (lambda _: None)).run()


def suggest(
    registry: Registry,
    control: str,
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    since: str | None = None,
    limit: int = 10,
    write: bool = False,
    options: Options | None = None,
    progress: Progress | None = None,
    on_result: "Callable[[Suggested], None] | None" = None,
) -> "SuggestResult":
    """Derive small defects for a control, in `paths` or wherever it looks, and see which it catches."""
    from twinhook.authoring.prove import open_prover
    from twinhook.authoring.suggest.suggest import Suggest, SuggestOptions
    from twinhook.authoring.target import target_named

    if not 1 <= limit <= 500:
        raise UsageError(f"A limit of {limit} suggestions cannot be met. Give one from 1 to 500.")
    target = target_named(registry, control)
    asked = SuggestOptions([Path(path) for path in paths], since, limit, write)
    with open_prover(target.registry, _in_copies(target.control, options, "suggest"), progress or Progress()) as prover:
        return Suggest(prover, target, asked, on_result or (lambda _: None)).run()


def _in_copies(control: Control, options: Options | None, command: str) -> Options:
    """Refuse to put defects that nobody has read into the user's own tree."""
    options = options or Options()
    if options.is_in_place(control):
        raise UsageError(
            f"`{control.id}` runs in place, and `{command}` tries its defects only in private copies. "
            "Declare a defect with `twinhook add`."
        )
    return options
