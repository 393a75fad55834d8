"""A wheel installed apart from the user's packages, and a stopwatch."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    measure: str
    seconds: float
    result: str = ""

    def __str__(self) -> str:
        took = f"{self.seconds * 1000:.0f} ms" if self.seconds < 1 else f"{self.seconds:.1f} s"
        return f"| {self.measure} | {took} | {self.result} |"


class Lab:
    NEEDED_BY_SUITES = ("pytest", "pyyaml", "markupsafe", "trio")

    def __init__(self, folder: Path, checkout: Path, rounds: int, jobs: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self.jobs = jobs
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "GIT_", "TWINHOOK", "PYTEST"))}
        self.tools = self.environment("tools", str(checkout))
        self.user = self.environment("user", *self.NEEDED_BY_SUITES)
        self.twinhook = self.tools / "twinhook"
        self.env |= {
            "PATH": os.pathsep.join([str(self.user), os.environ["PATH"]]),
            "TWINHOOK_CACHE": str(folder / "cache"),
            "GIT_CONFIG_GLOBAL": os.devnull,
        }

    def environment(self, name: str, *packages: str) -> Path:
        self.run(self.folder, sys.executable, "-m", "venv", name)
        self.run(self.folder, self.folder / name / "bin/pip", "install", "--quiet", *packages)
        return self.folder / name / "bin"

    def run(self, cwd: Path, *argv: object, exit: int | None = 0, env: Mapping[str, str] | None = None) -> str:
        """A wrong exit code ends the benchmark: a quick wrong answer is no result."""
        words = list(map(str, argv))
        done = subprocess.run(words, cwd=cwd, env=self.env | dict(env or {}), capture_output=True, text=True)
        if exit is not None and done.returncode != exit:
            sys.exit(f"{' '.join(words)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def project(self, name: str, files: Mapping[str, str]) -> Path:
        """A repository whose one commit holds `files` and whatever is in the folder already."""
        root = self.folder / name
        write(root, {".gitignore": "__pycache__/\n.pytest_cache/\nnode_modules/\ntarget/\n", **files})
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0")
        for step in (("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "Start")):
            self.run(root, "git", *step)
        return root


def write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
        if text.startswith("#!"):
            (root / name).chmod(0o755)


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def medians(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """The actions take turns, so that a change in the machine's speed falls on all of them."""
    times = [[timed(action) for action in actions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]
