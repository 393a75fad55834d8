"""Playwright Test, through a reporter that is added beside the user's."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.output.quoted_source import plain
from twinhook.tools.events import RunEvents
from twinhook.tools.launch import Launch
from twinhook.tools.node import CONFIG_ENDINGS, NodeSubcommand, escaped, main_problem, preload, thrown
from twinhook.tools.project import ProjectFiles, join
from twinhook.tools.reading import Reading
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_ARROW = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_TYPED_MESSAGE = re.compile(r"(?:(\w+)(?: \[\w+\])?: )?(.*)", re.DOTALL)
_TEST_FROM_OWN_FILE = re.compile(r"""\btest\b[^;'"]*?(?:from\s*|require\()['"](\.[^'"]*?)(?:\.[cm]?[jt]s)?['"]""")
_FIXTURE_FILES = 3
"""A spec may get its `test` through so many of the project's own files."""
_NO_ERROR = re.compile("No tests found|Testing stopped early after")
_RETRYING = "while waiting on the predicate"


class Playwright(NodeSubcommand):
    """Reads Playwright's results from its reporter."""

    name = "playwright"
    command = ("playwright", "test")
    package = "@playwright/test"
    imports = ("@playwright/test", "playwright/test")
    after_file = _ARROW
    separator = _ARROW
    settings = ("package.json", *(f"playwright.config.{ending}" for ending in CONFIG_ENDINGS))
    valued_options = ("--config", "-c", "--project", "--reporter", "--output")
    passes_over_files = True

    @classmethod
    def is_imported_by(cls, file: str, files: ProjectFiles) -> bool:
        for _ in range(_FIXTURE_FILES + 1):
            if super().is_imported_by(file, files):
                return True
            found = _TEST_FROM_OWN_FILE.search(files.text(file))
            if found is None:
                return False
            module = join(posixpath.dirname(file), found[1])
            paths = (f"{module}{index}.{ending}" for index in ("", "/index") for ending in CONFIG_ENDINGS)
            file = next(filter(files.is_file, paths), module)
        return False

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "playwright.jsonl"
        request = self.request(self._report)
        # The pattern is matched against the project, the file and all titles, each followed by its tags.
        titles = "|".join(escaped(test.names[-1]) for test in self.part.tests if test.names)
        request["pattern"] = f" (?:{titles})(?: @|$)" if titles else None
        preload(launch, Path(__file__).with_name("twinhook_playwright.cjs"), request)

    def read(self, exit: int | None) -> Reading | None:
        run = RunEvents(self.name)
        for event in run.follow(self._report):
            match event["event"]:
                case "begin":
                    run.begin(self._id(event))
                case "skip":
                    run.end(self._id(event))
                case "result":
                    run.add(self._result(self._id(event), event))
                case "error" if not _NO_ERROR.search(event["message"]):
                    run.add(self._outside_tests(event))
                case "reused" if not self.launch.has_setup:
                    doubt = f"Playwright used a server that was already running at {event['address']}"
                    return Reading(
                        not_understood=f"{doubt}, which may hold other code. Stop it, or start it in `setup`"
                    )
        return run.reading(exit)

    def _id(self, event: dict[str, Any]) -> TestId:
        test, project = self.id_in(event["file"], event["names"]), event["project"]
        return TestId(f"[{project}]{_ARROW}{test}", test.file, test.names, [project]) if project else test

    def _result(self, test: TestId, event: dict[str, Any]) -> Passed | Problem:
        if event["expected"]:
            return Passed(test, event["seconds"])
        if event["status"] == "passed":
            return Problem(test, "failure", message="Expected to fail, but passed.", certain=False)
        problem = main_problem([self._problem(test, error) for error in event["errors"]] or [Problem(test, "crash")])
        if event["status"] == "timedOut":
            return replace(problem, outcome="timeout")
        # The tests of a project that others depend on may be only their set-up.
        return replace(problem, certain=False) if event["isDependency"] and problem.outcome == "failure" else problem

    def _problem(self, test: TestId, error: dict[str, Any]) -> Problem:
        """A reporter gets no error, only its text, which starts with its type."""
        typed = _TYPED_MESSAGE.match(plain(error["message"]))
        assert typed
        kind, message = typed.groups()
        # `toPass` and `poll` fail with whatever their function threw.
        is_passed_on = kind != "Error" or (_RETRYING in message and "expect(" not in message)
        described = {
            "types": list(dict.fromkeys([kind, "Error"])) if kind else [],
            "message": message,
            "stack": error["stack"],
            "code": "MODULE_NOT_FOUND" if message.startswith("Cannot find module") else "",
            "matcher": error.get("inExpect") and not is_passed_on,
        }
        return thrown(test, described, self.launch.root, in_body=error.get("inBody", False))

    def _outside_tests(self, event: dict[str, Any]) -> Problem:
        problem = self._problem(TestId(self.name), event)
        cause = problem.message.partition("\n")[0].replace(f"{self.launch.root}/", "")  # The rest quotes the source.
        if cause.startswith("Timed out waiting"):
            return replace(problem, outcome="timeout", message=cause)
        return replace(problem, outcome="crash" if event["testing"] else "broken", message=cause)
