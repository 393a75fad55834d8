"""Read what a work tree and its index hold. Nothing here changes either."""

from collections.abc import Iterable
from pathlib import Path

from twinhook.git.command import GitError, git, line, listing, names
from twinhook.paths import folders_above


def head(root: Path) -> str | None:
    """None before the first commit."""
    return _id_of(root, "HEAD")


def ignored(root: Path) -> list[str]:
    """Ignored files, and folders that are ignored whole, none of them inside another."""
    listed = names(git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
    # git also lists a folder that merely holds nothing but ignored files, and then those files.
    entries = {name.rstrip("/") for name in listed}
    return sorted(entries - {up for name in entries for up in folders_above(name)})


def ignored_among(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that git ignores, whether they exist or not. A tracked file is never ignored."""
    asked = listing([f"./{path}" for path in paths])
    try:
        found = git(root, "check-ignore", "-z", "--stdin", input=asked, env={"GIT_LITERAL_PATHSPECS": "0"})
    except GitError:
        # It also fails when nothing is ignored. This raises if git cannot work here at all.
        git(root, "rev-parse", "--git-dir")
        return set()
    return {path.removeprefix("./") for path in names(found)}


def tracked(root: Path) -> list[str]:
    return names(git(root, "ls-files", "-z"))


def index_entry_with_times(root: Path, path: str) -> bytes:
    """A path's entry with the inode and times that git noted when it last wrote or added the file."""
    return git(root, "ls-files", "--stage", "--debug", "--", path)


def index_entries(root: Path) -> bytes:
    """The index in the form that `update-index -z --index-info` reads."""
    return git(root, "ls-files", "-z", "--stage")


def blob_ids(entries: bytes) -> dict[str, str]:
    return {path: details.split()[1] for details, _, path in (entry.partition("\t") for entry in names(entries))}


def submodules(entries: bytes) -> dict[str, str]:
    """Path to commit."""
    return blob_ids(b"".join(entry + b"\0" for entry in entries.split(b"\0") if entry.startswith(b"160000")))


def with_submodules(root: Path) -> list[Path]:
    """List this work tree and those of all its submodules that are checked out."""
    inner = (root / path for path in submodules(index_entries(root)))
    return [root, *(tree for each in inner if (each / ".git").exists() for tree in with_submodules(each))]


def outermost(root: Path) -> Path:
    """Give the work tree that holds this one as a submodule, at any depth, or else this one."""
    outer = line(git(root, "rev-parse", "--show-superproject-working-tree"))
    return outermost(Path(outer)) if outer else root


def not_ignored(root: Path) -> list[str]:
    """List the files that are tracked, or that could be added."""
    return names(git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))


def unlike_index(root: Path) -> list[str]:
    """Files that are changed, deleted, or neither tracked nor ignored."""
    return names(git(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard"))


def blob_id(root: Path, path: str, data: bytes) -> str:
    """The id that `git add` would give these bytes at this path."""
    return line(git(root, "hash-object", "--stdin", f"--path={path}", input=data))


def stashes(root: Path) -> list[str]:
    return line(git(root, "stash", "list", "--format=%H")).split()


def versions_stashed(root: Path, path: str, stash: str) -> set[str | None]:
    """What a stash would change at a path: in the work tree, the index, or as an untracked file."""
    base, *tracked, untracked = (_id_of(root, f"{stash}{parent}:{path}") for parent in ("^1", "", "^2", "^3"))
    return {*tracked, untracked or base} - {base}


def _id_of(root: Path, name: str) -> str | None:
    try:
        return line(git(root, "rev-parse", "--quiet", "--verify", name))
    except GitError:
        return None


def versions_committed(root: Path, path: str, since: str | None) -> set[str | None]:
    """The blob ids, or None for a deletion, that commits after `since` gave a path."""
    if head(root) in (None, since):
        return set()
    span = f"{since}..HEAD" if since else "HEAD"
    raw = git(root, "log", "--format=", "--raw", "--no-abbrev", "--no-renames", span, "--", path)
    ids = (entry.split()[3] for entry in line(raw).splitlines() if entry.startswith(":"))
    return {id if id.strip("0") else None for id in ids}
