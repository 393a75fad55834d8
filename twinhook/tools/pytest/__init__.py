"""pytest, also under xdist or a wrapper script, through a plugin that the environment loads."""

import json
import os
import shlex
from collections.abc import Sequence
from typing import Any

from twinhook.tools.events import events, problem_of
from twinhook.tools.tool import PROBES, Launch, Reading, Shortcut, Tool, cut_short
from twinhook.verdict.facts import Passed, Problem

PROBE = "twinhook_pytest"
_INTERRUPTED, _INTERNAL_ERROR, _USAGE_ERROR = 2, 3, 4


class Pytest(Tool):
    name = "pytest"
    stumble = f'Error importing plugin "{PROBE}"'

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] in ("pytest", "py.test", "pytest-3")

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "pytest.jsonl"
        if launch.route > 1:
            return
        request = launch.scratch / "pytest.json"
        request.write_text(json.dumps(self._request()))
        env = launch.env
        env.pop("TWINHOOK_PYTEST_OWNER", None)
        env["TWINHOOK_PYTEST"] = str(request)
        env["PYTEST_PLUGINS"] = ",".join(filter(None, (env.get("PYTEST_PLUGINS"), PROBE)))
        env["PYTHONPATH"] = os.pathsep.join(filter(None, (env.get("PYTHONPATH"), str(PROBES))))
        if launch.route == 1:
            # The command sets a PYTHONPATH of its own. From 8.4 on, pytest's setting applies before plugins load.
            option = shlex.quote(f"pythonpath={shlex.quote(str(PROBES))}")
            env["PYTEST_ADDOPTS"] = f"{env.get('PYTEST_ADDOPTS', '')} -o {option}"

    def _request(self) -> dict[str, Any]:
        launch, focus = self.launch, self.launch.focus_in("python")
        shortcut = launch.shortcut or Shortcut()
        stop = shortcut.stop_at
        return {
            "report": str(self._report),
            "root": str(launch.root),
            "addopts": launch.env.get("PYTEST_ADDOPTS"),
            "borrowed_pythonpath": launch.route == 1,
            "files": [str(launch.root / file) for file in focus.files],
            "guessed": focus.guessed,
            "only": focus.tests or shortcut.only,
            "cases": focus.cases,
            "shortened": bool(shortcut.only),
            "narrow": shortcut.narrow,
            "stop": stop and {"test": stop.test, "raises": stop.raises},
            "scout": shortcut.scout and str(shortcut.scout),
        }

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        problems: list[Problem] = []
        passed: dict[str, Passed] = {}
        began: list[str] = []
        unfinished: dict[int, dict[str, Any]] = {}
        sessions, partial = 0, bool(self.launch.shortcut and self.launch.shortcut.only)
        for event in events(self._report):
            match event["event"]:
                case "start":
                    unfinished[event["pid"]] = event
                case "session":
                    sessions += 1
                    unfinished[event["pid"]] = event
                case "begin":
                    began.append(event["id"])
                    unfinished[event["pid"]] = event
                case "passed":
                    passed[event["id"]] = Passed(event["id"], event["seconds"])
                case "problem":
                    problems.append(problem_of(event))
                case "stopped":
                    partial = True
                case "finish":
                    unfinished.pop(event["pid"], None)
                    problems += _unexplained(event["status"]) if not problems else []
        problems += [_cut_short(last, exit) for last in unfinished.values()]
        if not sessions and not problems:
            return None  # Only asked for its version, or its help.
        failed = {problem.id for problem in problems if problem.outcome != "broken"}
        return Reading(
            problems=tuple(problems),
            passed=tuple(test for test in passed.values() if test.id not in failed),
            executed=len(passed.keys() | failed.intersection(began)),
            selection=tuple(began) if partial else (),
        )


def _unexplained(status: int) -> list[Problem]:
    if status == _INTERRUPTED:
        return [Problem("pytest", "crash", message="the session was interrupted")]
    if status in (_INTERNAL_ERROR, _USAGE_ERROR):
        return [Problem("pytest", "broken", message="a usage or internal error")]
    return []


def _cut_short(last: dict[str, Any], exit: int | None) -> Problem:
    """A pytest process that never said goodbye, by the last thing it did say."""
    where = last.get("id", "pytest")
    if exit is not None and last["event"] == "start":
        return Problem(where, "broken", message="it could not load its options or a conftest.py")
    return cut_short(where, exit)
