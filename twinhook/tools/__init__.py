"""One module or folder a tool: how to recognise it, launch it, choose its tests and read its report."""

import importlib
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from twinhook.tools.tool import Runner, Tool

# Each tool, and the programs that may be it. `go-test` is the class GoTest in go_test.py.
# A module is imported only when a command names one of its programs, or a test of its language has to be run.
_BY_LANGUAGE: dict[str | None, dict[str, tuple[str, ...]]] = {
    "python": {
        "pytest": ("pytest", "py.test", "pytest-3"),
        "unittest": ("unittest", "django-admin", "django"),
    },
    "javascript": {
        "node-test": ("node", "nodejs", "tsx"),
        "vitest": ("vitest",),
        "jest": ("jest", "react-scripts"),
        "mocha": ("mocha", "_mocha", "ts-mocha"),
        "playwright": ("playwright",),
    },
    "go": {"go-test": ("go",)},
    "rust": {"cargo-test": ("cargo",)},
    "ruby": {"rspec": ("rspec", "rake")},
    None: {  # These cannot be asked to run the tests of one language.
        "tap": ("bats", "ava"),
        "junit": (),
        "ruff": ("ruff",),
        "mypy": ("mypy",),
        "eslint": ("eslint",),
        "tsc": ("tsc", "tsgo", "vue-tsc"),
        "shellcheck": ("shellcheck",),
        "pre-commit": ("pre-commit", "pre_commit"),
    },
}
RUNNERS = {name: programs for group in _BY_LANGUAGE.values() for name, programs in group.items()}
"""The tools whose report is read. These are the values of a control's `runner`."""
TASK_RUNNERS = {
    "npm": ("npm", "pnpm", "yarn", "bun"),
    "make": ("make", "gmake"),
    "tox": ("tox",),
    "nox": ("nox",),
}
"""The tools that only start other commands. `discover` can name their tasks."""
HOOK_RUNNER = "pre-commit"
"""The tool that a control's `pre-commit` key asks for."""
CI = "ci"
"""What `discover` calls the checks that the project's CI runs. They are read by the modules of `ci`."""
_ALWAYS_PREPARED = ("pytest", "unittest", "node-test")


def tool_named(name: str) -> "type[Tool]":
    module = importlib.import_module(f"twinhook.tools.{name.replace('-', '_')}")
    tool: type[Tool] = getattr(module, name.title().replace("-", ""))
    return tool


def tool_of(words: Sequence[str]) -> "type[Tool] | None":
    """Find the tool that a call starts. Wrappers are gone from `words`, and `words[0]` is a bare name."""
    for name, programs in (RUNNERS | TASK_RUNNERS).items():
        if words[0] in programs and (tool := tool_named(name)).recognises(words):
            return tool
    return None


def all_tools() -> "list[type[Tool]]":
    return [tool_named(name) for name in RUNNERS]


def test_runners() -> "list[type[Runner]]":
    return runners_among(RUNNERS)


def runners_for(language: str | None) -> "list[type[Runner]]":
    return runners_among(_BY_LANGUAGE.get(language, ()))


def runners_among(names: Collection[str]) -> "list[type[Runner]]":
    """Pick the test runners from the names of any tools."""
    from twinhook.tools.tool import Runner

    named = (tool_named(name) for name in RUNNERS if name in names)
    return [tool for tool in named if issubclass(tool, Runner)]


def always_prepared() -> "list[type[Tool]]":
    """List the tools that are read through the environment alone, and so wherever a script starts them."""
    return [tool_named(name) for name in _ALWAYS_PREPARED]


def tool_for_keys(runner: str | None, report: str | None, hook: str | None) -> "type[Tool] | None":
    """Find the tool that a control's `runner`, `report` or `pre-commit` asks for."""
    name = runner or (report and "junit") or (hook and HOOK_RUNNER)
    return tool_named(name) if name else None


def hook_command(hook: str) -> tuple[str, ...]:
    """Give the command that a control's `pre-commit` key stands for."""
    return (HOOK_RUNNER, "run", hook)
