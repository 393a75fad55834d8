"""jest, through a module that NODE_OPTIONS loads into it and its workers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from twinhook.tools.events import events
from twinhook.tools.node import any_of, escaped, preload, telling, thrown
from twinhook.tools.tool import Launch, Reading, Tool, cut_short
from twinhook.verdict.facts import Passed, Problem

_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_COUNTED = ("expect.assertions(", "expect.hasAssertions(")
_OWN_REASON = re.compile(r"No tests found|Jest: .*coverage threshold")


class Jest(Tool):
    name = "jest"
    listens = True

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] == "jest" or tuple(words[:2]) == ("react-scripts", "test")

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "jest.jsonl"
        self._explained = False
        focus = launch.focus_in("javascript")
        files = [f"{escaped(str(launch.root / file))}$" for file in focus.files]
        names = [test.partition("::")[2].replace(_SEPARATOR, " ") for test in focus.tests]
        preload(launch, "jest", {"report": str(self._report), "files": files, "pattern": any_of(names)})

    def hear(self, line: str) -> str:
        self._explained |= bool(_OWN_REASON.match(line))
        return line

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        results: dict[str, list[Passed | Problem]] = defaultdict(list)
        running: set[str] = set()
        for event in events(self._report):
            file = self.launch.relative(event.get("file", "."))
            test = f"{file}::{_SEPARATOR.join(event.get('names', ()))}"
            match event["event"]:
                case "begin":
                    running.add(file)
                case "result":
                    results[test].append(self._result(test, event))
                case "retry":
                    results[test].pop()
                case "end":
                    running.discard(file)
                    if event.get("error"):
                        results[file].append(self._file_problem(file, event))
        found = [result for attempts in results.values() for result in attempts]
        found += [cut_short(file, exit) for file in sorted(running)]
        reading = Reading.of_tests(found)
        if exit and not reading.problems and not self._explained and (self.launch.direct or not found):
            return Reading(not_understood="jest failed outside its tests, as it does on a bad configuration")
        return reading

    def _result(self, test: str, event: dict[str, Any]) -> Passed | Problem:
        problems = [self._problem(test, error) for error in event["errors"]]
        return telling(problems) if problems else Passed(test, event["seconds"])

    def _problem(self, test: str, error: dict[str, Any]) -> Problem:
        error["matcher"] |= error["message"].startswith(_COUNTED)
        problem = thrown(test, error, self.launch.root, error["inBody"])
        return replace(problem, outcome="timeout") if error["message"].startswith("Exceeded timeout of") else problem

    def _file_problem(self, file: str, event: dict[str, Any]) -> Problem:
        # The message of a syntax error goes on to quote the source.
        error = event["error"] | {"message": event["error"]["message"].strip().partition("\n")[0]}
        problem = thrown(file, error, self.launch.root, in_body=False)
        return problem if event["loaded"] else replace(problem, outcome="broken")
