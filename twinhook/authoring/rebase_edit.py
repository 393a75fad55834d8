"""Carry changes that were made to an earlier commit over to the tree as it is today."""

import contextlib
import functools
import posixpath
from collections.abc import Iterator

from twinhook.authoring.relocate import relocate
from twinhook.git.commits import Commits, Moves
from twinhook.mutations.changes import Blob, Change, Changes, Read, Stale
from twinhook.mutations.draft import Draft
from twinhook.mutations.text import Text, decode, encode


class Rebaser:
    """`loosely` also accepts a line that was reworded around the edit."""

    def __init__(self, past: Commits, commit: str, read: Read, loosely: bool = False) -> None:
        self._past = past
        self._commit = commit
        self._read = read
        self._loosely = loosely

    @functools.cached_property
    def _moves(self) -> Moves:
        return self._past.moves(self._commit)

    def name(self, path: str) -> str:
        """What a file of that commit is called today."""
        return path if self._read(path) else self._moves.renamed.get(path, path)

    def carry(self, changes: Changes) -> Changes:
        """Raises `Stale` unless every one of them has a place."""
        draft = Draft(self._read)
        for change in changes:
            if change.before is None:
                assert change.after
                draft.add(change.path, change.after)
            elif change.after is None:
                draft.put(draft.existing(self.name(change.path), follow=False)[0], None)
            else:
                draft.put(*self._edited(change, draft))
        if not (carried := draft.changes()):
            raise Stale("no-change", "the code already reads as this change would leave it")
        return carried

    def _edited(self, change: Change, draft: Draft) -> tuple[str, Blob]:
        before, after, path = change.before, change.after, self.name(change.path)
        assert before and after
        old, new = decode(before.data), decode(after.data)
        if today := draft.get(path):
            mode = today.mode if before.mode == after.mode else today.mode & ~0o111 | after.mode & 0o111
            merged = self._merged(old, new, decode(today.data))
            if (text := relocate(old, new, decode(today.data)) if merged is None else merged) is not None:
                return path, Blob(encode(text), mode)
        found = list(self._elsewhere(change.path, old, new, draft))
        if len(found) == 1:
            return found[0]
        if today and self._loosely and (text := relocate(old, new, decode(today.data), loosely=True)):
            return path, Blob(encode(text), today.mode)
        if today:
            raise Stale("no-match", f"{path}: those lines have been rewritten")
        raise Stale("missing-file", f"{path} is gone")

    def _merged(self, old: str, new: str, today: str) -> str | None:
        """Without line ends and BOM, which may differ between git's objects and the work tree."""
        if today == old:
            return new
        text = Text(today)
        merged = self._past.merged(encode(Text(old).plain), encode(text.plain), encode(Text(new).plain))
        return None if merged is None else text.splice([((0, len(text.plain)), decode(merged))])

    def _elsewhere(self, home: str, old: str, new: str, draft: Draft) -> Iterator[tuple[str, Blob]]:
        """Files of the same kind that have gained the code since."""
        for path in self._moves.changed:
            if path == self.name(home) or posixpath.splitext(path)[1] != posixpath.splitext(home)[1]:
                continue
            with contextlib.suppress(Stale):
                if (today := draft.get(path)) and (text := relocate(old, new, decode(today.data), elsewhere=True)):
                    former = next((was for was, now in self._moves.renamed.items() if now == path), path)
                    then = self._past.read(self._commit, former)
                    if not (then and relocate(old, new, decode(then.data), elsewhere=True)):
                        yield path, Blob(encode(text), today.mode)
