"""One warm pytest for each worker."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import time
from pathlib import Path
from typing import Self

from twinhook.engine.session import Session
from twinhook.engine.worker import Worker
from twinhook.process.fork_server import ForkServer
from twinhook.process.group import Spawn, Start, spawn
from twinhook.registry.model import Control
from twinhook.registry.shell import simple_words
from twinhook.tools.tool import PROBES

_PYTHON = re.compile(r"(.*/)?python[\d.]*")
_CACHE_KEPT = 7 * 24 * 3600
"""Seconds for which unused bytecode, and the list of libraries to preload, are kept."""


class WarmRunners:
    """A server reads pytest's settings as it starts, so its worker must hold no mutation then."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._cache = session.state.folder / "warm"
        self._warm: dict[Worker, ForkServer] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for warm in self._warm.values():
            warm.close()
        with contextlib.suppress(OSError):
            for entry in self._cache.iterdir() if self._warm else ():
                if time.time() - entry.stat().st_mtime > _CACHE_KEPT:
                    entry.unlink()

    def begin(self, worker: Worker, control: Control) -> ForkServer | None:
        """Have the control's server running on a worker, without waiting for it."""
        if not (server := self._server(worker, control)):
            return None
        if worker in self._warm and self._warm[worker].server != server:
            self._warm.pop(worker).close()
        if worker not in self._warm:
            with contextlib.suppress(OSError):
                self._cache.mkdir(exist_ok=True)
            self._warm[worker] = ForkServer(server, self._session.guardian, self._session.stop)
        return self._warm[worker]

    def spawner(self, worker: Worker, control: Control) -> Spawn:
        warm = self.begin(worker, control)
        return warm.fork if warm and warm.ready() else spawn

    def _server(self, worker: Worker, control: Control) -> Start | None:
        """None unless the control's interpreter is plain to see."""
        words = simple_words(control.run or ())
        if not words or worker.isolation(control) in ("sandbox", "wrap"):
            return None
        cold = worker.start(control, words, scratch=worker.root)
        if words[1:3] == ("-m", "pytest"):
            python, first_on_path, arguments = words[0], cold.cwd, words[3:]
        elif os.path.basename(words[0]) == "pytest" and (script := _script(words[0], cold)):
            python, first_on_path, arguments = _interpreter(script), script.resolve().parent, words[1:]
        else:
            return None
        settings = {
            "first_on_path": str(first_on_path),
            "projects": [str(worker.root), str(self._session.root)],
            "private": worker.copy is not None,
            "bytecode": str(self._cache),
            "preload": str(self._cache / hashlib.sha256(ascii((words, control.cwd, control.env)).encode()).hexdigest()),
        }
        argv = (python, str(PROBES / "twinhook_pytest_server.py"), "{channel}", json.dumps(settings), *arguments)
        return Start(argv, cold.cwd, cold.env) if _PYTHON.fullmatch(python) else None


def _script(name: str, cold: Start) -> Path | None:
    found = shutil.which(str(cold.cwd / name) if "/" in name else name, path=cold.env.get("PATH"))
    return Path(found) if found else None


def _interpreter(script: Path) -> str:
    with contextlib.suppress(OSError), script.open("rb") as file:
        return os.fsdecode(file.readline(4096)).removeprefix("#!").strip()
    return ""
