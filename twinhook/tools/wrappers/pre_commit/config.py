"""Read the hooks of a .pre-commit-config.yaml."""

import re
from dataclasses import dataclass
from typing import Any

from twinhook.errors import RegistryError
from twinhook.tools.project import ProjectFiles

CONFIG = ".pre-commit-config.yaml"
_FIXER = re.compile(r"format|fmt|fix|whitespace|black|isort|prettier|upgrade|reorder|sort|line-ending|lock$")


@dataclass(frozen=True)
class Hook:
    """One hook of pre-commit's configuration."""

    id: str
    alias: str = ""
    entry: str = ""
    """Its command, if this file gives it."""
    stages: tuple[str, ...] = ()
    """Empty if this file does not say. The hook's own repository may."""

    def is_called(self, name: str) -> bool:
        return name in (self.id, self.alias)

    @property
    def may_rewrite(self) -> bool:
        """Guess from its id whether it changes files."""
        return _FIXER.search(self.id) is not None


def hooks(files: ProjectFiles, file: str = CONFIG) -> list[Hook]:
    """List the hooks of a configuration. Raises `RegistryError` if it is not YAML."""
    if not files.text(file):
        return []
    from ruamel.yaml import YAML  # Late: it is slow to import, and few controls need it.
    from ruamel.yaml.error import YAMLError

    yaml = YAML(typ="safe")
    yaml.allow_duplicate_keys = True  # As pre-commit does.
    try:
        config = yaml.load(files.text(file))
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or error
        raise RegistryError(file, mark.line + 1 if mark else 1, f"not valid YAML: {cause}") from None
    entries = [hook for repo in _items(config, "repos") for hook in _items(repo, "hooks")]
    return [_hook(entry, config) for entry in entries if isinstance(entry, dict) and entry.get("id")]


def readable_hooks(files: ProjectFiles) -> list[Hook]:
    """List the hooks of the root's configuration, or none if it cannot be read: pre-commit will say why."""
    try:
        return hooks(files)
    except RegistryError:
        return []


def _hook(entry: dict[str, Any], config: object) -> Hook:
    # `default_stages` gives way to the stages that a hook's repository declares, so it is sure only for a local hook.
    stages = _items(entry, "stages") or (_items(config, "default_stages") if "entry" in entry else [])
    return Hook(str(entry["id"]), str(entry.get("alias", "")), str(entry.get("entry", "")), tuple(map(str, stages)))


def _items(table: object, key: str) -> list[Any]:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, list) else []
