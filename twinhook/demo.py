"""Play the bundled examples through the real command line, in a temporary folder."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twinhook import bundle
from twinhook.errors import CONSENT, Exit, NoFence
from twinhook.git.command import git
from twinhook.mutations.edits import Patch
from twinhook.mutations.plan import plan
from twinhook.process.fence.native import require_fence
from twinhook.process.system import PIPE_ENCODING
from twinhook.reports.text import styled
from twinhook.tools.user_environment import user_environment
from twinhook.workspace import files

Say = Callable[[str], None]
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Story:
    """One example: a weak control, and the mend that makes it catch its mutations."""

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
        return [*_audit(stage), *_feature(stage), *_script(stage), *_shop(stage), *_fix(stage)]


class _Stage:
    """Runs the stories' commands in copies of the examples, apart from the user's own state."""

    def __init__(self, folder: Path, say: Say) -> None:
        self.folder = folder
        self.say = say
        self._stories = 0
        # Nothing of the demo may reach the user's own ledger, cache or job summary.
        env = {k: v for k, v in user_environment().items() if not k.startswith(("TWINHOOK_", "GITHUB_STEP_"))}
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path(env)])
        self._env = env | {"PATH": path, "TWINHOOK_CACHE": str(folder / "cache")}
        try:
            require_fence()
        except NoFence:  # The defects of these examples are known to harm nothing.
            self._env["GIT_CONFIG_PARAMETERS"] = f"'{CONSENT}=false'"

    def copy(self, example: str, name: str) -> Path:
        source = bundle.folder("examples") / example
        return Path(shutil.copytree(source, self.folder / name, ignore=shutil.ignore_patterns("__pycache__")))

    def begin(self, title: str) -> None:
        self._stories += 1
        self.say(styled(f"{self._stories}. {title}", "yellow"))

    def twinhook(self, project: Path, *arguments: str) -> dict[str, Any]:
        """Run a command, and give its JSON."""
        report: dict[str, Any] = json.loads(self.run(project, arguments, "--json").stdout or "{}")
        return report

    def run(self, project: Path, arguments: Sequence[str], *unshown: str) -> subprocess.CompletedProcess[str]:
        self.say(styled(f"$ twinhook {' '.join(arguments)}", "cyan"))
        argv = [sys.executable, "-P", "-m", "twinhook", *arguments, *unshown]
        done = subprocess.run(
            argv, cwd=project, env=self._env, capture_output=True, encoding=PIPE_ENCODING, errors="replace"
        )
        # The logs go with the folder.
        lines = [line for line in done.stderr.splitlines() if line and not line.strip().startswith("Log")]
        self.say("".join(f"{line}\n" for line in lines))
        return done


def _start_history(project: Path) -> None:
    identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.org")
    for step in (("init", "-q"), ("add", "-A"), (*identity, "commit", "--allow-empty", "-qm", "Start")):
        git(project, *step, env=_NO_SETTINGS)


def _stage_test(project: Path, test: Path) -> None:
    shutil.copy(test, project / "test_shipping.py")
    git(project, "add", "-A", env=_NO_SETTINGS)


def _audit(stage: _Stage) -> Iterator[str]:
    stage.begin("A project has three green tests. One of them cannot fail, and one function is tested by none.")
    report = stage.twinhook(stage.copy("audit", "audit"), "audit")
    verdicts = [[each["verdict"] for each in report.get(kind, ())] for kind in ("tests", "functions")]
    if verdicts != [["caught", "survived", "caught"], ["caught", "survived", "caught"]]:
        yield "the audit"


def _feature(stage: _Stage) -> Iterator[str]:
    stage.begin("A commit adds a function, and a green test that only asks whether it returns something.")
    example, project = bundle.folder("examples") / "feature", stage.folder / "feature"
    project.mkdir()
    _start_history(project)
    shutil.copy(example / "shipping.py", project)
    _stage_test(project, example / "candidates/test_hollow.py")
    if stage.run(project, ("hook", "pre-commit")).returncode != Exit.REJECTED:
        yield "the hollow test"
    stage.say(styled("Mended: The test asserts the price, so the hook has nothing to say.", "green"))
    _stage_test(project, example / "candidates/test_exact.py")
    if stage.run(project, ("hook", "pre-commit")).returncode != Exit.VERIFIED:
        yield "the exact test"


def _script(stage: _Stage) -> Iterator[str]:
    stage.begin("A check script has never been seen to fail. twinhook finds its defects in the files that it reads.")
    shop = stage.copy("shop", "script")
    registry = "version: 1\ncontrols:\n  contrast:\n    run: [python3, scripts/check_contrast.py]\n"
    (shop / "twinhook.yaml").write_text(registry, encoding="utf-8")
    stage.twinhook(shop, "suggest", "contrast", "--limit", "3", "--write")
    if stage.twinhook(shop, "run").get("verdict") != "verified":
        yield "the script's new twin"


def _shop(stage: _Stage) -> Iterator[str]:
    for story in STORIES:
        stage.begin(story.title)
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
    stage.begin("One bug, one fix, and four regression tests that all pass on it.")
    example, project = bundle.folder("examples") / "fix", stage.copy("fix/before", "fix")
    _start_history(project)
    shutil.copy(example / "after/shipping.py", project)
    for name, (what, verdict) in CANDIDATES.items():
        stage.say(f"A test that {what}:")
        _stage_test(project, example / f"candidates/test_{name}.py")
        options = ("--attempts", "1", "--timeout", "3") if name == "hangs" else ()
        if stage.twinhook(project, "check", *options).get("verdict") != verdict:
            yield f"the {name} test"
