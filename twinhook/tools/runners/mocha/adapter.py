"""mocha, through a module that NODE_OPTIONS loads into it and its workers."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.languages.outline import Wanted
from twinhook.tools.events import RunEvents
from twinhook.tools.launch import Launch
from twinhook.tools.node import NodeRunner, preload, thrown
from twinhook.tools.reading import Reading
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_TIMEOUT = re.compile(r"[Tt]imeout of \d+ms exceeded")


class Mocha(NodeRunner):
    """Reads mocha's results from its probe."""

    name = "mocha"
    command = ("mocha",)
    package = "mocha"
    imports = ("mocha",)
    separator = " "
    settings = (
        "package.json",
        "test/mocha.opts",
        *(f".mocharc.{ending}" for ending in ("js", "cjs", "mjs", "json", "jsonc", "yml", "yaml")),
    )
    valued_options = ("--config", "--require", "-r", "--file", "--ignore", "--exclude", "--reporter", "-R", "-p")
    # The failures follow the totals, each line indented or empty.
    last_lines = r" +\d+ passing \(\w+\)(\n( .*)?$)*"
    passes_over_files = True

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        # Only a space stands between the titles of a typed id.
        titles = (" ".join(test.names[:count]) for count in range(1, len(test.names) + 1))
        is_typed = wanted.named and test.file == wanted.file and " ".join(wanted.names) in titles
        return is_typed or super().is_wanted(test, wanted)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "mocha.jsonl"
        request = self.request(self._report)
        request["titles"] = [" ".join(test.names) for test in self.part.tests if test.names]
        request["sharedFolders"] = [str(launch.root / each) for each in self.folders if self.folders.count(each) > 1]
        preload(launch, Path(__file__).with_name("twinhook_mocha.cjs"), request)

    def read(self, exit: int | None) -> Reading | None:
        run = RunEvents(self.name)
        for event in run.follow(self._report):
            test = self.id_in(event["file"], event["names"]) if event.get("file") else TestId(self.name)
            match event["event"]:
                case "begin":
                    run.begin(test)
                case "end":
                    run.end(test)
                case "pass":
                    run.add(Passed(test, event["seconds"]))
                case "fail":
                    run.add(self._problem(test, event))
                case "unloaded":
                    problem = thrown(test, event["error"], self.launch.root, in_body=False)
                    run.add(replace(problem, outcome="broken", message=problem.message.partition("\n")[0]))
        return run.reading(exit)

    def _problem(self, test: TestId, event: dict[str, Any]) -> Problem:
        problem = thrown(test, event["error"], self.launch.root, event["inBody"])
        return replace(problem, outcome="timeout") if _TIMEOUT.match(event["error"]["message"]) else problem
