"""The commit that a hook is asked about."""

import contextlib
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import psutil

from twinhook import locate
from twinhook.engine.engine import Engine
from twinhook.git import staged, trees, worktree
from twinhook.git.message import Message
from twinhook.hooks import idle, registry_cache
from twinhook.mutations.changes import Blob
from twinhook.review.change import LoadedRegistry, ReviewedChange, registries_in
from twinhook.verdict.finding import Finding
from twinhook.workspace import files
from twinhook.workspace.copies import Snapshot


class StagedCommit(ReviewedChange):
    in_hook = True

    def __init__(self, engine: Engine) -> None:
        root = engine.root
        self.rows = staged.rows(root)
        self.tree = trees.of_index(root)
        self.head = head = worktree.head(root)
        base = Snapshot(head, head) if head else None
        super().__init__(engine, base, Snapshot(self.tree, head), set(staged.paths(root)))

    def load(self) -> Iterator[Finding]:
        yield from super().load()
        # As with the rest of the policy, a shorter budget counts from the next commit on.
        self.time_allowed = max(each.hook_budget for each in (self.registry, *self.base_registries[:1]))

    def _load(self) -> list[LoadedRegistry]:
        state = self.engine.state
        if (loaded := registry_cache.recall(state, self.rows)) is not None:
            return loaded
        names = locate.outermost(row.partition("\t")[2] for row in self.rows)
        if not names:
            return registry_cache.save(state, [], self.rows)
        with self.engine.worker(self.snapshot) as worker:
            return registry_cache.save(state, registries_in(worker.root, names), self.rows)

    def leave_open(self) -> None:
        """Tell the commit-msg stage that this commit stands or falls by its subject."""
        files.write(self.engine.state.folder / idle.LEFT_OPEN, Blob(self.tree.encode()))

    def take_left_open(self) -> bool:
        note = self.engine.state.folder / idle.LEFT_OPEN
        is_this_commit = note.exists() and note.read_text() == self.tree
        note.unlink(missing_ok=True)
        return is_this_commit

    @property
    def may_be_a_fix(self) -> bool:
        """It is not a merge, a revert or a `fixup!`."""
        if any((staged.git_folder(self.root) / name).exists() for name in ("MERGE_HEAD", "REVERT_HEAD")):
            return False
        return not any(re.match(r"--fixup|--squash|(-\w*m|--message=)?(fixup|squash)! ", word) for word in self._call)

    @property
    def given_message(self) -> Message | None:
        """The message, if git's command line holds it. Before the commit-msg stage nothing else does."""
        if {"-e", "--edit"} & set(self._call):
            return None
        paragraphs = []
        for word, following in pairwise([*self._call, ""]):
            if found := re.fullmatch(r"(?:-[aqsnv]*m|--message=?)(.*)", word, re.DOTALL):
                paragraphs.append((found[1] or following).strip())
        return Message("\n\n".join(paragraphs)) if paragraphs else None

    @cached_property
    def parent(self) -> str:
        """What it is compared with. An amended commit is judged whole, against the parent of HEAD."""
        if self.head and "--amend" in self._call and len(parents := staged.parents(self.root, self.head)) < 2:
            return parents[0] if parents else trees.empty(self.root)
        return self.head or trees.empty(self.root)

    @cached_property
    def _call(self) -> list[str]:
        """git's command line. It tells its hooks neither of `--amend` nor of `--fixup` in any other way."""
        with contextlib.suppress(psutil.Error):
            return next((up.cmdline() for up in psutil.Process().parents() if up.name() == "git"), [])
        return []
