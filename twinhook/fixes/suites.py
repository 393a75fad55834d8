"""Group the wanted tests by the command that runs them, and detect that command."""

import os
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.fixes.candidates import Wanted
from twinhook.fixes.change import FixChange
from twinhook.fixes.files import language
from twinhook.registry.model import Command, Control, Fixes
from twinhook.registry.shell import calls
from twinhook.tools.detect import adapter_of, detect
from twinhook.tools.package_json import package_scripts, uses
from twinhook.tools.wrappers import unwrapped

_LANGUAGE_OF = {
    **dict.fromkeys(("pytest", "unittest"), "python"),
    **dict.fromkeys(("node-test", "jest", "vitest"), "javascript"),
    "go-test": "go",
}
_PROJECT_FILES = {"python": ("pyproject.toml", "setup.py"), "javascript": ("package.json",), "go": ("go.mod",)}
_JAVASCRIPT = {"node-test": ("node", "--test"), "vitest": ("vitest", "run"), "jest": ("jest",)}
_IMPORTS = {"node:test": "node-test", "vitest": "vitest", "@jest/globals": "jest"}
SUPPORTED = "pytest, unittest, node:test, jest, vitest and go test"


class Unsupported(UsageError):
    """The tests are of a kind that cannot be run one by one."""


class NoRunner(UsageError):
    """The command that should run the tests started no runner for them."""


@dataclass(frozen=True)
class Suite:
    language: str
    wanted: tuple[Wanted, ...]
    choices: tuple[Control, ...]
    """Ways to run them. The first under which a runner reports is taken."""


def shown(command: Command | None) -> str:
    return command if isinstance(command, str) else shlex.join(command or ())


