"""Tell the work that was done in a clone since some time from what was only pulled, merged or checked out."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from twinhook.git import trees
from twinhook.git.command import GitError, git, line

_MAKES_A_COMMIT = re.compile(
    r"(commit|cherry-pick|revert|am)\b|rebase: |[^:]*\((pick|reword|edit|squash|fixup|continue)\): |.*: Merge made by"
)
"""The entries of a reflog that made their commit. The others only moved to one."""


@dataclass(frozen=True)
class Arrivals:
    """Sorts the commits that have come under HEAD into a clone's own and those of others."""

    own: list[str]
    built_on: list[str]
    """The newest commits of others that hold none of the own ones."""
    on_top: list[str]
    """Commits that others made on top of own ones, oldest first and without merges."""


def arrivals(root: Path, head: str, since: int, known: Sequence[str]) -> Arrivals:
    """A commit is own if it is newer than `since` and `known`, unless it was fetched and not made here."""
    recent = ("--ignore-missing", f"--max-age={since}", head, *(f"^{commit}" for commit in known))
    rows = [row.split() for row in _rows(root, "rev-list", "--parents", "--topo-order", "--reverse", *recent, "--")]
    own = {commit for commit, *_ in rows}
    # A remote also holds what was pushed from here. Without a reflog, that cannot be told from what was fetched.
    if own and (reflog := _rows(root, "log", "--walk-reflogs", "--all", "--format=%H %gs", "--")):
        made = {commit for commit, _, action in (row.partition(" ") for row in reflog) if _MAKES_A_COMMIT.match(action)}
        own &= made.union(_rows(root, "rev-list", *recent, "--not", "--remotes", "FETCH_HEAD", "--"))
    above: dict[str, list[str]] = {}
    for commit, *parents in rows:
        if commit in own or any(parent in above for parent in parents):
            above[commit] = parents
    below = [parent for parents in above.values() for parent in parents if parent not in above] if above else [head]
    return Arrivals(
        [commit for commit in above if commit in own],
        _rows(root, "merge-base", "--independent", *below) if len(below) > 1 else below,
        [commit for commit, parents in above.items() if commit not in own and len(parents) == 1],
    )


def without_own_work(root: Path, tree: str, head: str | None, arrived: Arrivals) -> str:
    """Give the tree that there would be if only the commits of others had come to `tree`, a work tree on `head`."""
    merged = [head] if head else []
    for commit in arrived.built_on:
        tree = trees.carried(root, tree, _merge_base(root, commit, *merged) or trees.empty(root), commit)
        merged.append(commit)
    for commit in arrived.on_top:
        tree = trees.carried(root, tree, f"{commit}^", commit)
    return tree


def has_switched(root: Path, old: str, new: str) -> bool:
    """Say whether HEAD has left `old` for another line of history. An amend or a rebase only rewrites its own."""
    if _merge_base(root, old, new) == old:
        return False
    is_detached = _rows(root, "rev-parse", "--symbolic-full-name", "HEAD") == ["HEAD"]
    return is_detached or bool(_rows(root, "for-each-ref", "--count=1", f"--contains={old}", "refs/heads"))


def new_patches(root: Path, old: str, new: str) -> set[str]:
    """List the commits of `new` that `old` lacks, less the copies that a rebase has made of its commits."""
    return set(_rows(root, "rev-list", "--cherry-pick", "--right-only", f"{old}...{new}", "--"))


def _merge_base(root: Path, *commits: str) -> str | None:
    with contextlib.suppress(GitError):
        return line(git(root, "merge-base", *commits))
    return None


def _rows(root: Path, *args: str) -> list[str]:
    return git(root, *args, plain=True).decode(errors="replace").split("\n")[:-1]
