"""Find the adapters that read a command."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.registry.model import Command, Control
from twinhook.tools.node_test import NodeTest
from twinhook.tools.pytest import Pytest
from twinhook.tools.tool import Tool
from twinhook.tools.wrappers import started

# Each `runner`, and the programs that may be it. A module is imported only when a command names one of them.
_PROGRAMS = {
    "pytest": ("pytest", "py.test", "pytest-3"),
    "node-test": ("node", "nodejs", "tsx"),
    "unittest": ("unittest",),
    "jest": ("jest", "react-scripts"),
    "vitest": ("vitest",),
    "go-test": ("go",),
    "cargo-test": ("cargo",),
    "tap": ("bats", "ava"),
    "junit": (),
    "ruff": ("ruff",),
    "mypy": ("mypy",),
    "eslint": ("eslint",),
    "tsc": ("tsc", "tsgo", "vue-tsc"),
    "shellcheck": ("shellcheck",),
    "pre-commit": ("pre-commit", "pre_commit"),
}
_RUNNER_OF = {program: runner for runner, programs in _PROGRAMS.items() for program in programs}
_AMBIENT: tuple[type[Tool], ...] = (Pytest, NodeTest)
"""They work through the environment alone, so they are prepared for every script that may start their tool."""


@dataclass(frozen=True)
class Detected:
    adapters: tuple[type[Tool], ...]
    """All that have to be prepared."""
    tool: type[Tool] | None = None
    """The one that the command or `runner` names; None for a script."""
    direct: bool = False
    """The command is that tool and nothing else, so the exit code is the tool's own."""
    assigned: frozenset[str] = frozenset()
    """The variables that the command sets."""


def detect(control: Control, command: Command, cwd: Path) -> Detected:
    if control.runner == "script":
        return Detected(())
    programs = list(started(command, cwd))
    assigned = frozenset(name for program in programs for name in program.assigned)
    found = [(adapter, program) for program in programs if (adapter := adapter_of(program.words))]
    whole = found[0][0] if len(programs) == 1 and found and programs[0].alone else None
    runner = control.runner or ("junit" if control.report else "pre-commit" if control.pre_commit else None)
    if tool := named(runner) if runner else whole:
        inside = _AMBIENT if tool.wraps else ()
        return Detected((tool, *inside), tool, tool is whole and not tool.wraps, assigned)
    readable = [adapter for adapter, program in found if not (adapter.reshapes and program.consumed)]
    return Detected(tuple(dict.fromkeys((*_AMBIENT, *readable))), assigned=assigned)


def named(runner: str) -> type[Tool]:
    """The adapter of a `runner` value: `go-test` is the class GoTest in go_test.py."""
    if runner not in _PROGRAMS:
        raise UsageError(f"There is no runner {runner!r}. Use script or one of: {', '.join(_PROGRAMS)}.")
    module = import_module(f"twinhook.tools.{runner.replace('-', '_')}")
    adapter: type[Tool] = getattr(module, runner.title().replace("-", ""))
    return adapter


def adapter_of(words: Sequence[str]) -> type[Tool] | None:
    """For a program whose wrappers are gone."""
    runner = _RUNNER_OF.get(words[0])
    return adapter if runner and (adapter := named(runner)).recognises(words) else None
