"""Judge the commit that a git hook is asked about."""

import contextlib
import functools
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import psutil

from twinhook.change import judge
from twinhook.change.change import Change, CommitInChange, paths_of
from twinhook.change.findings import Finding, HeldBlock
from twinhook.change.policy import for_hook
from twinhook.change.registries import read_registries
from twinhook.change.rules import claimed_fix, new_scripts, tests_and_code
from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.git import staged, trees, worktree
from twinhook.git.message import Message
from twinhook.hooks import idle, idle_table
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.copies import Snapshot

_NOTHING_STAGED = "Nothing is staged, so nothing was judged. To judge a branch:  twinhook review"
_WAIVED_BY_TRAILER = ("added-tests", "weakened-tests", "gaps")


def judge_commit(stage: str, message: Message | None, engine: Engine) -> Iterator[Finding]:
    """Apply those rules of a stage that the staged files wake. Only the commit-msg stage has a message."""
    change = _staged_change(engine, message or _given_message())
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
    yield from _held_block(change, message, engine)
    yield from judge.judge(change, rules, for_hook(change.registries.hook_budget), engine)


def leave_to_message(findings: Sequence[Finding], engine: Engine) -> bool:
    """Hand a block to the commit-msg stage, if a trailer could lift it and only that stage will see the message."""
    from twinhook.hooks.install import runner_of  # Late: few commits are blocked.

    can_be_waived = all(each.rule in _WAIVED_BY_TRAILER for each in findings if each.blocks)
    if not (can_be_waived and _call_of_git() and _given_message() is None):
        return False
    if idle.is_off("commit-msg") or not runner_of(engine.root, "commit-msg"):
        return False
    files.write(engine.state.folder / idle_table.HELD_BLOCK, Blob(trees.of_index(engine.root).encode()))
    return True


def _held_block(change: Change, message: Message | None, engine: Engine) -> Iterator[Finding]:
    """Take up what `leave_to_message` has left. A note of another tree is of a commit that was given up."""
    note = engine.state.folder / idle_table.HELD_BLOCK
    is_held = note.exists() and note.read_text("utf-8") == change.after.tree and not idle.is_off("pre-commit")
    note.unlink(missing_ok=True)
    if is_held and message and not message.waiver:
        yield HeldBlock(rule="added-tests", exit=Exit.REJECTED)


def _staged_change(engine: Engine, message: Message | None) -> Change:
    root, head = engine.root, worktree.head(engine.root)
    before, after = Snapshot(head or trees.empty(root), head), Snapshot(trees.of_index(root), head)
    since = _amended_parent(root, head) or _before_own_edits(root, head, after.tree)
    commits = (CommitInChange(since or before.tree, after, message),) if message else ()
    return Change(root, before, after, read_registries(engine, before, after), commits, since)


def _applies(rule: judge.Rule, change: Change) -> bool:
    """What a merge or a revert brings is not new, a `fixup!` is no fix, and a first commit has no old code."""
    is_merge, is_revert = ((staged.git_folder(change.root) / name).exists() for name in ("MERGE_HEAD", "REVERT_HEAD"))
    is_fixup = any(re.match(r"--fixup|--squash|(-\w*m|--message=)?(fixup|squash)! ", word) for word in _call_of_git())
    is_first = change.before.head is None
    excused: dict[object, bool] = {
        new_scripts: is_merge or is_revert,
        tests_and_code: is_revert or is_first,
        claimed_fix: is_merge or is_revert or is_fixup or is_first,
    }
    return not excused.get(rule, False)


def _before_own_edits(root: Path, head: str | None, merged: str) -> str | None:
    """In a merge, give its tree without the edits of the files that neither side had changed."""
    note = staged.git_folder(root) / "MERGE_HEAD"
    if not (head and note.exists()):
        return None
    of_sides = {
        path for other in note.read_text("utf-8").split() for path in paths_of(trees.changed(root, head, other))
    }
    own = [each for each in trees.changed(root, head, merged) if of_sides.isdisjoint(paths_of([each]))]
    return trees.edited(root, merged, [each.new for each in own if each.new], [each.old for each in own if each.old])


def _given_message() -> Message | None:
    """Read the message from git's command line. Before the commit-msg stage it is nowhere else."""
    call = _call_of_git()
    options = (
        (re.fullmatch(r"(?s)(?:-[aqsnv]*m|--message=?)(.*)", word), after) for word, after in pairwise([*call, ""])
    )
    paragraphs = [(found[1] or after).strip() for found, after in options if found]
    is_final = paragraphs and not any(word in ("-e", "--edit") or word.startswith("--trailer") for word in call)
    return Message("\n\n".join(paragraphs)) if is_final else None


def _amended_parent(root: Path, head: str | None) -> str | None:
    if head and "--amend" in _call_of_git() and len(parents := staged.parents(root, head)) < 2:
        return parents[0] if parents else trees.empty(root)
    return None


@functools.cache
def _call_of_git() -> list[str]:
    """Read git's command line. It tells its hooks neither of `--amend` nor of `--fixup` in any other way."""
    with contextlib.suppress(psutil.Error):
        calls = (up.cmdline() for up in psutil.Process().parents())
        return next((call for call in calls if call and Path(call[0]).stem == "git"), [])
    return []
