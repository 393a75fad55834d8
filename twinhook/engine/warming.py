"""One warm pytest for each bench."""

import contextlib
import os
import re
import shutil
import threading
from pathlib import Path
from typing import Self

from twinhook.engine.bench import Bench
from twinhook.process.family import Spawn, Start, spawn
from twinhook.process.warm import Warm
from twinhook.registry.model import Control
from twinhook.runners.adapter import PROBES
from twinhook.runners.detect import simple_words

_PYTHON = re.compile(r"(.*/)?python[\d.]*")


class Warming:
    def __init__(self) -> None:
        self._warm: dict[Bench, tuple[Warm, contextlib.ExitStack]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for _warm, held in self._warm.values():
            held.close()

    def begin(self, bench: Bench, control: Control) -> None:
        """Start early, so that it is ready when the baseline is."""
        with self._lock:
            if bench not in self._warm and (found := _server(bench, control)):
                self._start(bench, found[0])

    def spawner(self, bench: Bench, control: Control) -> Spawn:
        """The caller holds the bench."""
        if not (found := _server(bench, control)):
            return spawn
        server, arguments = found
        with self._lock:
            if bench in self._warm and self._warm[bench][0].server != server:
                self._warm.pop(bench)[1].close()
            if bench not in self._warm:
                self._start(bench, server)
            return self._warm[bench][0].spawner(arguments)

    def _start(self, bench: Bench, server: Start) -> None:
        held = contextlib.ExitStack()
        self._warm[bench] = held.enter_context(Warm(server, bench.session.lifeline, bench.session.stop)), held


def _server(bench: Bench, control: Control) -> tuple[Start, tuple[str, ...]] | None:
    """How to start a server for a control, and pytest's arguments; None unless its interpreter is plain to see."""
    words = simple_words(control.run or ())
    if not words or bench.isolation(control) in ("sandbox", "wrap") or control.rewrites:
        return None
    cold = bench.start(control, words, scratch=bench.root)
    cwd, env = cold.cwd, cold.env
    if _PYTHON.fullmatch(words[0]) and words[1:3] == ("-m", "pytest"):
        python, first_on_path, arguments = words[0], cwd, words[3:]
    elif os.path.basename(words[0]) == "pytest" and (script := _script(words[0], cwd, env)):
        python, first_on_path, arguments = _interpreter(script), script.resolve().parent, words[1:]
    else:
        return None
    where = map(str, (first_on_path, bench.root, bench.session.root))
    argv = (python, str(PROBES / "twinhook_pytest_server.py"), "{channel}", *where)
    return (Start(argv, cwd, env), arguments) if _PYTHON.fullmatch(python) else None


def _script(name: str, cwd: Path, env: dict[str, str]) -> Path | None:
    found = shutil.which(str(cwd / name) if "/" in name else name, path=env.get("PATH"))
    return Path(found) if found else None


def _interpreter(script: Path) -> str:
    with contextlib.suppress(OSError), script.open("rb") as file:
        return os.fsdecode(file.readline(4096)).removeprefix("#!").strip()
    return ""