class Suites:
    def __init__(self, change: FixChange, fixes: Fixes, copy: Path, env: Mapping[str, str]) -> None:
        """`copy` holds the fixed tree."""
        self._change = change
        self._fixes = fixes
        self._copy = copy
        self._env = env

    def of(self, wanted: Sequence[Wanted]) -> tuple[list[Suite], list[Unsupported]]:
        """With a refusal for each group that no known runner takes."""
        groups: dict[tuple[str, str, str], list[Wanted]] = {}
        for each in wanted:
            spoken = language(each.file) or "python"  # Such as a text file of doctests.
            # Go's ids name a package and not a file, so packages are run apart.
            apart = posixpath.dirname(each.file) if spoken == "go" else self._imported_runner(each.file)
            groups.setdefault((spoken, self._folder(each.file, spoken), apart), []).append(each)
        suites, refusals = [], []
        for (spoken, cwd, _), group in groups.items():
            try:
                suites.append(Suite(spoken, tuple(group), tuple(self._choices(spoken, cwd, [w.file for w in group]))))
            except Unsupported as refusal:
                refusals.append(refusal)
        return suites, refusals

    def _is_given(self, spoken: str) -> bool:
        """Whether the user's own command is the one for this language. A script is taken to run any."""
        if (run := self._fixes.run) is None:
            return False
        tool = detect(Control("check", run), run, self._copy / self._fixes.cwd).tool
        if tool and tool.name not in _LANGUAGE_OF:
            raise Unsupported(f"`{shown(run)}` cannot be asked for single tests. check works with {SUPPORTED}.")
        return tool is None or _LANGUAGE_OF[tool.name] == spoken

    def _folder(self, file: str, spoken: str) -> str:
        if self._is_given(spoken):
            return self._fixes.cwd
        for folder in map(str, Path(file).parents):
            markers = (posixpath.normpath(f"{folder}/{name}") for name in _PROJECT_FILES[spoken])
            own = (path for path in markers if spoken == "go" or not self._change.kinds.is_test(path))
            if folder == self._fixes.cwd or any(path in self._change.entries for path in own):
                return folder
        return "."

    def _choices(self, spoken: str, cwd: str, files: list[str]) -> Iterator[Control]:
        if self._is_given(spoken):
            yield Control("check", self._fixes.run, cwd=cwd)
        elif spoken == "python":
            yield from (replace(each, env=(*each.env, *self._src(cwd))) for each in self._python(cwd, files))
        elif spoken == "go":
            yield Control("check", ("go", "test"), cwd=cwd)
        else:
            tools = [self._copy / folder / "node_modules/.bin" for folder in (Path(cwd), *Path(cwd).parents)]
            yield Control("check", self._javascript(cwd, files[0]), cwd=cwd, env=self._path(*tools))

    def _python(self, cwd: str, files: list[str]) -> Iterator[Control]:
        """The project's own environment, then whatever is on PATH."""
        texts = [(self._copy / file).read_bytes() for file in files]
        plain = all(b"import pytest" not in text for text in texts) and any(b"unittest" in text for text in texts)
        folder = posixpath.dirname(files[0]) or "."
        loose = folder != cwd and f"{folder}/__init__.py" not in self._change.entries
        start = ("discover", "-s", posixpath.join(".", posixpath.relpath(folder, cwd))) if loose else ()
        runners = [("pytest",), *([("unittest", *start)] if plain else [])]
        homes = [self._change.root / base / name for base in dict.fromkeys((cwd, ".")) for name in (".venv", "venv")]
        for home in homes:
            if (home / "bin/python").exists():
                env = (*self._path(home / "bin"), ("VIRTUAL_ENV", str(home)))
                yield from (Control("check", ("python", "-m", *runner), cwd=cwd, env=env) for runner in runners)
        commands = [(python, "-m", *runner) for runner in runners for python in ("python", "python3")]
        yield from (Control("check", command, cwd=cwd) for command in (*commands[:2], ("pytest",), *commands[2:]))

    def _src(self, cwd: str) -> tuple[tuple[str, str], ...]:
        """A `src` layout that is not installed, or not as editable, would hide the fix from its tests."""
        src = self._copy / cwd / "src"
        if (src / "__init__.py").exists() or not any(next(src.glob(each), None) for each in ("*.py", "*/*.py")):
            return ()
        return (("PYTHONPATH", os.pathsep.join(filter(None, (self._env.get("PYTHONPATH"), str(src))))),)

    def _path(self, *first: Path) -> tuple[tuple[str, str], ...]:
        return (("PATH", os.pathsep.join([*map(str, first), self._env.get("PATH", os.defpath)])),)

    def _imported_runner(self, file: str) -> str:
        text = (self._copy / file).read_bytes() if language(file) == "javascript" else b""
        quoted = ((f"{quote}{name}{quote}", runner) for name, runner in _IMPORTS.items() for quote in "'\"")
        return next((runner for name, runner in quoted if name.encode() in text), "")

    def _javascript(self, cwd: str, file: str) -> Command:
        """A package script's own words come first: they may hold a loader or a configuration that tests need."""
        imported, scripts = self._imported_runner(file), package_scripts(self._copy / cwd)
        for name in sorted((name for name in scripts if name.startswith("test")), key=len):
            for call in calls(scripts[name]):
                words = unwrapped(call.words)[1]
                runner = adapter.name if words and (adapter := adapter_of(words)) else ""
                if runner in _JAVASCRIPT and imported in ("", runner) and not any("watch" in word for word in words):
                    return scripts[name][call.start : call.end]
        installed = (runner for runner in ("vitest", "jest") if self._is_set_up(cwd, runner))
        if runner := imported or next(installed, ""):
            return _JAVASCRIPT[runner]
        raise Unsupported(f"No test runner was detected for {file}. check works with {SUPPORTED}; name one with --run.")

    def _is_set_up(self, cwd: str, runner: str) -> bool:
        folders = (self._copy / each for each in (Path(cwd), *Path(cwd).parents))
        return any(any(folder.glob(f"{runner}.config.*")) or uses(folder, runner) for folder in folders)
