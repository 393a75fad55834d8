"""unittest, through a probe that Python loads at start-up, whichever script then runs the tests."""

import json
import os
import re
import shlex

from twinhook.tools.events import events, problem_of
from twinhook.tools.tool import PROBES, Launch, Reading, Tool, cut_short
from twinhook.verdict.facts import Passed, Problem

_SITE = str(PROBES / "site")
_SETS_PATH = re.compile(r"(?<![^\s;&(])PYTHONPATH=")


class Unittest(Tool):
    name = "unittest"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "unittest.jsonl"
        focus = launch.focus_in("python")
        files = [str(launch.root / file) for file in focus.files]
        request = {"report": str(self._report), "root": str(launch.root), "files": files, "only": focus.tests}
        launch.env["TWINHOOK_UNITTEST"] = json.dumps(request)
        launch.env["PYTHONPATH"] = os.pathsep.join(filter(None, (_SITE, launch.env.get("PYTHONPATH"))))
        if isinstance(launch.command, str):
            launch.command = _site_first(launch.command, shlex.quote(_SITE))
        else:
            launch.command = tuple(_site_first(w, _SITE) if _SETS_PATH.match(w) else w for w in launch.command)

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        found: list[Passed | Problem] = []
        running: dict[int, str] = {}
        for event in events(self._report):
            match event["event"]:
                case "begin":
                    running[event["pid"]] = event["id"]
                case "passed":
                    found.append(Passed(event["id"], event["seconds"]))
                case "problem":
                    found.append(problem_of(event))
                case "finish":
                    del running[event["pid"]]
        return Reading.of_tests([*found, *(cut_short(test, exit) for test in running.values())])


def _site_first(text: str, site: str) -> str:
    """A PYTHONPATH that the command sets for itself would replace ours."""
    return _SETS_PATH.sub(lambda found: found[0] + site + os.pathsep, text)
