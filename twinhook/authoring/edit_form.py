"""Say a set of changes as the most readable edit that makes exactly them."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from twinhook.authoring.proposal import Proposal, RegistryEntry, free_patch_name, relative
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.errors import UsageError
from twinhook.mutations import diff
from twinhook.mutations.changes import Changes, FileChange, Read, Stale
from twinhook.mutations.text import Text, decode, encode, shared_ends, split_lines
from twinhook.registry.model import Control, Registry

_MOST_LINES = 8
"""On each side of a `replace`. A longer edit reads better as a patch."""
_LONG_LINE = 120
"""Of a longer one, such as a whole template, any other change would make the edit stale."""
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def propose(
    registry: Registry, control: Control, id: str, changes: Changes, read: Read, patch_name: str | None = None
) -> Proposal:
    """`read` gives the tree that `changes` start from. With a `patch_name`, the edit is that patch.

    The edit will be committed, so of a file that git ignores it quotes only the lines that it changes.
    """
    ignored = IgnoredFiles(registry.root).changed_by(changes)
    nearby = tuple(replace(change, path=relative(control, change.path)) for change in changes)
    entries = _edits(nearby[0], bool(ignored)) if len(nearby) == 1 and not patch_name else ()
    edits = (Proposal(id, entry) for entry in entries)
    patch = {"patch": patch_name or free_patch_name(registry, control, id)}
    spellings = ((changes, ignored), (nearby, {relative(control, path) for path in ignored}))
    patches = (Proposal(id, patch, encode(diff.unified(*spelling))) for spelling in spellings)
    for proposal in itertools.chain(edits, patches):
        with suppress(Stale):
            if effect(proposal.changes(registry, control, read)) == effect(changes):
                return proposal
    files = ", ".join(change.path for change in changes)
    raise UsageError(f"The change to {files} cannot be written as an edit or a patch. Declare it by hand.")


def _edits(change: FileChange, is_ignored: bool) -> Iterator[RegistryEntry]:
    if change.after is None:
        yield {"remove": {"file": change.path}}
        return
    before, after = (Text(decode(blob.data)).plain if blob else "" for blob in (change.before, change.after))
    for old, new in _replacements(split_lines(before), split_lines(after)) if change.before else [("", after)]:
        if max(old.count("\n"), new.count("\n")) > _MOST_LINES or _NOT_TEXT.search(old + new):
            return
        if is_ignored and not set(old.splitlines()).isdisjoint(new.splitlines()):
            return
        if change.before is None:
            yield {"create": {"file": change.path, "content": new}}
        elif old.strip() and before.count(old) == 1:
            yield {"replace": {"file": change.path, "old": old, "new": new}}


def _replacements(before: list[str], after: list[str]) -> Iterator[tuple[str, str]]:
    """The lines that differ, with more and more of those around them."""
    head, tail = shared_ends(before, after)
    for extra in range(_MOST_LINES):
        start, rest = max(head - (extra + 1) // 2, 0), max(tail - extra // 2, 0)
        old, new = "".join(before[start : len(before) - rest]), "".join(after[start : len(after) - rest])
        if old.count("\n") <= 1 and new.count("\n") <= 1 and old.strip() and new.strip():
            yield from _few_words(old.strip(), new.strip()) if len(old.strip()) > _LONG_LINE else ()
            yield old.strip(), new.strip()  # Without its indentation, a line still matches when that changes.
        yield old, new


def _few_words(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The words of a line that differ, with more and more of those around them."""
    before, after = (re.findall(r"\w+|\W+", line) for line in (old, new))
    head, tail = shared_ends(before, after)
    for extra in (4, 8, 16, 32, 64):
        start, rest = max(head - extra, 0), max(tail - extra, 0)
        yield "".join(before[start : len(before) - rest]), "".join(after[start : len(after) - rest])


def effect(changes: Changes) -> frozenset[tuple[str, bytes | None, int]]:
    """Of a mode, a patch knows only whether the file is executable."""
    return frozenset((c.path, c.after.data, c.after.mode & 0o100) if c.after else (c.path, None, 0) for c in changes)
