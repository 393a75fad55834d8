"""Load the tools and languages that other packages add by entry points."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from twinhook.errors import UsageError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def entry_points(group: str) -> "list[EntryPoint]":
    if not _is_any_installed():
        return []
    from importlib import metadata

    return sorted(metadata.entry_points(group=group), key=lambda point: point.name)


@contextlib.contextmanager
def loading(point: "EntryPoint") -> Iterator[None]:
    """Turn whatever goes wrong inside into an error that names the plug-in and its package."""
    try:
        yield
    except (Exception, SystemExit) as error:
        package = point.dist.name if point.dist else point.module
        raise UsageError(
            f"The plug-in `{point.name} = {point.value}` of {point.group} cannot be loaded: "
            f"{type(error).__name__}: {error}\nUpgrade or uninstall the package {package}."
        ) from error


@functools.cache
def _is_any_installed() -> bool:
    """Look for our groups in the text of each package's entry points. `importlib.metadata` is slow to import."""
    for folder in map(os.path.abspath, sys.path):
        names: list[str] = []
        with contextlib.suppress(OSError):
            names = [name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))]
        for name in names:
            with contextlib.suppress(OSError), open(f"{folder}/{name}/entry_points.txt", "rb") as file:
                if b"[twinhook." in file.read():
                    return True
    return False
