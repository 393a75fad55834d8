"""Play the bundled examples through the real command line, in a temporary folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinhook import bundle
from twinhook.git.command import git
from twinhook.mutations.edits import Patch
from twinhook.mutations.plan import plan
from twinhook.reports.text import styled
from twinhook.tools.user_environment import user_environment
from twinhook.workspace import files

Say = Callable[[str], None]


@dataclass(frozen=True)
class Story:
    control: str
    title: str
    mend: str
    wrong: tuple[str, ...]
    """The twin's verdict before the mend, then each mutation's."""


STORIES = (
    Story(
        "contrast",
        "A script guards the contrast of text, but trusts the rules that it is given.",
        "It also checks the minimum, and that the rule is written down.",
        ("rejected", "caught", "survived", "survived"),
    ),
    Story(
        "stock",
        '"Never sell the last item twice" is green without its guard: SQLite refuses instead.',
        "The test asserts the kind of refusal.",
        ("rejected", "survived"),
    ),
    Story(
        "roles",
        "The authorisation tests try a manager and a customer, and nobody else.",
        "A test tries roles that nobody expected.",
        ("rejected", "survived"),
    ),
    Story(
        "links", "The link check has been dead since a page moved.", "It finds the pages itself.", ("dead", "not-run")
    ),
    Story(
        "criteria",
        "Every acceptance criterion cites a test. Nothing asks whether the test exists.",
        "The script looks each one up.",
        ("rejected", "survived"),
    ),
)
CANDIDATES = {
    "weak": ("passes on the old code too", "rejected"),
    "strong": ("fails on the old code by an assertion", "verified"),
    "throws": ("only throws on the old code", "rejected"),
    "hangs": ("hangs on the old code", "inconclusive"),
}


def play(say: Say) -> list[str]:
    """Gives the scenes whose verdicts were not the ones that they should be."""
    with tempfile.TemporaryDirectory(prefix="twinhook-demo-") as name:
        stage = _Stage(Path(name).resolve(), say)
        return [*_shop(stage), *_fix(stage)]


class _Stage:
    def __init__(self, folder: Path, say: Say) -> None:
        self.folder = folder
        self.say = say
        # Nothing of the demo may reach the user's own ledger, cache or job summary.
        env = {k: v for k, v in user_environment().items() if not k.startswith(("TWINHOOK_", "GITHUB_STEP_"))}
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path(env)])
        self._env = env | {"PATH": path, "TWINHOOK_CACHE": str(folder / "cache")}

    def copy(self, example: str, name: str) -> Path:
        source = bundle.folder("examples") / example
        return Path(shutil.copytree(source, self.folder / name, ignore=shutil.ignore_patterns("__pycache__")))

    def twinhook(self, project: Path, *arguments: str) -> dict[str, Any]:
        self.say(styled(f"$ twinhook {' '.join(arguments)}", "cyan"))
        argv = [sys.executable, "-P", "-m", "twinhook", *arguments, "--json"]
        done = subprocess.run(argv, cwd=project, env=self._env, capture_output=True, errors="replace", check=False)
        # The logs go with the folder.
        self.say(
            "".join(f"{line}\n" for line in done.stderr.splitlines() if line and not line.strip().startswith("Log"))
        )
        report: dict[str, Any] = json.loads(done.stdout or "{}")
        return report


def _shop(stage: _Stage) -> Iterator[str]:
    for number, story in enumerate(STORIES, 1):
        stage.say(styled(f"{number}. {story.title}", "yellow"))
        shop = stage.copy("shop", f"{story.control}-wrong")
        for change in plan([Patch(f"stories/{story.control}.patch")], files.reader(shop)):
            assert change.after
            files.write(shop / change.path, change.after)
        if _verdicts(stage.twinhook(shop, "run", story.control)) != story.wrong:
            yield f"{story.control}, before the mend"
        stage.say(styled(f"Mended: {story.mend}", "green"))
        mended = _verdicts(stage.twinhook(stage.copy("shop", story.control), "run", story.control))
        if mended != ("verified", *["caught"] * (len(story.wrong) - 1)):
            yield f"{story.control}, mended"


def _verdicts(report: dict[str, Any]) -> tuple[str, ...]:
    return tuple(part["verdict"] for twin in report.get("twins", ()) for part in (twin, *twin["mutations"]))


def _fix(stage: _Stage) -> Iterator[str]:
    stage.say(styled(f"{len(STORIES) + 1}. One bug, one fix, and four regression tests that all pass on it.", "yellow"))
    example, project = bundle.folder("examples") / "fix", stage.copy("fix/before", "fix")
    alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.org")
    for step in (("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "Charge for shipping")):
        git(project, *step, env=alone)
    shutil.copy(example / "after/shipping.py", project)
    for name, (what, verdict) in CANDIDATES.items():
        stage.say(f"A test that {what}:")
        shutil.copy(example / f"candidates/test_{name}.py", project / "test_shipping.py")
        git(project, "add", "-A", env=alone)
        options = ("--attempts", "1", "--timeout", "3") if name == "hangs" else ()
        if stage.twinhook(project, "check", *options).get("verdict") != verdict:
            yield f"the {name} test"
