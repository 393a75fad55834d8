"""The stage at which pre-commit runs a hook. At any other, it does not know the hook's id."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from pre_commit.clientlib import load_config, load_manifest  # type: ignore[import-untyped]
from pre_commit.errors import FatalError  # type: ignore[import-untyped]

from twinhook.registry.commands import PRE_COMMIT_CONFIG

_USUAL = "pre-commit"


def hook_stage(hook_id: str, root: Path, env: Mapping[str, str]) -> str:
    """The usual stage if the hook has it, or if the configuration cannot be read: pre-commit will say why."""
    try:
        config = load_config(str(root / PRE_COMMIT_CONFIG))
        entries = [(repo, hook) for repo in config["repos"] for hook in repo["hooks"]]
        for repo, hook in entries:
            if hook_id in (hook["id"], hook.get("alias")):
                stages = hook.get("stages") or _published_stages(repo, hook["id"], env) or config["default_stages"]
                return _USUAL if _USUAL in stages or not stages else str(stages[0])
    except (FatalError, sqlite3.Error):
        pass
    return _USUAL


def _published_stages(repo: dict[str, Any], hook_id: str, env: Mapping[str, str]) -> list[str]:
    """From the hook's own repository, if pre-commit has cloned it."""
    cache = Path(env.get("XDG_CACHE_HOME") or Path(env.get("HOME", "~"), ".cache"))
    index = Path(env.get("PRE_COMMIT_HOME") or cache / "pre-commit").expanduser().absolute() / "db.db"
    if "rev" not in repo or not index.exists():
        return []
    with closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True)) as database:
        clones = database.execute("SELECT path FROM repos WHERE repo = ? AND ref = ?", (repo["repo"], repo["rev"]))
        manifests = [load_manifest(f"{path}/.pre-commit-hooks.yaml") for (path,) in clones]
    return next((hook["stages"] for manifest in manifests for hook in manifest if hook["id"] == hook_id), [])
