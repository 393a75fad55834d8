"""node:test, also under a wrapper script, through a module that NODE_OPTIONS loads."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from twinhook.paths import slashed
from twinhook.tools.events import events
from twinhook.tools.launch import Launch
from twinhook.tools.node import NodeRunner, any_of, preload, thrown
from twinhook.tools.reading import Reading, cut_short
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_IN_BODY = ("testCodeFailure", "uncaughtException", "unhandledRejection")
_PLAN_MISSED = re.compile(r"plan expected \d+ assertions but received \d+$")


@dataclass
class _Node:
    """A suite, a test, or the stand-in that node reports for a whole file."""

    name: str
    file: str
    result: dict[str, Any] | None = None
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_file(self) -> bool:
        return not self.children and slashed(f"/{self.file}").endswith(slashed(f"/{self.name}"))


class NodeTest(NodeRunner):
    """Reads node:test's results, and nests them into suites and subtests."""

    name = "node-test"
    command = ("node", "--test")
    imports = ("node:test",)
    settings = ("package.json",)
    retry_on = "twinhook_node_test.cjs'"  # Node cannot read the probe, as under --permission or in a container.
    # The default reporter repeats each failure below its totals.
    last_lines = r"\S duration_ms .*(\n+\S failing tests:(\n((test at |[✖⚠] | ).*)?$)*)?"
    valued_options = ("--import", "--require", "-r", "--test-reporter", "--test-reporter-destination")

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return "--test" in words

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "node-test.jsonl"
        self._last_error: dict[str, str] = {}
        self._is_stopped = False
        if self.retries > 1:
            return
        launch.env.pop("NODE_TEST_CONTEXT", None)  # Left by a node:test that runs twinhook itself.
        request = self.request(self._report)
        request["pattern"] = any_of([test.names[-1] for test in self.part.tests if test.names])
        preload(launch, Path(__file__).with_name("twinhook_node_test.cjs"), request)

    def read(self, exit: int | None) -> Reading | None:
        if not self._report.exists():
            return None
        tops, unfinished = self._trees()
        found = [each for top in tops for each in self._top(top, tops)]
        if unfinished and exit is not None and not any(isinstance(each, Problem) for each in found):
            found.append(cut_short(TestId("node:test"), exit))
        return replace(Reading.of_tests(found), stopped=self._is_stopped)

    def _trees(self) -> tuple[list[_Node], set[int]]:
        """Nest the results. They come in the order of the source, so `nesting` alone says where each belongs."""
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
                case "stopped":
                    self._is_stopped = True
                case "finish":
                    unfinished.discard(pid)
        return tops, unfinished

    def _top(self, node: _Node, tops: list[_Node]) -> Iterator[Passed | Problem]:
        file = self.id_in(node.file)
        if not node.is_file:
            yield from self._walk(node, self.id_in(node.file, [node.name]))
        elif node.result and (failure := node.result.get("failure")):
            loaded = any(other.file == node.file and other is not node for other in tops)
            message = self._last_error.get(os.path.basename(node.file)) or node.result["error"]["message"]
            timed_out = failure == "testTimeoutFailure"
            yield Problem(file, "timeout" if timed_out else "crash" if loaded else "broken", message=message)

    def _walk(self, node: _Node, test: TestId) -> Iterator[Passed | Problem]:
        result = node.result
        if result and not result["counts"] and not result["suite"]:
            return
        has_subtests = bool(test.case) or bool(result and not result["suite"])
        for child in node.children:
            if has_subtests:
                inner = TestId(f"{test} / {child.name}", test.file, test.names, (*test.case, child.name))
            else:
                inner = TestId(f"{test} > {child.name}", test.file, (*test.names, child.name))
            yield from self._walk(child, inner)
        if not result or not result["counts"] or result.get("failure") == "subtestsFailed":
            return
        if "failure" not in result:
            yield from () if result["suite"] else [Passed(test, result["seconds"])]
            return
        result["error"]["matcher"] |= bool(_PLAN_MISSED.match(result["error"]["message"]))
        problem = thrown(test, result["error"], self.launch.root, in_body=result["failure"] in _IN_BODY)
        if result["failure"] == "testTimeoutFailure":
            yield replace(problem, outcome="timeout")
        else:
            collecting = result["suite"] and result["failure"] != "hookFailed"
            yield replace(problem, outcome="broken") if collecting else problem
