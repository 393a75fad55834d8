"""Where a stale edit belongs today."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import PurePosixPath

from twinhook.authoring import edit_form
from twinhook.authoring.proposal import Proposal, RegistryEntry, overlaid, relative
from twinhook.errors import UsageError
from twinhook.git.commits import Commits
from twinhook.mutations import patch
from twinhook.mutations.changes import Blob, Changes, Read, Stale
from twinhook.mutations.draft import Draft
from twinhook.mutations.edits import DeleteLine, Edit, Move, Patch, Replace
from twinhook.mutations.plan import plan, touched
from twinhook.mutations.rebase_edit import Rebaser, placed_loosely
from twinhook.mutations.relocate import relocate
from twinhook.mutations.text import decode, encode
from twinhook.registry.model import Control, Mutation, Registry


def new_place(
    registry: Registry, control: Control, mutation: Mutation, read: Read, past: Commits | None
) -> Proposal | None:
    def worded(changes: Changes) -> Proposal:
        name = _own_patch(registry, control, mutation)
        return edit_form.propose(registry, control, mutation.id, changes, read, name)

    with contextlib.suppress(Stale, UsageError):
        if past is None or (last := _last_applied(past, mutation, read)) is None:
            return worded(_by_its_own_text(mutation, read))
        rebaser = past.rebaser(last[0], read, loosely=True)
        if renamed := _renamed(control, mutation, rebaser):
            with contextlib.suppress(Stale):
                renamed.changes(registry, control, read)
                return renamed
        return worded(rebaser.carry(last[1]))
    return None


def _last_applied(past: Commits, mutation: Mutation, read: Read) -> tuple[str, Changes] | None:
    patches = {edit.file: read(edit.file) for edit in mutation.edits if isinstance(edit, Patch)}
    paths = touched(mutation.edits, read)
    # Edits ask about each folder on the way, in case it is a link. That is not worth a call of git in every commit.
    folders = (str(folder) for path in (*paths, *patches) for folder in PurePosixPath(path).parents)
    known = patches | dict.fromkeys(folders)
    for commit in past.versions(paths) if paths else ():
        with contextlib.suppress(Stale):
            return commit, plan(mutation.edits, overlaid(functools.partial(past.read, commit), known))
    return None


def _renamed(control: Control, mutation: Mutation, rebaser: Rebaser) -> Proposal | None:
    """The edits as the user wrote them, with today's names of their files."""
    if any(isinstance(edit, Patch) for edit in mutation.edits):
        return None
    entries = [_entry(control, replace(edit, file=rebaser.name(edit.file))) for edit in mutation.edits]
    return Proposal(mutation.id, entries[0] if len(entries) == 1 else {"edits": entries})


def _entry(control: Control, edit: Edit) -> RegistryEntry:
    values = {key: value for key, value in asdict(edit).items() if value is not None and (key, value) != ("count", 1)}
    for key in ("file", "to") if isinstance(edit, Move) else ("file",):
        values[key] = relative(control, values[key])
    kind = "delete-line" if isinstance(edit, DeleteLine) else type(edit).__name__.lower()
    return {kind: dict(sorted(values.items(), key=lambda item: item[0] in ("new", "to", "count")))}


def _by_its_own_text(mutation: Mutation, read: Read) -> Changes:
    """For an edit that fits no commit: the text that it quotes is all that is known of the old code."""
    draft = Draft(read)
    for edit in mutation.edits:
        for name, old, new in _quoted(edit, draft):
            path, blob = draft.existing(name, follow=True)
            today = decode(blob.data)
            if (text := relocate(old, new, today) or placed_loosely(old, new, today)) is None:
                raise Stale("no-match", f"{path} has no such place")
            draft.put(path, Blob(encode(text), blob.mode))
    if not (changes := draft.changes()):
        raise Stale("no-change", "it changes nothing")
    return changes


def _quoted(edit: Edit, draft: Draft) -> Iterator[tuple[str, str, str]]:
    if isinstance(edit, Replace) and edit.old is not None and edit.count == 1:
        yield edit.file, edit.old, edit.new
    elif isinstance(edit, Patch) and all(step.source == step.target for step in patch.steps(edit, draft)):
        for step in patch.steps(edit, draft):
            for hunk in step.section.hunks:
                yield step.paths[0], "".join(hunk.side("-")), "".join(hunk.side("+"))
    else:
        raise Stale("no-match", "it quotes no text")


def _own_patch(registry: Registry, control: Control, mutation: Mutation) -> str | None:
    """The name of a patch that may be rewritten, because nothing else uses it."""
    used = [file for one in registry.controls for file in one.patches]
    own = [edit.file for edit in mutation.edits if isinstance(edit, Patch) and used.count(edit.file) == 1]
    return relative(control, own[0]) if own else None
