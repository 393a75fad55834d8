"""Work out what a mutation's edits would do to the tree. Nothing is written."""

from collections.abc import Sequence
from contextlib import suppress

from twinhook.mutations import patch
from twinhook.mutations.changes import Blob, Changes, Read, Stale
from twinhook.mutations.draft import Draft, trespass
from twinhook.mutations.edits import Create, DeleteLine, Edit, Move, Patch, Remove, Replace, Threshold
from twinhook.mutations.matching import delete_line, replace
from twinhook.mutations.text import encode
from twinhook.mutations.threshold import threshold
from twinhook.regexes import RegexTooSlow


def plan(edits: Sequence[Edit], read: Read) -> Changes:
    """Apply `edits` in order, each to what the others left. Raises `Stale` unless all of them apply."""
    draft = Draft(read)
    for number, edit in enumerate(edits, 1):
        try:
            _apply(edit, draft)
        except Stale as stale:
            if len(edits) == 1:
                raise
            raise Stale(stale.reason, f"edit {number} of {len(edits)}: {stale}") from None
    changes = draft.changes()
    if not changes:
        raise Stale("no-change", "the edits leave every file as it was")
    return changes


def touched(edits: Sequence[Edit], read: Read) -> tuple[str, ...]:
    """Every path that the edits name, stale or not, and where links lead from there. Patch files are left out."""
    draft = Draft(read)
    paths: dict[str, None] = {}
    for edit in edits:
        for name in _names(edit, draft):
            paths[name] = None
            with suppress(Stale):
                paths[draft.resolve(name, follow=not isinstance(edit, Create | Remove | Move))] = None
    return tuple(path for path in paths if not trespass(path))


def _names(edit: Edit, draft: Draft) -> tuple[str, ...]:
    if isinstance(edit, Patch):
        return patch.paths(edit, draft)
    return (edit.file, edit.to) if isinstance(edit, Move) else (edit.file,)


def _apply(edit: Edit, draft: Draft) -> None:
    match edit:
        case Patch():
            patch.apply(edit, draft)
        case Create():
            draft.add(edit.file, Blob(encode(edit.content)))
        case Remove() | Move():
            path, blob = draft.existing(edit.file, follow=False)
            draft.put(path, None)
            if isinstance(edit, Move):
                draft.add(edit.to, blob)
        case _:
            path, blob = draft.existing(edit.file, follow=True)
            try:
                data = _rewrite(edit, blob.data)
            except RegexTooSlow as error:
                raise Stale("no-match", f"{edit.file}: {error}") from None
            if data == blob.data:
                raise Stale("no-change", f"{edit.file} already reads as the edit would leave it")
            draft.put(path, Blob(data, blob.mode))


def _rewrite(edit: Replace | DeleteLine | Threshold, saved: bytes) -> bytes:
    match edit:
        case Replace():
            return replace(edit, saved)
        case DeleteLine():
            return delete_line(edit, saved)
        case Threshold():
            return threshold(edit, saved)
