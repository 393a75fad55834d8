"""Set the index of a private copy, and write its files from it."""

import contextlib
import os
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from twinhook.git import worktree
from twinhook.git.command import GitError, git, line, listing, names

_PLAIN, _SKIPPED = "H", "S"
"""Tags of `ls-files -v`. A lower-case one marks an entry that git assumes to be unchanged."""
_PLAIN_FILE = "H 100"
_ID_STARTS = len("H 100644 ")
"""A row of `ls-files -v --stage` is `TAG MODE ID STAGE<tab>PATH`."""


@dataclass(frozen=True)
class CopyIndex:
    """What the index of a private copy holds."""

    ids: dict[str, str]
    """The id of each entry's object."""
    symlinks: list[str]
    submodules: list[str]
    outside_sparse_set: set[str]
    has_had_marks: bool
    """Some entry was or is hidden from `differences`."""


def take_over(copy: Path, origin: Path, is_sparse: bool) -> None:
    """Give the copy the index of the user's work tree."""
    (copy / ".git/index").unlink(missing_ok=True)
    git(copy, "update-index", "-z", "--index-info", input=worktree.index_entries(origin))
    if is_sparse:
        _mark(copy, "--skip-worktree", _not_checked_out(origin, _tags(origin)))


def settle_marks(copy: Path, sparse_origin: Path | None) -> CopyIndex:
    """Mark the entries that the user's sparse checkout lacks as skipped, clear all other marks, and give the index."""
    rows = names(git(copy, "ls-files", "-z", "-v", "--stage"))
    id_ends = rows[0].index(" ", _ID_STARTS) if rows else 0
    ids = {row[id_ends + len(" 0\t") :]: row[_ID_STARTS:id_ends] for row in rows}
    flagged, symlinks, submodules = {}, [], []
    for row in (row for row in rows if not row.startswith(_PLAIN_FILE)):
        details, _, name = row.partition("\t")
        tag, mode, *_ = details.split(" ")
        if tag != _PLAIN:
            flagged[name] = tag
        if mode == "120000":
            symlinks.append(name)
        elif mode == "160000":
            submodules.append(name)
    outside = _outside_sparse_set(sparse_origin, ids) if sparse_origin else set()
    # `read-tree` keeps the marks of an entry that is the same, and they would hide what a control did to its file.
    _mark(copy, "--no-assume-unchanged", [name for name, tag in flagged.items() if tag.islower()])
    skipped = {name for name, tag in flagged.items() if tag.upper() == _SKIPPED}
    _mark(copy, "--no-skip-worktree", skipped - outside)
    _mark(copy, "--skip-worktree", outside - skipped)
    return CopyIndex(ids, symlinks, submodules, outside, has_had_marks=bool(flagged or outside))


def read_tree(copy: Path, tree: str) -> None:
    """Give the index the entries of `tree`."""
    # `read-tree` opens every folder of the tree, so it is spared where files differ only in what they hold.
    entries = _altered_entries(copy, tree) if (copy / ".git/index").exists() else None
    if entries is None:
        git(copy, "read-tree", "--reset", tree)
    elif entries:
        git(copy, "update-index", "-z", "--index-info", input=listing(entries))


def _altered_entries(copy: Path, tree: str) -> list[str] | None:
    """Give the tree's entries that the index has otherwise. None if the two do not have the same paths."""
    fields = names(git(copy, "diff-index", "--cached", "-z", "--no-renames", "--ignore-submodules=none", tree, "--"))
    entries = []
    for header, name in zip(fields[::2], fields[1::2], strict=True):
        mode, _, id, _, status = header.removeprefix(":").split()
        if status != "M":
            return None
        entries.append(f"{mode} {id}\t{name}")
    return entries


def differences(copy: Path) -> tuple[list[str], list[str]]:
    """List the files that are not as in the index, and those that are not in it."""
    with ThreadPoolExecutor(1) as beside:
        extra = beside.submit(git, copy, "ls-files", "-z", "--others", "--directory")
        changed = names(git(copy, "ls-files", "-z", "--modified"))
    return changed, [name.rstrip("/") for name in names(extra.result())]


def check_out(copy: Path, paths: list[str]) -> None:
    if paths:
        git(copy, "checkout-index", "--force", "-u", "-z", "--stdin", input=listing(paths))


def fetch_missing(copy: Path, remote: str, tree: str, ids: Collection[str]) -> None:
    """Fetch the blobs that a partial clone lacks in one go. Where this fails, git fetches them one by one."""
    if not ids:
        return
    with contextlib.suppress(GitError):
        listed = line(git(copy, "rev-list", "--objects", "--missing=print", f"{tree}^{{tree}}")).splitlines()
        missing = {row[1:] for row in listed if row.startswith("?")}.intersection(ids)
        if missing:
            options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin")
            wanted = "".join(f"{id}\n" for id in missing).encode()
            git(copy, "-c", "fetch.negotiationAlgorithm=noop", "fetch", *options, "--", remote, input=wanted)


def hide_changes(copy: Path, paths: Collection[str]) -> None:
    """Keep these files out of `git status` and `git diff`, as far as they are tracked."""
    if paths:
        _mark(copy, "--assume-unchanged", {name for name, tag in _tags(copy).items() if tag == _PLAIN} & set(paths))


def _mark(copy: Path, option: str, paths: Collection[str]) -> None:
    if paths:
        git(copy, "update-index", option, "-z", "--stdin", input=listing(sorted(paths)))


def _tags(root: Path) -> dict[str, str]:
    return {row[2:]: row[0] for row in names(git(root, "ls-files", "-z", "-t"))}


def _not_checked_out(origin: Path, tags: dict[str, str]) -> set[str]:
    return {name for name, tag in tags.items() if tag == _SKIPPED and not os.path.lexists(f"{origin}/{name}")}


def _outside_sparse_set(origin: Path, paths: Iterable[str]) -> set[str]:
    """Choose the `paths` that the user has not checked out. One that their index lacks goes by its folder."""
    tags = _tags(origin)
    absent = _not_checked_out(origin, tags)
    folders = {up for folder in set(map(os.path.dirname, absent)) for up in (Path(folder), *Path(folder).parents)}
    absent_folders = {folder for folder in folders if not os.path.isdir(origin / folder)}
    outside = set()
    for name in paths:
        if name in absent or (name not in tags and not absent_folders.isdisjoint(Path(name).parents)):
            outside.add(name)
    return outside
