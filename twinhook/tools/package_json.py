"""A project's package.json. One that cannot be read counts as empty: the package manager will say why."""

import json
import os
from pathlib import Path
from typing import Any


def package_scripts(cwd: Path) -> dict[str, str]:
    """Those of the nearest package.json, which is the one that a package manager takes."""
    folder = next((folder for folder in (cwd, *cwd.parents) if os.path.isfile(folder / "package.json")), cwd)
    scripts = _table(_package(folder).get("scripts"))
    return {name: script for name, script in scripts.items() if isinstance(script, str)}


def uses(folder: Path, tool: str) -> bool:
    """Whether the folder's own package.json configures the tool or depends on it."""
    package = _package(folder)
    return any(tool in _table(part) for part in (package, package.get("dependencies"), package.get("devDependencies")))


def _package(folder: Path) -> dict[str, Any]:
    try:
        return _table(json.loads((folder / "package.json").read_bytes()))
    except (OSError, ValueError, RecursionError):
        return {}


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
