"""Make the repository of a private copy. It borrows the objects of the user's, and writes nothing to it."""

import contextlib
import os
import shutil
from pathlib import Path

from twinhook.git.command import git, line
from twinhook.git.copy_settings import CopySettings, without_secrets
from twinhook.git.staged import git_folder
from twinhook.locate import git_dir
from twinhook.paths import is_link, walk

_AS_MADE = "config.twinhook"
"""A second copy of `config`, which shows whether a control has changed it."""
_SETTINGS_START = "# The settings of a private copy\n"
_KEPT_IN_REFTABLE = b"refs/heads/.invalid"
"""What the file HEAD names in a repository whose refs are no files."""
_EXPECTED = frozenset(
    {"HEAD", "config", _AS_MADE, "index", "info", "lfs", "objects", "packed-refs", "refs", "reftable", "shallow"}
)


def init(copy: Path, origin: Path | None) -> None:
    """Create the repository. `origin` is None for a project that has none."""
    copy.mkdir(parents=True, exist_ok=True)
    env = {"GIT_DEFAULT_REF_FORMAT": "files"}
    if origin:  # As a variable, because git before 2.28 has no `init --object-format`.
        env["GIT_DEFAULT_HASH"] = line(git(origin, "rev-parse", "--show-object-format"))
    git(copy, "init", "--quiet", "--template=", env=env)
    (copy / ".git/info").mkdir(exist_ok=True)
    if origin:
        (copy / ".git/objects/info").mkdir(exist_ok=True)
        (copy / ".git/objects/info/alternates").write_bytes(_alternates(origin))
    _set_settings(copy, CopySettings.of_new(copy).text())


def is_as_made(copy: Path, origin: Path | None) -> bool:
    """False if `init` never ended, or a control has left settings, hooks, a lock or a half-done merge."""
    own = copy / ".git"
    try:
        return (
            not is_link(own)
            and (own / "config").read_bytes() == (own / _AS_MADE).read_bytes()
            and _EXPECTED.issuperset(os.listdir(own))
            and _content(own / "objects/info/alternates") == (_alternates(origin) if origin else b"")
        )
    except OSError:
        return False


def common_dir(origin: Path) -> Path:
    """Find the git folder that all worktrees of a repository share, without starting git."""
    own = git_folder(origin)
    return (own / os.fsdecode(_content(own / "commondir")).strip()).resolve()


def main_checkout(origin: Path) -> Path | None:
    """Find the main checkout of a linked worktree. None for any other folder."""
    if not git_dir(origin):
        return None
    common = common_dir(origin)
    return common.parent if common.name == ".git" and common != git_folder(origin).resolve() else None


def lent(common: Path) -> list[Path]:
    """List the object stores that copies read: the repository's, its submodules', and those that they borrow."""
    stores = [common / "objects", common / "lfs/objects"]
    for parent, folders, _ in walk(common / "modules"):
        if "objects" in folders:
            stores.append(Path(parent, "objects"))
            folders.remove("objects")
    for store in stores:  # The loop also visits the stores that it appends.
        with contextlib.suppress(OSError):
            listed = os.fsdecode((store / "info/alternates").read_bytes()).splitlines()
            stores += {(store / entry).resolve() for entry in listed if entry} - set(stores)
    return stores


def follow(copy: Path, origin: Path, head: str | None) -> CopySettings:
    """Take over the settings, branches and tags, for controls that ask git for a version, a remote or a diff."""
    own, theirs, common = copy / ".git", git_folder(origin), common_dir(origin)
    settings = CopySettings.of(origin, theirs, common)
    _set_settings(copy, settings.text())
    for name, folder in (("shallow", common), ("info/attributes", common), ("info/sparse-checkout", theirs)):
        (own / name).unlink(missing_ok=True)
        if (folder / name).is_file():
            shutil.copyfile(folder / name, own / name)
    refs = git(origin, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    shutil.rmtree(own / "refs")
    (own / "refs").mkdir()
    (own / "packed-refs").write_bytes(refs)
    (own / "HEAD").write_bytes(_head(origin, head, refs))
    return settings


def forget_secrets(copy: Path) -> None:
    """Remove the settings that may hold a credential."""
    _set_settings(copy, without_secrets(_settings(copy)[1]))


def exclude(copy: Path, origin: Path, paths: list[str]) -> None:
    """Ignore what the user's repository does, and `paths`: the `.venv/` of a .gitignore does not match a link."""
    inherited = _content(common_dir(origin) / "info/exclude") if git_dir(origin) else b""
    patterns = ("/" + "".join(f"\\{char}" if char in "*?[\\ " else char for char in path) for path in paths)
    own = os.fsencode("".join(f"{pattern}\n" for pattern in patterns))
    (copy / ".git/info/exclude").write_bytes(inherited + b"\n" + own)


def _head(origin: Path, head: str | None, refs: bytes) -> bytes:
    """Give the content of HEAD: the user's branch if it is at `head`, else the commit itself."""
    if head is None:
        return b"ref: refs/heads/twinhook-unborn\n"
    branch = _content(git_folder(origin) / "HEAD").strip().removeprefix(b"ref: ")
    if branch == _KEPT_IN_REFTABLE:
        branch = git(origin, "rev-parse", "--symbolic-full-name", "HEAD").strip()
    if b"%s %s\n" % (head.encode(), branch) in refs:
        return b"ref: %s\n" % branch
    return f"{head}\n".encode()


def _settings(copy: Path) -> tuple[str, str]:
    """Split the copy's config into what `git init` wrote and what was added."""
    initial, _, added = os.fsdecode((copy / ".git/config").read_bytes()).partition(_SETTINGS_START)
    return initial, added


def _set_settings(copy: Path, text: str) -> None:
    initial, before = _settings(copy)
    if text == before:
        return
    if _filters(text) - _filters(before):  # Have git compare each file again, through the new filter.
        (copy / ".git/index").unlink(missing_ok=True)
    for name in ("config", _AS_MADE):
        (copy / ".git" / name).write_bytes(os.fsencode(initial + _SETTINGS_START + text))


def _filters(text: str) -> set[str]:
    return {row for row in text.splitlines() if row.startswith("[filter ")}


def _alternates(origin: Path) -> bytes:
    return os.fsencode(common_dir(origin) / "objects") + b"\n"


def _content(path: Path) -> bytes:
    """Read a file that need not exist."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
