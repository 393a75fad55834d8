"""Choose the entries of node_modules that a private copy needs as real files.

Node follows a link to its real path. A linked package therefore sees the user's tree around it, and writes there.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from twinhook import paths
from twinhook.tools.folders import PACKAGES

_CACHES = frozenset({".cache", ".vite", ".vitest", ".vite-temp", ".tmp"})
_MANAGERS_OWN = frozenset({".bin", ".pnpm", ".store", ".bun", ".deno"})
_LOAD_GENERATED_CODE = ("@prisma/client", "@zenstackhq/runtime")
_FIND_THE_PROJECT_FROM_THEIR_PATH = ("module-alias", "app-root-path")
_VITE_SETTINGS = re.compile(r"(^|/)vite(st)?\.[^/]*[jt]s(on)?$")
_SETUP_FILES = re.compile(r"""setupFiles["']?\s*[:=]\s*(\[[^\]]*\]|[^\n]*)""")
_QUOTED_PACKAGE = re.compile(r"""["'`](?:[./]*node_modules/)?((?:@[\w.-]+/)?\w[\w.-]*)[^"'`]*["'`]""")


def holds_packages(path: Path) -> bool:
    """Whether this is node_modules, or a scope or the `.bin` in it."""
    if path.parent.name == PACKAGES:
        return path.name == ".bin" or path.name.startswith("@")
    return path.name == PACKAGES


def is_package_cache(path: Path) -> bool:
    return path.parent.name == PACKAGES and path.name in _CACHES


def is_generated(path: Path) -> bool:
    """Whether a generator wrote this entry, as Prisma writes `.prisma`. No package's name starts with a dot."""
    if path.parent.name != PACKAGES:
        return False
    return path.name == "@generated" or (path.name.startswith(".") and path.name not in _MANAGERS_OWN)


def is_project_code(real: Path, project: Path) -> bool:
    """Whether a package's real path is in the project's own code, as that of a workspace is."""
    return real.is_relative_to(project) and PACKAGES not in real.relative_to(project).parts


def setup_packages(root: Path, names: Iterable[str]) -> set[str]:
    """Find the packages in Vitest's `setupFiles`. Vite refuses such a file when it lies outside the project."""
    found: set[str] = set()
    for name in names:
        if "vite" in name and _VITE_SETTINGS.search(name) and os.path.isfile(root / name):
            with contextlib.suppress(OSError):
                for listed in _SETUP_FILES.findall((root / name).read_text("utf-8", errors="replace")):
                    found.update(_QUOTED_PACKAGE.findall(listed))
    return found


def to_copy(folder: Path, project: Path, also: Iterable[str]) -> set[Path]:
    """List the packages of a node_modules `folder` that would lead back to the user's tree if they were linked."""
    if folder.name != PACKAGES:
        return set()
    packages = list(_packages(folder))
    workspaces = {name for name, entry in packages if paths.is_link(entry) and is_project_code(_real(entry), project)}
    installed = [(name, entry.path) for name, entry in packages if not paths.is_link(entry)]
    installed += _in_pnpm_store(folder)
    leading_back = workspaces | {name for name, _ in installed if name in _LOAD_GENERATED_CODE}
    wanted = {*_with_dependents(leading_back, installed), *_FIND_THE_PROJECT_FROM_THEIR_PATH, *also}
    return {Path(path) for name, path in installed if name in wanted}


def _real(entry: os.DirEntry[str]) -> Path:
    written = paths.link_target(entry)
    if PACKAGES in written:  # pnpm links a thousand packages into its store, and resolving each is slow.
        return Path(os.path.dirname(entry), written)
    return Path(os.path.realpath(entry))


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _packages(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in _entries(folder):
        if entry.name.startswith("@"):
            yield from ((f"{entry.name}/{inner.name}", inner) for inner in _entries(entry.path))
        elif not entry.name.startswith("."):
            yield entry.name, entry


def _in_pnpm_store(folder: Path) -> Iterator[tuple[str, str]]:
    """pnpm keeps `@scope/name` in `.pnpm/@scope+name@VERSION/node_modules/@scope/name`."""
    for entry in _entries(folder / ".pnpm"):
        if found := re.match(r"(@?[^@]+)@", entry.name):
            name = found[1].replace("+", "/")
            yield name, os.path.join(entry.path, PACKAGES, name)


def _with_dependents(names: set[str], installed: list[tuple[str, str]]) -> set[str]:
    if not names:
        return names
    needs = [(name, _dependencies(path)) for name, path in installed]
    while more := {name for name, needed in needs if name not in names and not names.isdisjoint(needed)}:
        names = names | more
    return names


def _dependencies(package: str) -> set[str]:
    try:
        with open(os.path.join(package, "package.json"), "rb") as file:
            manifest = json.load(file)
        return {*manifest.get("dependencies", ()), *manifest.get("peerDependencies", ())}
    except (OSError, ValueError, AttributeError, TypeError):
        return set()
