"""Read and compose trees. The user's index is only ever read, through a copy of it."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.git.command import GitError, git, line, listing, names
from twinhook.git.staged import index_file


@dataclass(frozen=True)
class TreeEntry:
    """One file, link or submodule of a tree."""

    path: str
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Difference:
    """One file in two trees. A renamed one has two paths."""

    old: TreeEntry | None
    new: TreeEntry | None

    @property
    def sides(self) -> tuple[TreeEntry | None, TreeEntry | None]:
        return self.old, self.new

    @property
    def path(self) -> str:
        """Its later name."""
        return self.entries[-1].path

    @property
    def entries(self) -> list[TreeEntry]:
        return [entry for entry in (self.old, self.new) if entry]


def empty(root: Path) -> str:
    return line(git(root, "hash-object", "-t", "tree", "--stdin"))


@contextlib.contextmanager
def _spare_index(like: str | None = None) -> Iterator[dict[str, str]]:
    """The environment that names a temporary index: a copy of `like`, or an empty one."""
    with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
        spare = os.path.join(folder, "index")
        if like and os.path.exists(like):
            shutil.copy2(like, spare)  # With its time, by which git knows which entries it cannot trust.
        yield {"GIT_INDEX_FILE": spare}


@contextlib.contextmanager
def all_added(root: Path, *options: str) -> Iterator[dict[str, str]]:
    """The environment that names a copy of the index, after `git add --all` of all that can be added."""
    with _spare_index(index_file(root)) as env:
        with contextlib.suppress(GitError):
            git(root, "add", "--all", "--ignore-errors", *options, env=env, plain=True)
        yield env


def of_index(root: Path) -> str:
    """The id of the tree that a commit would now have."""
    with _spare_index(index_file(root)) as env:
        try:
            return line(git(root, "write-tree", env=env))
        except UsageError:
            if unmerged := names(git(root, "ls-files", "-z", "--unmerged", env=env)):
                path = unmerged[0].partition("\t")[2]
                raise UsageError(f"The index is unmerged, at {path}. Resolve the conflict and `git add` it.") from None
            raise


def of_work_tree(root: Path) -> str:
    """Give the id of the tree that a commit would have after `git add --all`."""
    with all_added(root) as env:
        return line(git(root, "write-tree", env=env))


def store(root: Path, data: bytes) -> str:
    """Write a blob that nothing refers to, and give its id."""
    return line(git(root, "hash-object", "-w", "--stdin", input=data))


def changed(root: Path, old: str, new: str) -> list[Difference]:
    fields = iter(names(git(root, "diff-tree", "-r", "-z", "--find-renames", "--ignore-submodules=none", old, new)))
    found = []
    for header in fields:
        old_mode, new_mode, old_id, new_id, status = header[1:].split()
        old_path = next(fields)
        new_path = next(fields) if status[0] == "R" else old_path
        sides = TreeEntry(old_path, old_mode, old_id), TreeEntry(new_path, new_mode, new_id)
        found.append(Difference(*(entry if int(entry.mode) else None for entry in sides)))
    return found


def entries(root: Path, tree: str) -> dict[str, TreeEntry]:
    rows = (row.partition("\t") for row in names(git(root, "ls-tree", "-r", "-z", tree)))
    return {path: TreeEntry(path, details[:6], details.rpartition(" ")[2]) for details, _, path in rows}


def paths(root: Path, tree: str) -> list[str]:
    return names(git(root, "ls-tree", "-r", "-z", "--name-only", tree))


def mentioning(root: Path, tree: str, words: Sequence[str]) -> list[str]:
    """List the text files of a tree that hold one of these words."""
    patterns = (option for word in words for option in ("-e", word))
    with contextlib.suppress(GitError):  # It exits 1 if there is none.
        return [name.partition(":")[2] for name in names(git(root, "grep", "-zlIwF", *patterns, tree, "--"))]
    return []


def blobs(root: Path, ids: Iterable[str]) -> dict[str, bytes]:
    wanted = sorted(set(ids))
    output = git(root, "cat-file", "--batch", input="".join(f"{id}\n" for id in wanted).encode()) if wanted else b""
    found, at = {}, 0
    for id in wanted:
        start = output.index(b"\n", at) + 1
        size = output[at:start].split()[-1]
        if not size.isdigit():
            raise UsageError(f"The repository lacks the object {id}. Fetch it, or run `git fsck`.")
        found[id] = output[start : start + int(size)]
        at = start + int(size) + 1
    return found


def edited(root: Path, tree: str, removed: Sequence[TreeEntry], written: Sequence[TreeEntry]) -> str:
    """The id of `tree` less some files and with others. Like `git stash create`, it leaves unreferenced objects."""
    rows = [*(f"0 {e.id}\t{e.path}" for e in removed), *(f"{e.mode} {e.id}\t{e.path}" for e in written)]
    with _spare_index() as env:
        git(root, "read-tree", tree, env=env, plain=True)
        git(root, "update-index", "-z", "--index-info", input=listing(rows), env=env, plain=True)
        return line(git(root, "write-tree", env=env, plain=True))


def carried(root: Path, tree: str, old: str, new: str) -> str:
    """Give the id of `tree` with the change from `old` to `new` merged in. Where they conflict, `new` wins."""
    differences = changed(root, old, new) if old != new else []
    if not differences:
        return tree
    present = entries(root, tree)
    removed = [each.old for each in differences if each.old]
    sides = (each.sides for each in differences)
    written = [_merged(root, base and present.get(base.path), base, theirs) for base, theirs in sides if theirs]
    return edited(root, tree, removed, written)


def _merged(root: Path, ours: TreeEntry | None, base: TreeEntry | None, theirs: TreeEntry) -> TreeEntry:
    if not (ours and base and ours.id != base.id and ours.is_file and base.is_file and theirs.is_file):
        return theirs
    ids = (ours.id, base.id, theirs.id)
    with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
        for id, data in blobs(root, ids).items():
            Path(folder, id).write_bytes(data)
        try:
            text = git(root, "merge-file", "--stdout", "--theirs", *(os.path.join(folder, id) for id in ids))
        except GitError:  # Binary files cannot be merged.
            return theirs
    return TreeEntry(theirs.path, theirs.mode, store(root, text))
