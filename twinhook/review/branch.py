"""Judge all the work of a branch: `twinhook review`, a coding agent's stop, and pre-commit's `--from-ref`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook import locate
from twinhook.engine.engine import Engine
from twinhook.engine.progress import Progress
from twinhook.errors import Exit, RegistryError, UsageError
from twinhook.git import staged, trees, worktree
from twinhook.git.history import History
from twinhook.git.message import Message
from twinhook.registry.model import Registry
from twinhook.reports.text import count, printable
from twinhook.review import waivers
from twinhook.review.added_tests import AddedTestRules
from twinhook.review.base import default_base, fork_point
from twinhook.review.change import ReviewedChange, registries_in
from twinhook.review.claimed_fix import FixRule
from twinhook.review.later_tests import second_look
from twinhook.review.tested_change import TestedChange
from twinhook.review.twins import TwinRules
from twinhook.verdict.finding import Finding
from twinhook.verdict.review import ReviewResult
from twinhook.workspace.copies import Snapshot
from twinhook.workspace.journal import require_no_mutation

_NO_BASE = "No base branch is known, so only uncommitted work is judged. To name one:  twinhook review main"


@dataclass(frozen=True)
class ReviewRequest:
    folder: Path
    base: str | None = None
    tip: str | None = None
    """The last commit to judge. By default it is HEAD, with all uncommitted work."""
    title: str | None = None
    """Judge the branch as one commit with this subject."""
    allow_waivers: bool = True
    sandbox: bool = False
    registry: Path | None = None


def review(request: ReviewRequest, progress: Progress | None = None) -> ReviewResult:
    root = staged.work_tree(request.folder)
    history = History(root)
    if worktree.head(root) is None:
        raise UsageError("There is no commit yet, so there is no base to compare with. Make the first commit.")
    tip = history.commit(request.tip or "HEAD")
    named = request.base or default_base(history)
    base = fork_point(history, named, request.tip or "HEAD")
    with Engine(root, progress, request.sandbox) as engine:
        if not request.base and named == "HEAD":
            engine.progress.notice(_NO_BASE)
        last = Snapshot(tip if request.tip else whole_work_tree(engine), tip)
        change = between(engine, Snapshot(base, base), last, _registry_name(request, root))
        result = judge_branch(change, history.messages(tip, base), request.title)
    if result.waivers and not request.allow_waivers:
        text = f"rejected: --no-waivers refuses {count(len(result.waivers), 'new waiver')}"
        refusal = Finding("waiver", f"{text}\n  Do without, or have a person approve the change.", Exit.REJECTED)
        return replace(result, findings=(*result.findings, refusal))
    return result


def whole_registry(request: ReviewRequest) -> Registry:
    """Join the work tree's registries into one, for reports. If one cannot be read, the review has said so."""
    root = staged.work_tree(request.folder)
    named = _registry_name(request, root)
    present = (path for path in worktree.not_ignored(root) if os.path.lexists(root / path))
    try:
        registries = registries_in(root, [named] if named else locate.outermost(present))
    except RegistryError:
        registries = []
    controls = tuple(control for registry in registries for control in registry.controls)
    return replace(registries[0], controls=controls) if registries else Registry(root, ())


def whole_work_tree(engine: Engine) -> str:
    """Give the id of a tree with all uncommitted work, and with no other run's mutant."""
    require_no_mutation(engine.state)
    return trees.of_work_tree(engine.root)


def between(engine: Engine, base: Snapshot, last: Snapshot, registry: str | None = None) -> ReviewedChange:
    paths = {entry.path for each in trees.changed(engine.root, base.tree, last.tree) for entry in each.entries}
    return ReviewedChange(engine, base, last, paths, registry)


def judge_branch(change: ReviewedChange, commits: dict[str, Message], title: str | None = None) -> ReviewResult:
    """`commits` are the branch's own, oldest first and without merges."""
    assert change.base
    findings = list(change.load())
    result = ReviewResult(change.base.head or change.base.tree, changed=tuple(sorted(change.paths)))
    if not change.is_readable:
        return replace(result, findings=tuple(findings))
    twins = TwinRules(change)
    messages = [*commits.items(), *([(change.snapshot.head or "", Message(title))] if title else [])]
    waived = [waiver for commit, message in messages for waiver in waivers.of_trailers(commit, message)]
    waived += twins.waivers()

    change.start_clock()
    raises = tuple(name for _, message in messages for name in message.raises)
    tests = AddedTestRules(TestedChange(change, change.base.tree, change.snapshot, raises, attempts=1))
    if any(map(change.kinds.may_hold_tests, change.paths)):
        findings += tests.judge()
    fixes = list(_fix_rules(change, commits, title))
    for rule in fixes:
        findings += rule.judge(second_look)
    findings += twins.judge()
    findings += [Finding("tree", printable(text), Exit.ATTENTION) for text in change.engine.attention]
    return replace(
        result,
        findings=tuple(findings),
        waivers=tuple(waived),
        fixes=tuple(rule.claimed for rule in fixes if rule.claimed),
        added_tests=tests.result,
        twins=tuple(twins.results),
        weakened=tuple(twins.weakening.found),
    )


def _fix_rules(change: ReviewedChange, commits: dict[str, Message], title: str | None) -> Iterator[FixRule]:
    assert change.base
    if title is not None:
        squashed = _squashed(title, list(commits.values()))
        if squashed.claims_a_fix(change.fixes.message):
            yield FixRule(change, change.base.tree, change.snapshot, squashed)
        return
    history = History(change.root)
    for commit, message in commits.items():
        if message.claims_a_fix(change.fixes.message):
            yield FixRule(change, history.parent(commit), Snapshot(commit, commit), message)


def _squashed(title: str, messages: Sequence[Message]) -> Message:
    """Give the message that a squash merge would have: the title, above those of the commits."""
    return Message("\n\n".join([title.strip(), *(message.text for message in messages)]))


def _registry_name(request: ReviewRequest, root: Path) -> str | None:
    if request.registry is None:
        return None
    from twinhook.registry.load import load

    registry = load(request.registry)
    if registry.root != root:
        raise UsageError(f"{request.registry} belongs to another project than {root}. Run the review there.")
    return registry.files[0]
