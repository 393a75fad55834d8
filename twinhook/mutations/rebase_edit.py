"""Carry changes that were made to earlier files over to the files as they are today. Pure."""

import contextlib
import functools
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from twinhook.mutations.changes import Blob, Changes, FileChange, Read, Stale
from twinhook.mutations.draft import Draft
from twinhook.mutations.edits import Create, Edit, Remove, Replace
from twinhook.mutations.plan import plan
from twinhook.mutations.relocate import relocate
from twinhook.mutations.retune import retuned
from twinhook.mutations.text import Text, decode, encode, split_lines

_SAME_FILE = 0.4
"""The share of its lines that a file keeps when it has only been moved."""

Merge = Callable[[bytes, bytes, bytes], bytes | None]
"""A three-way merge of a base and two versions of it. Gives None at a conflict."""


@dataclass(frozen=True)
class Moves:
    """What has become of the earlier files."""

    renamed: dict[str, str]
    changed: tuple[str, ...]
    """Today's names of the files that are new or different."""


def rebased(edits: Sequence[Edit], then: Read, now: Read, changed: Collection[str]) -> tuple[Edit, ...]:
    """Give edits that make in the files of `now` the defect that `edits` make in those of `then`.

    `changed` are all paths that differ between the two. Raises `Stale` unless each part has one clear place.
    The result is for running: it quotes whole files.
    """
    changes = plan(edits, then)
    moves = functools.partial(_moves, [change.path for change in changes], then, now, changed)
    return tuple(map(_as_edit, Rebaser(then, now, moves, loosely=True).carry(changes)))


def placed_loosely(before: str, after: str, today: str) -> str | None:
    """Make an edit again in lines that have new names or values, or that were reworded around it."""
    return relocate(*retuned(before, after, today), today) or relocate(before, after, today, loosely=True)


class Rebaser:
    """`loosely` also accepts lines that were retuned or reworded. `moves` is called only if a file has to be sought."""

    def __init__(
        self, then: Read, now: Read, moves: Callable[[], Moves], merge: Merge | None = None, loosely: bool = False
    ) -> None:
        self._then = then
        self._read = now
        self._find_moves = moves
        self._merge = merge
        self._loosely = loosely

    @functools.cached_property
    def _moves(self) -> Moves:
        return self._find_moves()

    def name(self, path: str) -> str:
        """Say what an earlier file is called today."""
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

    def _edited(self, change: FileChange, draft: Draft) -> tuple[str, Blob]:
        before, after, path = change.before, change.after, self.name(change.path)
        assert before and after
        old, new = decode(before.data), decode(after.data)
        if today := draft.get(path):
            mode = today.mode if before.mode == after.mode else today.mode & ~0o111 | after.mode & 0o111
            merged = self._merged(old, new, decode(today.data))
            if (text := relocate(old, new, decode(today.data)) if merged is None else merged) is not None:
                if self._loosely:  # What the edit adds may use a name that has changed in other lines.
                    text = relocate(*retuned(old, new, decode(today.data)), decode(today.data)) or text
                return path, Blob(encode(text), mode)
        found = list(self._elsewhere(change.path, old, new, draft))
        if len(found) == 1:
            return found[0]
        if today and self._loosely and (text := placed_loosely(old, new, decode(today.data))):
            return path, Blob(encode(text), today.mode)
        if today:
            raise Stale("no-match", f"{path}: those lines have been rewritten")
        raise Stale("missing-file", f"{path} is gone")

    def _merged(self, old: str, new: str, today: str) -> str | None:
        """Without line ends and BOM, which may differ between git's objects and the work tree."""
        if today == old:
            return new
        if self._merge is None:
            return None
        text = Text(today)
        merged = self._merge(encode(Text(old).plain), encode(text.plain), encode(Text(new).plain))
        return None if merged is None else text.splice([((0, len(text.plain)), decode(merged))])

    def _elsewhere(self, home: str, old: str, new: str, draft: Draft) -> Iterator[tuple[str, Blob]]:
        """Files of the same kind that have gained the code since."""
        for path in self._moves.changed:
            if path == self.name(home) or posixpath.splitext(path)[1] != posixpath.splitext(home)[1]:
                continue
            with contextlib.suppress(Stale):
                if (today := draft.get(path)) and (text := relocate(old, new, decode(today.data), elsewhere=True)):
                    former = next((was for was, now in self._moves.renamed.items() if now == path), path)
                    then = self._then(former)
                    if not (then and relocate(old, new, decode(then.data), elsewhere=True)):
                        yield path, Blob(encode(text), today.mode)


def _moves(paths: Sequence[str], then: Read, now: Read, changed: Collection[str]) -> Moves:
    """Take each of the `paths` that is gone to be the new file that is most like it."""
    present = {path: blob for path in sorted(changed) if (blob := _file(now, path))}
    added = {path: blob for path, blob in present.items() if not _file(then, path)}
    renamed = {}
    for path in paths:
        if added and (old := _file(then, path)) and not _file(now, path):
            likeness, best = max((_likeness(old, blob), name) for name, blob in added.items())
            if likeness >= _SAME_FILE:
                renamed[path] = best
    return Moves(renamed, tuple(present))


def _file(read: Read, path: str) -> Blob | None:
    with contextlib.suppress(Stale):  # It is a folder.
        return read(path)
    return None


def _likeness(one: Blob, other: Blob) -> float:
    old, new = ([line.strip() for line in split_lines(decode(blob.data))] for blob in (one, other))
    return SequenceMatcher(None, old, new).quick_ratio()


def _as_edit(change: FileChange) -> Edit:
    if change.after is None:
        return Remove(change.path)
    if change.before is None:
        return Create(change.path, decode(change.after.data))
    old, new = (Text(decode(blob.data)).plain for blob in (change.before, change.after))
    return Replace(change.path, new, old)
