"""Read the problems that the Python probes report."""

import contextlib
import functools
import itertools
from dataclasses import replace
from typing import Any

from twinhook.tools.events import problem_of
from twinhook.tools.launch import Launch
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

_LAYOUTS = (".", "src", "lib")
"""The folders from which a project's packages are usually installed."""


class PythonProblems:
    """Those of one run. Ask while its world is still applied."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._own_file = functools.cache(self._find_own_file)

    def of(self, test: TestId, event: dict[str, Any]) -> Problem:
        frames = tuple(dict.fromkeys(filter(None, map(self._own_file, event["frames"]))))
        return replace(problem_of(test, event), frames=frames)

    def _find_own_file(self, name: str) -> str | None:
        """Give a traceback's file from the root, if it is the project's or an installed copy of one, as under tox."""
        root, path = self._launch.root, (self._launch.cwd / name).resolve()
        _, is_installed, inside = path.as_posix().rpartition("/site-packages/")
        if not is_installed:
            return path.relative_to(root).as_posix() if path.is_relative_to(root) else None
        for home, layout in itertools.product((self._launch.cwd, root), _LAYOUTS):
            with contextlib.suppress(OSError):
                if (home / layout / inside).read_bytes() == path.read_bytes():
                    return self._launch.from_root(str(home / layout / inside))
        return None
