"""`twinhook check`: find the worlds of a fix, and see whether its test fails on the old code."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook import locate
from twinhook.change.candidates import named_tests
from twinhook.change.change import Change
from twinhook.change.policy import REVIEW
from twinhook.change.registries import Registries
from twinhook.change.runs.old_code import OldCodeRuns
from twinhook.engine.engine import Engine
from twinhook.engine.progress import Progress
from twinhook.errors import UsageError
from twinhook.git import staged, trees, worktree
from twinhook.git.message import Message, stored_message
from twinhook.languages.shell.calls import Command
from twinhook.registry.model import Registry
from twinhook.verdict.fix import FixFacts, FixPolicy, FixResult, Worlds
from twinhook.workspace.copies import Snapshot
from twinhook.workspace.journal import require_no_mutation
from twinhook.workspace.state import State

MOST_ATTEMPTS = 100


@dataclass(frozen=True)
class CheckRequest:
    """What to check. With no revision and no `worktree`, it is the staged change."""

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
    expect: str | None = None
    """`run` is a script, and must print this on the old code alone."""
    worktree: bool = False
    """Check all uncommitted work, staged or not."""
    registry: Registry | None = None
    """By default the nearest one, if there is one."""


def check(request: CheckRequest, progress: Progress | None = None) -> FixResult:
    root = staged.work_tree(request.folder)
    folder = request.folder.resolve().relative_to(root).as_posix()
    registry = request.registry or _nearest_registry(request.folder)
    fixes = registry.fixes
    worlds, head = _worlds(request, root)
    if request.run:
        registry = replace(registry, fixes=replace(fixes, run=request.run, cwd=folder))
    change = _change(root, worlds, head, registry)
    message = _message(request, root, worlds)
    policy = FixPolicy(
        attempts=request.attempts,
        timeout=request.timeout,
        raises=tuple(dict.fromkeys((*fixes.raises, *request.raises, *message.raises))),
        tests=tuple(named_tests.from_root(text, folder, change) for text in request.tests),
        base_tests=tuple(named_tests.from_root(text, folder, change) for text in request.base_tests),
        test_globs=fixes.tests,
        expect=message.expect if request.expect is None else request.expect,
    )
    result = _prove(change, worlds, policy, Engine(root, progress, request.sandbox))
    return replace(result, waiver=message.waiver)


def rerun(
    facts: FixFacts, folder: Path, run: Command | None = None, progress: Progress | None = None, sandbox: bool = False
) -> FixResult:
    """Run the same worlds under the same policy. The command is `run` or the project's, never one of `facts`."""
    from twinhook.git.history import History

    registry, root, worlds = _nearest_registry(folder), staged.work_tree(folder), facts.worlds
    history = History(root)
    for id in filter(None, (worlds.before, worlds.after, worlds.neutral)):
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", id):
            raise UsageError(f"{id!r} is not the id of a commit or a tree, so its world cannot be run again.")
        history.tree(id)
    head = next((id for id in (worlds.after, worlds.before) if history.tree(id) != id), None)
    fixes = replace(registry.fixes, run=run or registry.fixes.run, tests=facts.policy.test_globs)
    change = _change(root, worlds, head, replace(registry, fixes=fixes))
    return _prove(change, worlds, facts.policy, Engine(root, progress, sandbox))


def _change(root: Path, worlds: Worlds, head: str | None, registry: Registry) -> Change:
    return Change(root, Snapshot(worlds.before, None), Snapshot(worlds.after, head), Registries.unchanged(registry))


def _prove(change: Change, worlds: Worlds, policy: FixPolicy, engine: Engine) -> FixResult:
    if not 1 <= policy.attempts <= MOST_ATTEMPTS:
        raise UsageError(f"{policy.attempts} attempts were asked for. Ask for 1 to {MOST_ATTEMPTS}.")
    if policy.timeout is not None and not 0 < policy.timeout < float("inf"):
        raise UsageError(f"A timeout of {policy.timeout} cannot be kept. Give a number of seconds above 0.")
    if policy.expect is not None and not policy.expect.strip():
        raise UsageError("--expect is empty, and any output holds that. Give the text that the old code causes.")
    with engine:
        return OldCodeRuns(change, policy, REVIEW, worlds).run(engine)


def _nearest_registry(folder: Path) -> Registry:
    """Load the project's registry. A project that has none gets an empty one."""
    if path := locate.find(folder):
        from twinhook.registry.load import load

        return load(path)
    return Registry(staged.work_tree(folder), ())


def _message(request: CheckRequest, root: Path, worlds: Worlds) -> Message:
    """Read the message of the one commit that is checked. Any other change has none."""
    is_one_commit = request.revision is not None and ".." not in request.revision
    return Message(stored_message(root, worlds.after) if is_one_commit else "")


def _worlds(request: CheckRequest, root: Path) -> tuple[Worlds, str | None]:
    """Find the trees to compare, and the commit that HEAD is to name in the copy."""
    if (request.before is None) != (request.after is None):
        raise UsageError("--before and --after go together. Give both, or one revision in their place.")
    if request.before is not None and request.revision is not None:
        raise UsageError("Give a revision, or --before and --after, but not both.")
    if (request.neutral is None) != (not request.neutral_reason):
        raise UsageError("--neutral and --neutral-reason go together: say why that revision is harmless.")
    if request.revision is None and request.before is None and request.neutral is None:
        return _uncommitted(root, request.worktree)
    if request.worktree:
        raise UsageError("--worktree checks the work that is not committed. Leave it out to check a revision.")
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


def _uncommitted(root: Path, with_unstaged: bool) -> tuple[Worlds, str | None]:
    head = worktree.head(root)
    before = head or trees.empty(root)
    if with_unstaged:
        require_no_mutation(State.of(root))
    tree = trees.of_work_tree(root) if with_unstaged else trees.of_index(root)
    if trees.changed(root, before, tree):
        return Worlds(before, tree), head
    if with_unstaged:
        raise UsageError("There is no uncommitted work to check. Name a commit, such as HEAD.")
    raise UsageError(
        "Nothing is staged. `git add` the fix and its test, use --worktree, or name a commit, such as HEAD."
    )
