"""The repository of a private copy. It borrows the objects of the user's, and writes nothing to it."""

import contextlib
import os
import shutil
from pathlib import Path

from twinhook.git.command import GitError, git, line, listing, names

_INHERITED = r"^(core\.(autocrlf|eol|symlinks|filemode)|filter\..*|user\..*)$"
_OWN = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "core.splitIndex": "false", "gc.auto": "0"}
_AS_MADE = "config.twinhook"
_EXPECTED = frozenset(
    {"HEAD", "config", _AS_MADE, "index", "info", "objects", "packed-refs", "refs", "reftable", "shallow"}
)


def init(copy: Path, origin: Path | None) -> None:
    """`origin` is None for a project that has no repository."""
    copy.mkdir(parents=True, exist_ok=True)
    settings = list(_OWN.items())
    if origin is None:
        git(copy, "init", "--quiet", "--template=")
    else:
        object_format, common = line(git(origin, "rev-parse", "--show-object-format")), common_dir(origin)
        git(copy, "init", "--quiet", "--template=", f"--object-format={object_format}")
        (copy / ".git/objects/info").mkdir(exist_ok=True)
        (copy / ".git/objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
        settings.append(("lfs.storage", str(common / "lfs")))
        with contextlib.suppress(GitError):  # Exit 1 when there is none.
            for setting in names(git(origin, "config", "-z", "--local", "--get-regexp", _INHERITED)):
                key, _, value = setting.partition("\n")
                settings.append((key, value or "true"))
    for key, value in settings:
        git(copy, "config", key, value)
    shutil.copyfile(copy / ".git/config", copy / ".git" / _AS_MADE)


def is_as_made(copy: Path) -> bool:
    """False if `init` never ended, or a control has left settings, hooks, a lock or a half-done merge."""
    own = copy / ".git"
    try:
        same = (own / "config").read_bytes() == (own / _AS_MADE).read_bytes()
        return same and _EXPECTED.issuperset(os.listdir(own))
    except OSError:
        return False


def common_dir(origin: Path) -> Path:
    return (origin / line(git(origin, "rev-parse", "--git-common-dir"))).resolve()


def lent(common: Path) -> list[Path]:
    """The object stores that copies read: the repository's, its submodules', and those that they borrow from."""
    stores = [common / "objects", common / "lfs/objects"]
    for parent, folders, _ in os.walk(common / "modules"):
        if "objects" in folders:
            stores.append(Path(parent, "objects"))
            folders.remove("objects")
    for store in stores:  # It grows on the way.
        with contextlib.suppress(OSError):
            listed = os.fsdecode((store / "info/alternates").read_bytes()).splitlines()
            stores += {(store / entry).resolve() for entry in listed if entry} - set(stores)
    return stores


def follow(copy: Path, origin: Path, head: str | None) -> None:
    """Take over the branches and tags, for controls that ask git for a version or a diff."""
    own = copy / ".git"
    refs = git(origin, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    if (own / "reftable").exists():
        updates = b"".join(b"update %s %s\n" % tuple(ref.split(b" ", 1)[::-1]) for ref in refs.splitlines())
        git(
            copy,
            "update-ref",
            "--no-deref",
            "--stdin",
            input=updates + (f"update HEAD {head}\n" if head else "").encode(),
        )
    else:
        shutil.rmtree(own / "refs")
        (own / "refs").mkdir()
        (own / "packed-refs").write_bytes(refs)
        (own / "HEAD").write_text(f"{head}\n" if head else "ref: refs/heads/twinhook-unborn\n")
    shallow = Path(os.fsdecode((own / "objects/info/alternates").read_bytes()).strip()).with_name("shallow")
    (own / "shallow").unlink(missing_ok=True)
    if shallow.exists():
        shutil.copyfile(shallow, own / "shallow")


def exclude(copy: Path, paths: list[str]) -> None:
    """A link to `.venv` is not matched by the `.venv/` of a .gitignore."""
    patterns = ("/" + "".join(f"\\{char}" if char in "*?[\\ " else char for char in path) for path in paths)
    (copy / ".git/info").mkdir(exist_ok=True)
    (copy / ".git/info/exclude").write_bytes(os.fsencode("".join(f"{pattern}\n" for pattern in patterns)))


def set_index(copy: Path, entries: bytes) -> None:
    (copy / ".git/index").unlink(missing_ok=True)
    git(copy, "update-index", "-z", "--index-info", input=entries)


def differences(copy: Path, tree: str) -> tuple[list[str], list[str]]:
    """Make the index that of `tree`. Gives the files that are not as in it, and whatever else lies around."""
    git(copy, "read-tree", "--reset", tree)
    tagged = names(git(copy, "ls-files", "-z", "-t", "--modified", "--others", "--directory"))
    return [e[2:] for e in tagged if e[0] != "?"], [e[2:].rstrip("/") for e in tagged if e[0] == "?"]


def check_out(copy: Path, paths: list[str]) -> None:
    if paths:
        git(copy, "checkout-index", "--force", "-u", "-z", "--stdin", input=listing(paths))
