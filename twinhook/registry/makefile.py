"""A Makefile's targets, from its text: even `make -n` runs `$(shell ...)`, so make is never asked."""

import re
from collections.abc import Callable, Iterator

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*+([^\s:=+?!]++)\s*+(:{0,3}|[+?!])=(.*)")
_DEFINE = re.compile(r"(?:(?:export|override)\s+)*+define\b")
_CONDITIONAL = re.compile(r"(ifn?eq|ifn?def|else|endif|export|unexport|vpath)(\s|$)")
_MAX_EXPANSION = 100_000


def targets(name: str, text_of: Callable[[str], str]) -> list[str]:
    """The explicit targets in order, through `include` and plain variables. The first is the default goal."""
    variables: dict[str, str] = {}
    found: list[str] = []
    phony: list[str] = []
    seen = {name}
    files = [_statements(text_of(name))]
    while files:
        line = next(files[-1], None)
        if line is None:
            files.pop()
        elif assignment := _ASSIGNMENT.match(line):
            variable, operator, value = assignment.groups()
            before = variables.get(variable, "") if operator == "+" else ""
            if operator != "!" and (operator != "?" or variable not in variables):
                variables[variable] = f"{before} {_expand(value, variables)}".strip()[:_MAX_EXPANSION]
        elif included := re.match(r"[-s]?include\s+([^:]*)$", line):
            names = [name for name in _expand(included[1], variables).split() if name not in seen]
            seen.update(names)
            files += [_statements(text_of(name)) for name in reversed(names)]
        elif rule := re.match(r"([^:=;]++):([^;]*)", _expand(line, variables)):
            if rule[1].strip() == ".PHONY":
                phony += rule[2].split()
            elif "=" not in rule[2]:  # `target: NAME = value` only sets a variable.
                found += rule[1].rstrip("&").split()
    goal = variables.get(".DEFAULT_GOAL", "").split()
    return [target for target in dict.fromkeys(goal + found + phony) if not re.search(r"^\.|[%$]", target)]


def _statements(text: str) -> Iterator[str]:
    defining = 0
    for written in text.replace("\\\n", " ").split("\n"):
        line = "" if written.startswith("\t") else written.partition("#")[0].strip()
        if _DEFINE.match(line):
            defining += 1
        elif defining:
            defining -= line == "endef"
        elif _ASSIGNMENT.match(line) or not _CONDITIONAL.match(line):
            yield line


def _expand(text: str, variables: dict[str, str]) -> str:
    """What cannot be known without make, such as a function's result, becomes a bare `$`."""
    room = _MAX_EXPANSION

    def value(reference: re.Match[str]) -> str:
        nonlocal room
        known = variables.get(reference[0][2:-1], "$")
        room -= len(known)
        return known if room > 0 else "$"

    for _ in range(8):
        text = re.sub(r"\$\([^()]*\)|\$\{[^{}]*\}", value, text)
    return text
