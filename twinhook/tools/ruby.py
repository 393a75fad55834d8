"""What RSpec and minitest share: the request to their probes, and the reading of their events."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from twinhook.languages.outline import ANY, Wanted
from twinhook.tools.declared_tests import names_at
from twinhook.tools.events import RunEvents, problem_of
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles
from twinhook.tools.reading import Reading
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed
from twinhook.verdict.test_id import TestId


class RubyRunner(Runner):
    """A description may be computed, so a test's names are those that its source has at its line.

    The description is its case.
    """

    language = "ruby"
    reads_all_it_runs = True

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        shown = [posixpath.relpath(wanted.file, folder), " ".join(wanted.names).replace(ANY, "*")]
        return TestId("::".join(filter(None, shown)), wanted.file, wanted.names)

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        """A typed description may be that of a group."""
        is_typed = len(wanted.names) == 1 and f"{''.join(test.case)} ".startswith(f"{wanted.names[0]} ")
        return super().is_wanted(test, wanted) or (test.file == wanted.file and is_typed)

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        file, _, description = text.partition("::")
        return Wanted(file, (description,)) if description and file in test_files else None

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / f"{self.name}.jsonl"
        self._project = ProjectFiles(launch.root)
        path = launch.scratch / f"{self.name}.request"
        path.write_bytes(b"".join(os.fsencode(f"{name}\0{value}\0") for name, value in self._request() if value))
        launch.env[f"TWINHOOK_{self.name.upper()}"] = str(path)

    def _request(self) -> Iterator[tuple[str, object]]:
        launch = self.launch
        yield from (("report", self._report), ("root", launch.root), ("cwd", launch.cwd))
        yield from (("files", launch.root / file) for file in self.part.files)
        yield from (("only", description) for test in self.part.tests for description in test.case)
        if stop := self.part.stop_at:
            yield from (("stop", True), ("stop_test", stop.test), ("stop_raises", stop.raises))

    def read(self, exit: int | None) -> Reading | None:
        run = RunEvents(self.name)
        for event in run.follow(self._report):
            test = self._id(event) if event["file"] else None
            match event["event"]:
                case "problem":
                    run.add(problem_of(test or TestId(self.name), event))
                case "begin" if test:
                    run.begin(test)
                case "skip" if test:
                    run.end(test)
                case "pass" if test:
                    run.add(Passed(test, event["seconds"]))
        return run.reading(exit)

    def _id(self, event: dict[str, Any]) -> TestId:
        shown, file, description = (
            self.launch.relative(event["file"]),
            self.launch.from_root(event["file"]),
            event["name"],
        )
        if not description:
            return TestId(shown, file)
        names = names_at(self._project, file, event["line"]) if event.get("line") else None
        return TestId(f"{shown}::{description}", file, names or [description], [description])
