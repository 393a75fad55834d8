"""`twinhook check`: was a fix's test seen to fail on the old code?"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.engine.progress import Progress
from twinhook.engine.session import Session, share_at
from twinhook.errors import UsageError
from twinhook.fixes import ids
from twinhook.fixes.change import FixChange
from twinhook.fixes.files import Kinds
from twinhook.fixes.prove import FixProver
from twinhook.git import staged, trees, worktree
from twinhook.registry import locate
from twinhook.registry.model import Command, Fixes
from twinhook.verdict.fix import FixFacts, FixPolicy, FixResult, Worlds
from twinhook.workspace.copies import Snapshot

MOST_ATTEMPTS = 100


@dataclass(frozen=True)
class CheckRequest:
    """With neither `revision` nor `before` and `after`, the staged change."""

    folder: Path
    """Any folder of the repository. Named tests and `run` are taken from there."""
    revision: str | None = None
    """`REV` or `A..B`."""
    before: str | None = None
    after: str | None = None
    neutral: str | None = None
    neutral_reason: str | None = None
    tests: tuple[str, ...] = ()
    base_tests: tuple[str, ...] = ()
    raises: tuple[str, ...] = ()
    run: Command | None = None
    attempts: int = 2
    timeout: float | None = None
    sandbox: bool = False
    fixes: Fixes | None = None
    """By default those of the nearest registry, if there is one."""


def check(request: CheckRequest, progress: Progress | None = None) -> FixResult:
    root = staged.work_tree(request.folder)
    folder = request.folder.resolve().relative_to(root).as_posix()
    fixes = request.fixes or _settings(request.folder)
    worlds, head = _worlds(request, root)
    change = FixChange(root, worlds.before, worlds.after, Kinds.of(fixes))
    policy = FixPolicy(
        attempts=request.attempts,
        timeout=request.timeout,
        raises=tuple(dict.fromkeys((*fixes.raises, *request.raises))),
        tests=tuple(ids.from_root(text, folder, change) for text in request.tests),
        base_tests=tuple(ids.from_root(text, folder, change) for text in request.base_tests),
        test_globs=fixes.tests,
    )
    fixes = replace(fixes, run=request.run, cwd=folder) if request.run else fixes
    return _prove(
        change, worlds, policy, head, fixes, Session(root, progress, request.sandbox, share_at(request.folder))
    )


def rerun(
    facts: FixFacts, root: Path, run: Command | None = None, progress: Progress | None = None, sandbox: bool = False
) -> FixResult:
    """The same worlds under the same policy. The command is `run`, the registry's or detected: never one of `facts`."""
    from twinhook.git.history import History

    fixes, root, worlds = _settings(root), staged.work_tree(root), facts.worlds
    history = History(root)
    for id in filter(None, (worlds.before, worlds.after, worlds.neutral)):
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", id):
            raise UsageError(f"{id!r} is not the id of a commit or a tree, so its world cannot be run again.")
        history.tree(id)
    head = next((id for id in (worlds.after, worlds.before) if history.tree(id) != id), None)
    change = FixChange(root, worlds.before, worlds.after, Kinds.of(Fixes(tests=facts.policy.test_globs)))
    fixes = replace(fixes, run=run or fixes.run)
    return _prove(change, worlds, facts.policy, head, fixes, Session(root, progress, sandbox, share_at(root)))


def _prove(
    change: FixChange, worlds: Worlds, policy: FixPolicy, head: str | None, fixes: Fixes, session: Session
) -> FixResult:
    if not 1 <= policy.attempts <= MOST_ATTEMPTS:
        raise UsageError(f"{policy.attempts} attempts were asked for. Ask for 1 to {MOST_ATTEMPTS}.")
    if policy.timeout is not None and not 0 < policy.timeout < float("inf"):
        raise UsageError(f"A timeout of {policy.timeout} cannot be kept. Give a number of seconds above 0.")
    with session:
        proof = FixProver(change, worlds, policy)
        return proof.run(session, session.copy(Snapshot(change.fixed, head)), head, fixes)


def _settings(folder: Path) -> Fixes:
    if path := locate.find(folder):
        from twinhook.registry.load import load

        return load(path).fixes
    return Fixes()


def _worlds(request: CheckRequest, root: Path) -> tuple[Worlds, str | None]:
    """With the commit that HEAD is to name in the copy."""
    if (request.before is None) != (request.after is None):
        raise UsageError("--before and --after go together. Give both, or one revision in their place.")
    if request.before is not None and request.revision is not None:
        raise UsageError("Give a revision, or --before and --after, but not both.")
    if (request.neutral is None) != (not request.neutral_reason):
        raise UsageError("--neutral and --neutral-reason go together: say why that revision is harmless.")
    if request.revision is None and request.before is None and request.neutral is None:
        return _staged(root)
    from twinhook.git.history import History

    history = History(root)
    if request.revision is not None:
        worlds = Worlds(*history.span(request.revision))
    elif request.before is not None and request.after is not None:
        worlds = Worlds(history.commit(request.before), history.commit(request.after))
    else:
        raise UsageError("--neutral is a commit after the fix, so the fix must be one too. Name its revision.")
    if worlds.before == worlds.after:
        raise UsageError(f"Before and after are both {worlds.after[:10]}. Name the older commit first.")
    neutral = None if request.neutral is None else history.commit(request.neutral)
    return replace(worlds, neutral=neutral, neutral_reason=request.neutral_reason), worlds.after


def _staged(root: Path) -> tuple[Worlds, str | None]:
    tree, head = trees.of_index(root), worktree.head(root)
    if not staged.paths(root):
        raise UsageError("Nothing is staged. `git add` the fix and its test, or name a commit: twinhook check HEAD")
    return Worlds(head or trees.empty(root), tree), head
