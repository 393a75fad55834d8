"""Find the declared tools, twinhook's own and those of plug-ins, and import an adapter when it is first needed."""

import functools
import importlib
import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from twinhook import plugins

if TYPE_CHECKING:
    from twinhook.tools.spec import ToolSpec
    from twinhook.tools.tool import Runner, TaskRunner, Tool

# The folders that declare a `TOOL`. Where several fit a project, the first is tried first.
_BUILT_IN = {
    "runners": "pytest unittest node_test bun_test vitest jest mocha playwright go_test cargo_test rspec minitest"
    " maven gradle phpunit ctest bats tap junit",
    "linters": "ruff mypy eslint tsc shellcheck",
    "wrappers": "pre_commit npm turbo nx make tox nox",
}
_GROUP = "twinhook.tools"
RUNNERS: dict[str, tuple[str, ...]]
"""The tools whose report is read, each with its programs. These are the values of a control's `runner`."""
TASK_RUNNERS: dict[str, tuple[str, ...]]
"""The tools that only start other commands. `discover` can name their tasks."""
HOOK_RUNNER = "pre-commit"
"""The tool that a control's `pre-commit` key asks for."""
CI = "ci"
"""What `discover` calls the checks that the project's CI runs. They are read by the modules of `ci`."""


def __getattr__(name: str) -> object:
    """Make the two tables on demand. A plug-in imports this package, so importing it must not load plug-ins."""
    if name not in ("RUNNERS", "TASK_RUNNERS"):
        raise AttributeError(name)
    return {spec.name: spec.programs for spec in _with_adapter(task_runners=name == "TASK_RUNNERS")}


@functools.cache
def specs() -> "tuple[ToolSpec, ...]":
    """List every declared tool. Raises `UsageError` for a plug-in that cannot be loaded."""
    from twinhook.tools import without_adapter

    modules = (f"{__name__}.{kind}.{name}" for kind, names in _BUILT_IN.items() for name in names.split())
    found = [*(importlib.import_module(module).TOOL for module in modules), *without_adapter.TOOLS]
    for point in plugins.entry_points(_GROUP):
        with plugins.loading(point):
            found.append(_checked(point.load(), point.name, found))
    return tuple(found)


def either(patterns: Iterable[str | None]) -> str:
    """Join the regexes that some of the tools declare."""
    return "|".join(f"(?:{pattern})" for pattern in patterns if pattern)


@functools.cache
def tool_named(name: str) -> "type[Tool]":
    spec = next(spec for spec in specs() if spec.name == name and spec.adapter)
    for point in plugins.entry_points(_GROUP):
        if point.name == name:
            with plugins.loading(point):
                return _adapter(spec)
    return _adapter(spec)


def task_runner_named(name: str) -> "type[TaskRunner]":
    from twinhook.tools.tool import TaskRunner

    tool = tool_named(name)
    assert issubclass(tool, TaskRunner)
    return tool


def tool_of(words: Sequence[str]) -> "type[Tool] | None":
    """Find the tool that a call starts. Wrappers are gone from `words`, and `words[0]` is a bare name."""
    named = (tool_named(spec.name) for spec in specs() if words[0] in spec.programs and spec.adapter)
    return next((tool for tool in named if tool.recognises(words)), None)


def all_tools() -> "list[type[Tool]]":
    return [tool_named(spec.name) for spec in _with_adapter()]


def test_runners() -> "list[type[Runner]]":
    return runners_among([spec.name for spec in specs()])


def runners_for(language: str | None) -> "list[type[Runner]]":
    return runners_among([spec.name for spec in specs() if spec.language == language])


def runners_among(names: Collection[str]) -> "list[type[Runner]]":
    """Pick the test runners from the names of any tools."""
    from twinhook.tools.tool import Runner

    named = (tool_named(spec.name) for spec in _with_adapter() if spec.name in names)
    return [tool for tool in named if issubclass(tool, Runner)]


def always_prepared() -> "list[type[Tool]]":
    """List the tools that are read through the environment alone, and so wherever a script starts them."""
    return [tool_named(spec.name) for spec in _with_adapter() if spec.always_prepared]


def tool_for_keys(runner: str | None, report: str | None, hook: str | None) -> "type[Tool] | None":
    """Find the tool that a control's `runner`, `report` or `pre-commit` asks for."""
    name = runner or (report and "junit") or (hook and HOOK_RUNNER)
    return tool_named(name) if name else None


def hook_command(hook: str) -> tuple[str, ...]:
    """Give the command that a control's `pre-commit` key stands for."""
    return (HOOK_RUNNER, "run", hook)


def _with_adapter(task_runners: bool = False) -> "list[ToolSpec]":
    return [spec for spec in specs() if spec.adapter and spec.is_task_runner == task_runners]


def _adapter(spec: "ToolSpec") -> "type[Tool]":
    from twinhook.tools.tool import TaskRunner, Tool

    module, _, name = str(spec.adapter).partition(":")
    tool: type[Tool] = getattr(importlib.import_module(module), name)
    base = TaskRunner if spec.is_task_runner else Tool
    if not issubclass(tool, base) or (tool.name, getattr(tool, "language", None)) != (spec.name, spec.language):
        raise TypeError(f"{spec.adapter} must be a {base.__name__} with the `name` and `language` of its ToolSpec")
    return tool


def _checked(spec: object, name: str, known: "Sequence[ToolSpec]") -> "ToolSpec":
    """Refuse a plug-in's declaration now, if it would fail later where nothing could say whose it is."""
    from twinhook.tools.spec import ToolSpec

    if not isinstance(spec, ToolSpec) or spec.name != name:
        raise TypeError(f"it must be a ToolSpec whose name is {name!r}")
    if name in ("script", CI) or (spec.adapter and any(other.name == name and other.adapter for other in known)):
        raise ValueError(f"the name {name!r} is taken")
    for field, default in ToolSpec._field_defaults.items():
        if default == () and not isinstance(getattr(spec, field), tuple):
            raise TypeError(f"`{field}` must be a tuple")
    patterns = (spec.shared_temp, spec.optional_paths, spec.fetches, spec.banner)
    for pattern in filter(None, (*patterns, *(line.pattern for line in spec.accident_lines))):
        re.compile(f"(?:{pattern})")
    return spec
