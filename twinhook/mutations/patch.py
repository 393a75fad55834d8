"""The `patch` edit: which files a diff means, and what becomes of them."""

import posixpath
import re
import stat
from dataclasses import dataclass

from twinhook.mutations.changes import Blob, Stale
from twinhook.mutations.draft import Draft, trespass
from twinhook.mutations.edits import Patch
from twinhook.mutations.hunks import apply_hunks
from twinhook.mutations.patchfile import Section, parse
from twinhook.mutations.text import editable, encode


@dataclass(frozen=True)
class FileStep:
    """A section, with the root-relative paths that it reads and writes."""

    section: Section
    source: str | None
    target: str | None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(path for path in (self.source, self.target) if path is not None)

    @property
    def follows_links(self) -> bool:
        """Only a change of content goes through a link, and only if the patch is not about the link itself."""
        return self.source == self.target and not self.section.headers.get("index", "").endswith(" 120000")


def steps(edit: Patch, draft: Draft) -> list[FileStep]:
    sections = parse(edit.file, draft.existing(edit.file, follow=True)[1].data)
    own = [_step(section, edit.base, draft) for section in sections]
    if edit.base == "." or any(_exists(step.source, draft) for step in own):
        return own
    # `git diff` names files from the repository's root, wherever it is run.
    rooted = [_step(section, ".", draft) for section in sections]
    below = all(path.startswith(f"{edit.base}/") for step in rooted for path in step.paths)
    found = [_exists(step.source, draft) for step in rooted if step.source]
    by_git = all(section.headers for section in sections)
    return rooted if below or (by_git and found and all(found)) else own


def paths(edit: Patch, draft: Draft) -> tuple[str, ...]:
    try:
        return tuple(path for step in steps(edit, draft) for path in step.paths)
    except Stale:
        return ()


def apply(edit: Patch, draft: Draft) -> None:
    try:
        todo = steps(edit, draft)
    except Stale as stale:
        message = f"the patch {stale}" if stale.reason == "missing-file" else str(stale)
        raise Stale(stale.reason, message) from None
    # A rename or copy starts from the file as it was before the patch, and files may swap places.
    moves = [step for step in todo if step.source and step.target and step.source != step.target]
    moved = [(step, *_patched(step, draft, edit.file)) for step in moves]
    for step, path, _ in moved:
        if "rename from" in step.section.headers:
            draft.put(path, None)
    for step in todo:
        if step.source and step.target in (None, step.source):
            path, blob = _patched(step, draft, edit.file)
            if step.target is None and blob.data.removeprefix(b"\xef\xbb\xbf"):
                raise Stale("no-match", f"{edit.file} deletes {path}, which now holds other lines too")
            draft.put(path, blob if step.target else None)
    moved += [(step, *_patched(step, draft, edit.file)) for step in todo if step.source is None]
    for step, _, blob in moved:
        draft.add(step.paths[-1], blob)


def _patched(step: FileStep, draft: Draft, name: str) -> tuple[str, Blob]:
    path, blob = draft.existing(step.source, follow=step.follows_links) if step.source else (step.paths[0], Blob(b""))
    hunks, label = step.section.hunks, f"{name}: {path}"
    data = encode(apply_hunks(hunks, editable(label, blob.data), label)) if hunks else blob.data
    mode = step.section.headers.get("new mode") or step.section.headers.get("new file mode")
    if mode == "120000" or (blob.is_link and step.target):
        if not data or b"\0" in data:
            raise Stale("no-match", f"{name}: the symlink {path} has no valid target")
        return path, Blob(data, blob.mode if blob.is_link else stat.S_IFLNK | 0o777)
    # git knows one bit of a mode; the others stay the user's.
    executable = {"100755": (blob.mode & 0o444) >> 2, "100644": 0}.get(mode or "", blob.mode & 0o111)
    return path, Blob(data, blob.mode & ~0o111 | executable)


def _step(section: Section, base: str, draft: Draft) -> FileStep:
    def rooted(name: str) -> str:
        return posixpath.normpath(posixpath.join(base, name))

    for verb in ("rename", "copy"):
        if f"{verb} from" in section.headers and f"{verb} to" in section.headers:
            return FileStep(section, rooted(section.headers[f"{verb} from"]), rooted(section.headers[f"{verb} to"]))
    names = [rooted(name) for name in _spellings(section)]
    path = next(filter(trespass, names), None)
    path = path or next((name for name in names if not section.adds and _exists(name, draft)), names[0])
    return FileStep(section, None if section.adds else path, None if section.deletes else path)


def _spellings(section: Section) -> list[str]:
    """The names that a section may mean, likeliest first."""
    # `diff -u app.py /tmp/app.py` is about app.py.
    names = [name for name in section.names if not name.startswith("/")] or section.names
    # git's prefixes are a/ and b/, or with diff.mnemonicPrefix c/, i/, o/ and w/.
    prefixed = all(re.match("[abciow]/", name) for name in names)
    if prefixed and len(names) == 1:
        usual = "b/" if section.adds else "a/"
        return [names[0][2:], names[0]] if section.headers or names[0].startswith(usual) else [names[0], names[0][2:]]
    if prefixed and names[0][0] != names[1][0]:
        names = [name[2:] for name in names]
    elif len(names) == 2 and names[0] != names[1] and names[0].partition("/")[2] == names[1].partition("/")[2] != "":
        return [names[0].partition("/")[2], *names]  # `diff -ru before after`
    # Of `app.py` and `app.py.orig`, the shorter is the real one, even once it is gone and the other is left.
    names.sort(key=lambda name: (name.count("/"), len(name)))
    return names[:1] if re.fullmatch(rf"{re.escape(names[0])}[.~][^/]*", names[-1]) else names


def _exists(path: str | None, draft: Draft) -> bool:
    try:
        return path is not None and bool(draft.existing(path, follow=False))
    except Stale:
        return False
