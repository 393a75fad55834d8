"""Derive the git settings of a private copy from those of the user's repository."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from twinhook.git.command import git, is_at_least, names

_OF_THE_LAYOUT = re.compile(
    r"core\.(bare|worktree|repositoryformatversion|untrackedcache|ignorestat|ignorecase|sharedrepository)"
    r"|extensions\.(?!partialclone$).*|(include|includeif|index|feature|maintenance)\..*|remote\..*\.pushurl"
)
"""These describe the user's own git folder, and are not taken over."""
_WITHOUT_SECRETS = re.compile(
    r"core\..*(?<!command)|(filter|user|gc|extensions)\..*|lfs\.storage|remote\..*\.(url|pushurl|fetch)"
    r"|branch\..*\.merge|hook\..*\.enabled"
)
_OWN = (
    ("core.hookspath", os.devnull),
    ("core.fsmonitor", ""),
    ("core.splitindex", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    ("lfs.skipdownloaderrors", "true"),
)
_FILTER_COMMAND = re.compile(r"filter\.(?!lfs\.).*\.(clean|smudge|process)")
_WITH_CONFIGURED_HOOKS = (2, 54)
_NO_PUSH = f"{os.devnull}/a-private-copy-does-not-push"


@dataclass(frozen=True)
class CopySettings:
    """The keys and values of a copy's git settings."""

    entries: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, origin: Path, git_dir: Path, common_dir: Path) -> "CopySettings":
        """Read the settings of the repository at `origin`. The copy gets the global ones by itself."""
        rows = names(git(origin, "config", "-z", "--local", "--includes", "--list"))
        if (git_dir / "config.worktree").exists():
            rows += names(git(origin, "config", "-z", "--worktree", "--includes", "--list"))
        entries = [("lfs.storage", str(common_dir / "lfs"))]
        for row in rows:
            key, has_value, value = row.partition("\n")
            if not _OF_THE_LAYOUT.fullmatch(key):
                entries += _for_copy(key, value if has_value else "true", origin, common_dir)
        return cls((*entries, *_OWN, *_hooks_turned_off(origin)))

    @classmethod
    def of_new(cls, copy: Path) -> "CopySettings":
        """Give the settings for a repository that takes over nobody's."""
        return cls((*_OWN, *_hooks_turned_off(copy)))

    @property
    def is_sparse(self) -> bool:
        return _is_true(dict(self.entries).get("core.sparsecheckout", ""))

    @property
    def promisor(self) -> str | None:
        """The remote that a partial clone gets missing objects from."""
        for key, value in self.entries:
            if key == "extensions.partialclone":
                return value
            if (found := re.fullmatch(r"remote\.(.*)\.promisor", key)) and _is_true(value):
                return found[1]
        return None

    def text(self) -> str:
        """Give the settings in the form of a config file, one on each line."""
        return "".join(_line(key, value) for key, value in self.entries)


def without_secrets(text: str) -> str:
    """Keep those lines of `CopySettings.text` that hold no credential, and take user and password out of URLs."""
    kept = []
    for row in text.split("\n"):
        found = re.match(r'\[([\w-]+)(?: "((?:[^"\\]|\\.)*)")?\] ([\w-]+) = ', row)
        if found and _WITHOUT_SECRETS.fullmatch(".".join(filter(None, found.groups()))):
            kept.append(re.sub(r"://[^/]*@", "://", row) + "\n")
    return "".join(kept)


def _hooks_turned_off(repository: Path) -> list[tuple[str, str]]:
    """Turn off each hook that any settings file declares. `core.hooksPath` has no say over those."""
    if not is_at_least(_WITH_CONFIGURED_HOOKS):
        return []
    keys = names(git(repository, "config", "-z", "--name-only", "--list"))
    declared = (found[1] for key in keys if (found := re.fullmatch(r"(hook\..+)\.event", key)))
    return [(f"{hook}.enabled", "false") for hook in dict.fromkeys(declared)]


def _for_copy(key: str, value: str, origin: Path, common_dir: Path) -> list[tuple[str, str]]:
    if value and _FILTER_COMMAND.fullmatch(key):
        # A filter may need a key in the user's git folder, as git-crypt does, or a script that is not checked out yet.
        folder = shlex.quote(str(origin)).replace("%", "%" if key.endswith(".process") else "%%")
        return [(key, f"cd {folder} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; {value}")]
    if re.fullmatch(r"remote\..*\.url", key):
        url = os.path.normpath(origin / value) if value.startswith(".") else value
        return [(key, url), (key.removesuffix("url") + "pushurl", _NO_PUSH)]
    if key == "lfs.storage":
        return [(key, str(common_dir / value))]
    return [(key, value)]


def _is_true(value: str) -> bool:
    return value.lower() in ("true", "yes", "on", "1")


def _line(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, has_subsection, name = rest.rpartition(".")
    header = f"{section} {_quoted(subsection)}" if has_subsection else section
    return f"[{header}] {name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
