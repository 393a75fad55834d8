"""node:test, also under a wrapper script, through a module that NODE_OPTIONS loads."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from twinhook.tools.events import events
from twinhook.tools.node import any_of, preload, thrown
from twinhook.tools.tool import Launch, Reading, Tool, cut_short
from twinhook.verdict.facts import Passed, Problem

_IN_SUITE, _IN_TEST = " > ", " / "
_IN_BODY = ("testCodeFailure", "uncaughtException", "unhandledRejection")


@dataclass
class _Node:
    """A suite, a test, or the stand-in that node reports for a whole file."""

    name: str
    file: str
    result: dict[str, Any] | None = None
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_file(self) -> bool:
        return not self.children and f"/{self.file}".endswith(f"/{self.name}")


class NodeTest(Tool):
    name = "node-test"
    stumble = "twinhook_node_test.cjs'"
    """Node cannot read the probe, as under --permission or in a container."""

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] in ("node", "nodejs", "tsx") and "--test" in words

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "node-test.jsonl"
        self._last_error: dict[str, str] = {}
        if launch.route > 1:
            return
        focus = launch.focus_in("javascript")
        names = [name for test in focus.tests for name in _outermost_names(test)]
        files = [str(launch.root / file) for file in focus.files]
        launch.env.pop("NODE_TEST_CONTEXT", None)  # Left by a node:test that runs twinhook itself.
        preload(launch, "node_test", {"report": str(self._report), "files": files, "pattern": any_of(names)})

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        tops, unfinished = self._trees()
        found = [each for top in tops for each in self._top(top, tops)]
        if unfinished and exit is not None and not any(isinstance(each, Problem) for each in found):
            found.append(cut_short("node:test", exit))
        return Reading.of_tests(found)

    def _trees(self) -> tuple[list[_Node], set[int]]:
        """Results come in the order of the source, so `nesting` alone says where each belongs."""
        tops: list[_Node] = []
        open_nodes: dict[int, list[_Node]] = defaultdict(list)
        unfinished: set[int] = set()
        for event in events(self._report):
            pid, path = event["pid"], open_nodes[event["pid"]]
            match event["event"]:
                case "session":
                    unfinished.add(pid)
                case "start":
                    node = _Node(event["name"], event.get("file") or os.path.join(self.launch.cwd, "?"))
                    del path[event["nesting"] :]
                    (path[-1].children if path else tops).append(node)
                    path.append(node)
                case "result" if event["nesting"] < len(path):
                    path[event["nesting"]].result = event
                case "stderr" if re.match(r"\w*Error\b", event["message"]):
                    self._last_error[os.path.basename(event["file"])] = event["message"].strip()
                case "finish":
                    unfinished.discard(pid)
        return tops, unfinished

    def _top(self, node: _Node, tops: list[_Node]) -> Iterator[Passed | Problem]:
        file = self.launch.relative(node.file)
        if not node.is_file:
            yield from self._walk(node, f"{file}::{node.name}")
        elif node.result and (failure := node.result.get("failure")):
            loaded = any(other.file == node.file and other is not node for other in tops)
            message = self._last_error.get(os.path.basename(node.file)) or node.result["error"]["message"]
            timed_out = failure == "testTimeoutFailure"
            yield Problem(file, "timeout" if timed_out else "crash" if loaded else "broken", message=message)

    def _walk(self, node: _Node, test: str) -> Iterator[Passed | Problem]:
        result = node.result
        if result and not result["counts"] and not result["suite"]:
            return
        separator = _IN_TEST if result and not result["suite"] else _IN_SUITE
        for child in node.children:
            yield from self._walk(child, test + separator + child.name)
        if not result or not result["counts"] or result.get("failure") == "subtestsFailed":
            return
        if "failure" not in result:
            yield from () if result["suite"] else [Passed(test, result["seconds"])]
            return
        problem = thrown(test, result["error"], self.launch.root, in_body=result["failure"] in _IN_BODY)
        if result["failure"] == "testTimeoutFailure":
            yield replace(problem, outcome="timeout")
        else:
            collecting = result["suite"] and result["failure"] != "hookFailed"
            yield replace(problem, outcome="broken") if collecting else problem


def _outermost_names(test: str) -> list[str]:
    """What node has to match to run this test. A name may hold the separators too, so every cut is offered."""
    suites = test.partition("::")[2].split(_IN_SUITE)
    tails = (_IN_SUITE.join(suites[start:]).split(_IN_TEST) for start in range(len(suites)))
    return [_IN_TEST.join(parts[: end + 1]) for parts in tails for end in range(len(parts))]
