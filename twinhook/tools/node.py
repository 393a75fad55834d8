"""What the adapters of JavaScript tools share: loading a probe, and reading a thrown value."""

import json
import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from twinhook.tools.tool import PROBES, Launch
from twinhook.verdict.facts import Problem

_FRAME = re.compile(r"^\s*at (?:.*?\(|async )?(file://)?(/.*?):\d+:\d+\)?$", re.MULTILINE)
_MISSING_MODULE = ("MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND")


def preload(launch: Launch, probe: str, request: dict[str, Any]) -> None:
    """Have every Node process load `probes/twinhook_PROBE.cjs`, which finds its request in the environment."""
    path = re.sub(r'["\\]', r"\\\g<0>", str(PROBES.resolve() / f"twinhook_{probe}.cjs"))
    option = f'--require "{path}"'
    if "NODE_OPTIONS" in launch.assigned:
        # The command would overwrite ours. Once the probe has left, its request is gone and it does nothing.
        launch.intercept("node", f'export NODE_OPTIONS="$NODE_OPTIONS "{shlex.quote(option)}')
    else:
        launch.env["NODE_OPTIONS"] = f"{launch.env.get('NODE_OPTIONS', '')} {option}".lstrip()
    launch.env[f"TWINHOOK_{probe.upper()}"] = json.dumps(request)


def thrown(test: str, error: dict[str, Any], root: Path, in_body: bool) -> Problem:
    """A test's problem, from what the probes' `describe` made of the value that it threw."""
    types = [*error["types"], *(["ImportError"] if error["code"] in _MISSING_MODULE else [])]
    asserts = error["matcher"] or error["code"] == "ERR_ASSERTION" or "AssertionError" in types
    message = ": ".join([*types[:1], error["message"]])
    frames = own_files(error["stack"], root)
    return Problem(test, "failure" if asserts and in_body else "crash", "test", message, tuple(types), frames)


def telling(problems: list[Problem]) -> Problem:
    """Of all that one test threw, an assertion in its body if there is one."""
    return next((problem for problem in problems if problem.outcome == "failure"), problems[0])


def any_of(names: list[str]) -> str | None:
    """A JavaScript regex that matches just these names, if there are any."""
    return f"^(?:{'|'.join(map(escaped, names))})$" if names else None


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def own_files(stack: str, root: Path) -> tuple[str, ...]:
    """Outermost first, as in a Python traceback."""
    paths = (Path(unquote(path) if url else path) for url, path in reversed(_FRAME.findall(stack)))
    inside = (path.relative_to(root) for path in paths if path.is_relative_to(root))
    return tuple(dict.fromkeys(str(path) for path in inside if "node_modules" not in path.parts))
