"""vitest, through a reporter that is added beside the user's."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.tools.events import RunEvents
from twinhook.tools.launch import Launch
from twinhook.tools.node import CONFIG_ENDINGS, RELAY_SERVER, NodeRunner, escaped, main_problem, preload, thrown
from twinhook.tools.project import ProjectFiles, UsualCommand
from twinhook.tools.reading import Reading
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_HERE = Path(__file__).resolve().parent
_TIMEOUT = re.compile(r"(Test|Hook) timed out in \d+")
_COUNTED = re.compile(r"expected (number of assertions|any number of assertion)")
_FIXTURE = re.compile(r"at (async )?(resolveFixture|callFixtureCleanup|callCleanupHooks|callTestHooks)")
# Nobody awaits a fixture, so after its first `await` the stack ends with its name. A named callback looks the same.
_MAYBE_FIXTURE = re.compile(r"at (async )?\w+ \((\w:)?[/\\][^\n]*\)(\n[^\n]*\(node:[^\n]*)*$")


class Vitest(NodeRunner):
    """Reads vitest's results from its reporter."""

    name = "vitest"
    command = ("vitest", "run")
    package = "vitest"
    imports = ("vitest",)
    after_file = " > "
    settings = (
        "package.json",
        *(
            f"{stem}.{ending}"
            for stem in ("vitest.config", "vitest.workspace", "vite.config")
            for ending in CONFIG_ENDINGS
        ),
    )
    last_lines = r" +Duration  .*"
    passes_over_files = True
    relay_server = RELAY_SERVER

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        """Settings that list `projects` work only from their own folder, and vitest finds them from any below it."""
        settings = files.nearest(folder, *cls.settings[1:]) or ""
        lists_projects = "workspace" in settings or re.search(r"\b(projects|workspace)\s*:", files.text(settings))
        home = posixpath.dirname(settings) or "." if lists_projects else folder
        return (replace(usual, folder=home) for usual in super().commands_for(home, tests, files, env))

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "vitest.jsonl"
        # Versions differ in what they put between the titles that a pattern is matched against.
        titles = ["(?: | > )".join(map(escaped, test.names)) for test in self.part.tests]
        request = self.request(self._report)
        request["pattern"] = f"^(?:{'|'.join(titles)})$" if titles else self.wanted_titles()
        preload(launch, _HERE / "twinhook_vitest.cjs", request)

    def read(self, exit: int | None) -> Reading | None:
        run = RunEvents(self.name)
        for event in run.follow(self._report):
            if event["event"] == "result":
                run.add(self._result(event))
            elif exit:  # A project may choose to ignore unhandled errors.
                run.add(thrown(TestId(self.name), event["error"], self.launch.root, in_body=False))
        return run.reading(exit)

    def _result(self, event: dict[str, Any]) -> Passed | Problem:
        test = self.id_in(event["file"], event["names"])
        if event["state"] == "pass":
            return Passed(test, event["seconds"])
        return main_problem(
            [self._problem(test, error, event) for error in event["errors"]] or [Problem(test, "crash")]
        )

    def _problem(self, test: TestId, error: dict[str, Any], event: dict[str, Any]) -> Problem:
        error["matcher"] |= bool(_COUNTED.match(error["message"]))
        in_body = not (event["suite"] or event["inHook"] or _FIXTURE.search(error["stack"]))
        problem = thrown(test, error, self.launch.root, in_body)
        if _TIMEOUT.match(error["message"]):
            return replace(problem, outcome="timeout")
        if event["suite"] and not event["inHook"]:
            cause = problem.message.replace(":\n", ": ", 1).partition("\n")[0]  # What follows quotes the source.
            return replace(problem, outcome="broken", message=cause.replace(f"{self.launch.root}/", ""))
        doubtful = "node_modules" not in error["stack"] and _MAYBE_FIXTURE.search(error["stack"])
        return replace(problem, certain=False) if doubtful and problem.outcome == "failure" else problem
