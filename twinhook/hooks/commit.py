"""Judge the commit that a git hook is asked about."""

import contextlib
import functools
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

from twinhook.change import judge
from twinhook.change.change import Change, CommitInChange
from twinhook.change.findings import Finding
from twinhook.change.policy import for_hook
from twinhook.change.registries import read_registries
from twinhook.change.rules import added_tests, claimed_fix, new_scripts
from twinhook.engine.engine import Engine
from twinhook.git import staged, trees, worktree
from twinhook.git.message import Message
from twinhook.hooks import idle, idle_table
from twinhook.workspace.copies import Snapshot

_NOTHING_STAGED = "Nothing is staged, so nothing was judged. To judge a branch:  twinhook review"
_ONLY_FOR_NEW_WORK = (new_scripts, added_tests, claimed_fix)


def judge_commit(stage: str, message: Message | None, engine: Engine) -> Iterator[Finding]:
    """Apply those rules of a stage that the staged files wake. Only the commit-msg stage has a message."""
    change = _staged_change(engine, message)
    idle_table.save(engine.state, change.registries)
    if not change.paths and idle.is_run_by_hand():
        engine.progress.notice(_NOTHING_STAGED)
    added = functools.partial(staged.added, engine.root)
    rules = [
        rule
        for rule in idle_table.RULES[stage]
        if rule.trigger(change.registries).fires(change.paths, added, message, str(engine.state.folder))
        and _applies(rule, change)
    ]
    return judge.judge(change, rules, for_hook(change.registries.hook_budget), engine)


def _staged_change(engine: Engine, message: Message | None) -> Change:
    root, head = engine.root, worktree.head(engine.root)
    before, after = Snapshot(head or trees.empty(root), head), Snapshot(trees.of_index(root), head)
    amended = _amended_parent(root, head)
    commits = (CommitInChange(amended or before.tree, after, message),) if message else ()
    return Change(root, before, after, read_registries(engine, before, after), commits, amended)


def _applies(rule: judge.Rule, change: Change) -> bool:
    """What a merge, a revert or a `fixup!` brings is not new, and a first commit has no old code."""
    if rule not in _ONLY_FOR_NEW_WORK:
        return True
    if any((staged.git_folder(change.root) / name).exists() for name in ("MERGE_HEAD", "REVERT_HEAD")):
        return False
    if any(re.match(r"--fixup|--squash|(-\w*m|--message=)?(fixup|squash)! ", word) for word in _call_of_git()):
        return False
    return change.before.head is not None or rule is new_scripts


def _amended_parent(root: Path, head: str | None) -> str | None:
    if head and "--amend" in _call_of_git() and len(parents := staged.parents(root, head)) < 2:
        return parents[0] if parents else trees.empty(root)
    return None


@functools.cache
def _call_of_git() -> list[str]:
    """Read git's command line. It tells its hooks neither of `--amend` nor of `--fixup` in any other way."""
    with contextlib.suppress(psutil.Error):
        return next((up.cmdline() for up in psutil.Process().parents() if up.name() == "git"), [])
    return []
