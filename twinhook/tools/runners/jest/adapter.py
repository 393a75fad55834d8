"""jest, through a module that NODE_OPTIONS loads into it and its workers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.tools.events import events
from twinhook.tools.launch import Launch
from twinhook.tools.node import CONFIG_ENDINGS, RELAY_SERVER, NodeRunner, any_of, main_problem, preload, thrown
from twinhook.tools.reading import Reading, cut_short
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_COUNTED = ("expect.assertions(", "expect.hasAssertions(")
_OWN_REASON = re.compile(r"No tests found|Jest: (.*threshold|Coverage data for)")


class Jest(NodeRunner):
    """Reads jest's results from its probe."""

    name = "jest"
    command = ("jest",)
    package = "jest"
    imports = ("@jest/globals",)
    separator = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
    settings = ("package.json", *(f"jest.config.{ending}" for ending in CONFIG_ENDINGS))
    last_lines = r"(Time: +[\d.]+ m?s|Ran all test suites).*"
    passes_over_files = True
    relay_server = RELAY_SERVER

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] == "jest" or tuple(words[:2]) == ("react-scripts", "test")

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "jest.jsonl"
        self._explained = False
        request = self.request(self._report)
        request["pattern"] = any_of([" ".join(test.names) for test in self.part.tests]) or self.wanted_titles()
        preload(launch, Path(__file__).with_name("twinhook_jest.cjs"), request)

    def hear(self, line: str) -> str:
        self._explained |= bool(_OWN_REASON.match(line))
        return line

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        results: dict[str, list[Passed | Problem]] = defaultdict(list)
        running: set[TestId] = set()
        was_red = stopped = False
        for event in events(self._report):
            file = self.id_in(event.get("file", "."))
            test = self.id_in(event.get("file", "."), event.get("names", ()))
            match event["event"]:
                case "begin":
                    running.add(file)
                case "result":
                    results[test].append(self._result(test, event))
                case "exit":
                    was_red |= bool(event["code"])
                case "stopped":
                    stopped = True
                case "retry":
                    results[test].pop()
                case "end":
                    running.discard(file)
                    if event.get("error"):
                        results[file].append(self._file_problem(file, event))
        found = [result for attempts in results.values() for result in attempts]
        found += [cut_short(file, exit) for file in sorted(running)]
        reading = Reading.of_tests(found)
        if exit and not reading.problems and not self._explained and (was_red or not found):
            return Reading(not_understood="jest failed outside its tests, as it does on a bad configuration")
        return replace(reading, stopped=stopped)

    def _result(self, test: TestId, event: dict[str, Any]) -> Passed | Problem:
        problems = [self._problem(test, error) for error in event["errors"]]
        return main_problem(problems) if problems else Passed(test, event["seconds"])

    def _problem(self, test: TestId, error: dict[str, Any]) -> Problem:
        error["matcher"] |= error["message"].startswith(_COUNTED)
        problem = thrown(test, error, self.launch.root, error["inBody"])
        return replace(problem, outcome="timeout") if error["message"].startswith("Exceeded timeout of") else problem

    def _file_problem(self, file: TestId, event: dict[str, Any]) -> Problem:
        # The message of a syntax error goes on to quote the source.
        error = event["error"] | {"message": event["error"]["message"].strip().partition("\n")[0]}
        problem = thrown(file, error, self.launch.root, in_body=False)
        return problem if event["loaded"] else replace(problem, outcome="broken")
