"""Give a private copy its own build folder, where a variable or a setting names one outside the copy."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twinhook.tools import either, specs
from twinhook.tools.spec import BuildFolder

_FOLDERS = [folder for spec in specs() for folder in spec.build_folders]
_SETTINGS = tuple(file for folder in _FOLDERS for file in folder.files)
_PROJECT_PLACEHOLDER = f"^(?:{either(folder.placeholder for folder in _FOLDERS)})"


def build_settings(names: Iterable[str]) -> list[str]:
    """Pick the files that may name a build folder."""
    return [name for name in names if name.endswith(_SETTINGS)]


def own_build_folders(
    env: Mapping[str, str], copy: Path, cwd: Path, settings: Sequence[str], builds: Path
) -> dict[str, str]:
    """Give the variables that move shared build folders under `builds`. `settings` are the copy's `build_settings`."""
    own = {}
    for folder in _FOLDERS:
        named = [(cwd, env[variable]) for variable in folder.variables if env.get(variable)]
        values = named[:1] or _settings(folder, env, copy, cwd, settings)
        if any(_leaves(copy, base, value) for base, value in values):
            own[folder.variables[0]] = str(builds / folder.variables[0].lower())
    return own


def _leaves(copy: Path, base: Path, value: str) -> bool:
    value = re.sub(_PROJECT_PLACEHOLDER, ".", value)
    if value.startswith(("{", "~")):  # The tool fills in a folder, such as the user's home.
        return True
    return not Path(os.path.normpath(base / value)).is_relative_to(copy)


def _settings(
    folder: BuildFolder, env: Mapping[str, str], copy: Path, cwd: Path, names: Sequence[str]
) -> Iterator[tuple[Path, str]]:
    """Read every value that may apply, with the folder it is relative to. A script may start the tool anywhere."""
    for file in folder.files:
        bases = {cwd, *(copy / name.removesuffix(file) for name in names if f"/{name}".endswith(f"/{file}"))}
        paths = {base / file: base for base in bases}
        if folder.home:
            variable, default = folder.home
            home = Path(env.get(variable) or Path(env.get("HOME", "/"), default))
            paths |= {up / file: up for up in cwd.parents} | {home / os.path.basename(file): home.parent}
        for path, base in paths.items():
            yield from ((base, value) for value in _values(path, folder.keys))


def _values(path: Path, keys: tuple[str, ...]) -> Iterator[str]:
    document = _document(path, keys)
    for key in keys:
        value: Any = document
        for part in key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        if isinstance(value, str):
            yield value


def _document(path: Path, keys: tuple[str, ...]) -> Mapping[str, Any]:
    """Parse a settings file. A broken one counts as empty, because its tool will report it."""
    try:
        text = path.read_text("utf-8") if path.is_file() else ""
    except (OSError, ValueError):
        return {}
    return _parsed(text, path.suffix) if any(key.rpartition(".")[2] in text for key in keys) else {}


def _parsed(text: str, suffix: str) -> Mapping[str, Any]:
    import configparser  # Late: few projects name a build folder.
    import tomllib

    try:
        if suffix not in (".ini", ".cfg"):
            return tomllib.loads(text)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return {name: dict(section) for name, section in parser.items()}
    except (ValueError, configparser.Error):
        return {}
