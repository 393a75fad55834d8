"""Judge all the work of a branch: `twinhook review`, a coding agent's stop, and pre-commit's `--from-ref`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook import locate
from twinhook.change.base import default_base, fork_point
from twinhook.change.change import Change, CommitInChange
from twinhook.change.findings import NewWaivers
from twinhook.change.judge import ON_BRANCH, judge
from twinhook.change.policy import REVIEW, Policy
from twinhook.change.registries import read_registries, registries_in
from twinhook.change.result import ReviewResult
from twinhook.engine.engine import Engine
from twinhook.engine.progress import Progress
from twinhook.errors import Exit, RegistryError, UsageError
from twinhook.git import staged, trees, worktree
from twinhook.git.history import History
from twinhook.git.message import Message
from twinhook.registry.model import Registry
from twinhook.workspace.copies import Snapshot
from twinhook.workspace.journal import require_no_mutation

_NO_BASE = "No base branch is known, so only uncommitted work is judged. To name one:  twinhook review main"


@dataclass(frozen=True)
class ReviewRequest:
    """What to review. Each field is an argument or an option of `twinhook review`."""

    folder: Path
    base: str | None = None
    tip: str | None = None
    """The last commit to judge. By default it is HEAD, with all uncommitted work."""
    title: str | None = None
    """Judge the branch as one commit with this subject."""
    allow_waivers: bool = True
    sandbox: bool = False
    registry: Registry | None = None
    """By default, all that the branch has."""


def review(request: ReviewRequest, progress: Progress | None = None) -> ReviewResult:
    root = staged.work_tree(request.folder)
    if worktree.head(root) is None:
        raise UsageError("There is no commit yet, so there is no base to compare with. Make the first commit.")
    if request.registry and request.registry.root != root:
        file = request.registry.root / request.registry.files[0]
        raise UsageError(f"{file} belongs to another project than {root}. Run the review there.")
    history = History(root)
    tip = history.commit(request.tip or "HEAD")
    named = request.base or default_base(history)
    base = fork_point(history, named, request.tip or "HEAD")
    with Engine(root, progress, request.sandbox) as engine:
        if not request.base and named == "HEAD":
            engine.progress.notice(_NO_BASE)
        before, after = Snapshot(base, base), Snapshot(tip if request.tip else whole_work_tree(engine), tip)
        messages = history.messages(tip, base)
        commits = commits_of(history, messages)
        if request.title is not None:  # A squash merge puts the title above the messages of the commits.
            text = "\n\n".join([request.title.strip(), *(message.text for message in messages.values())])
            commits = (CommitInChange(base, after, Message(text)),)
        registries = read_registries(engine, before, after, request.registry.files[0] if request.registry else None)
        result = judge_branch(Change(root, before, after, registries, commits), REVIEW, engine)
    if result.waivers and not request.allow_waivers:
        refusal = NewWaivers(result.waivers, rule="waiver", exit=Exit.REJECTED)
        return replace(result, findings=(*result.findings, refusal))
    return result


def judge_branch(change: Change, policy: Policy, engine: Engine) -> ReviewResult:
    findings = tuple(judge(change, ON_BRANCH, policy, engine))
    return ReviewResult(change.before.head or change.before.tree, findings, tuple(sorted(change.paths)))


def commits_of(history: History, messages: Mapping[str, Message]) -> tuple[CommitInChange, ...]:
    return tuple(CommitInChange(history.parent(id), Snapshot(id, id), message) for id, message in messages.items())


def whole_work_tree(engine: Engine) -> str:
    """Give the id of a tree with all uncommitted work, and with no other run's mutant."""
    require_no_mutation(engine.state)
    return trees.of_work_tree(engine.root)


def whole_registry(folder: Path) -> Registry:
    """Join the work tree's registries into one, for reports. If one cannot be read, the review has said so."""
    root = staged.work_tree(folder)
    present = (path for path in worktree.not_ignored(root) if os.path.lexists(root / path))
    try:
        registries = registries_in(root, locate.outermost(present))
    except RegistryError:
        registries = ()
    controls = tuple(control for registry in registries for control in registry.controls)
    return replace(registries[0], controls=controls) if registries else Registry(root, ())
