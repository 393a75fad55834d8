"""What the commit that is being made holds. The idle hook imports this, so it stays light."""

import functools
import os
from pathlib import Path

from twinhook import locate
from twinhook.errors import UsageError
from twinhook.git.command import GitError, git, line, names


def work_tree(start: Path) -> Path:
    if root := locate.work_tree(start):
        return root
    raise UsageError(f"{start} is not in a git repository. Go to the project's work tree, or run `git init`.")


def git_folder(root: Path) -> Path:
    if folder := locate.git_dir(root):
        return folder
    raise GitError(f"{root}/.git leads to no repository. Try `git worktree repair`.")


def parents(root: Path, commit: str) -> list[str]:
    return line(git(root, "rev-parse", f"{commit}^@")).split()


def _own_index(root: Path) -> dict[str, str]:
    """`commit -a` and `commit PATH` stage into a temporary index, which git names to its hooks.

    The name is relative to the top of the work tree, even if the hook's script has gone into a subfolder.
    """
    named = os.environ.get("GIT_INDEX_FILE")
    return {"GIT_INDEX_FILE": os.path.abspath(root / named)} if named else {}


def index_file(root: Path) -> str:
    return _own_index(root).get("GIT_INDEX_FILE") or str(git_folder(root) / "index")


def paths(root: Path) -> list[str]:
    """Those that differ from HEAD: deleted ones too, and both names of a renamed one."""
    options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
    return names(git(root, "diff", *options, env=_own_index(root)))


def added(root: Path) -> list[str]:
    """List the files that HEAD does not have, under this name or another."""
    return names(git(root, "diff", "--cached", "--name-only", "-z", "-M", "--diff-filter=A", env=_own_index(root)))


def rows(root: Path) -> list[str]:
    """`MODE ID STAGE<tab>PATH` for all that is in the index."""
    index = index_file(root)
    if not os.path.exists(index):
        return []
    status = os.stat(index)
    return _rows(root, (index, status.st_ino, status.st_ctime_ns))


@functools.lru_cache(maxsize=1)
def _rows(root: Path, _version_of_index: object) -> list[str]:
    """A hook asks once to see whether it is idle, and again if it is not."""
    return names(git(root, "ls-files", "-z", "--stage", env=_own_index(root)))


def content(root: Path, path: str) -> bytes | None:
    """As it would be in the work tree."""
    try:
        return git(root, "cat-file", "--filters", f":0:{path}", env=_own_index(root))
    except UsageError:
        return None


def mode(root: Path, path: str) -> int:
    """That of a plain file, if the index lacks it."""
    return int(git(root, "ls-files", "--stage", "--", path, env=_own_index(root))[:6] or b"100644", 8)


def setting(root: Path, name: str) -> str:
    return line(git(root, "config", "--default=", "--get", name))


def hooks_folder(root: Path) -> Path:
    """It follows core.hooksPath, and is the same for all linked worktrees."""
    return root / line(git(root, "rev-parse", "--git-path", "hooks"))


def common_folder(root: Path) -> Path:
    """The git dir that all linked worktrees share."""
    folder = git_folder(root)
    note = folder / "commondir"
    return (folder / os.fsdecode(note.read_bytes()).strip()).resolve() if note.is_file() else folder
