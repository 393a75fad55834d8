"""npm, pnpm, yarn and bun, and the package.json whose scripts they run."""

import fnmatch
import json
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from twinhook.errors import RegistryError
from twinhook.languages.shell.calls import option_values, spelled, without
from twinhook.tools.project import ProjectFiles, Script, Started, Task, UsualCommand, join, upwards
from twinhook.tools.tool import Tool

_FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_CHOOSING_OPTIONS = ("-w", "--workspace", "--filter", "-F")
_EVERY_WORKSPACE = ("--workspaces", "-ws", "--ws", "-r", "--recursive")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PNPM_WORKSPACE = "pnpm-workspace.yaml"


class Package:
    """One package.json. If it cannot be read it counts as empty: the package manager will say why."""

    def __init__(self, files: ProjectFiles, folder: str) -> None:
        self.folder = folder
        self.file = join(folder, "package.json")
        self.error: RegistryError | None = None
        self._files = files
        self._text = files.text(self.file)
        self._data: dict[str, Any] = {}
        try:
            self._data = _table(json.loads(self._text or "{}"))
        except (ValueError, RecursionError) as error:
            self.error = RegistryError(self.file, getattr(error, "lineno", 1), f"not valid JSON: {error}")

    @classmethod
    def nearest(cls, files: ProjectFiles, folder: str) -> "Package":
        """Find the one that a package manager takes in this folder."""
        found = files.nearest(folder, "package.json")
        return cls(files, posixpath.dirname(found) or "." if found else folder)

    @property
    def name(self) -> str:
        return str(self._data.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return {name: text for name, text in _table(self._data.get("scripts")).items() if isinstance(text, str)}

    def uses(self, tool: str) -> bool:
        """Say whether it configures a tool or depends on it."""
        tables = (self._data, self._data.get("dependencies"), self._data.get("devDependencies"))
        return any(tool in _table(table) for table in tables)

    def script(self, name: str, args: Sequence[str] = ()) -> Script:
        written = self.scripts[name]
        at = self._text.find(f'"{name}"', max(self._text.find('"scripts"'), 0))
        line = self._text.count("\n", 0, max(at, 0)) + 1
        return Script(f"{written} {spelled(args)}".rstrip(), self.folder, self.file, line, written=written)

    def workspaces(self) -> list["Package"]:
        listed = self._data.get("workspaces")
        patterns = _table(listed).get("packages") or listed or self._pnpm_workspaces()
        wanted = [join(self.folder, each) for each in patterns if isinstance(each, str) and not each.startswith("!")]
        found = self._files.glob([f"{each}/package.json" for each in wanted])
        own = (path for path in found if "node_modules" not in path.split("/") and path != self.file)
        return [Package(self._files, posixpath.dirname(path)) for path in own]

    def _pnpm_workspaces(self) -> list[Any]:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            settings = YAML(typ="safe").load(self._files.text(join(self.folder, _PNPM_WORKSPACE)))
        except YAMLError:
            return []
        packages = _table(settings).get("packages")
        return packages if isinstance(packages, list) else []


class Npm(Tool):
    name = "npm"
    task_noun = "an npm script"

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        manager, own = words[0], words[1 : words.index("--")] if "--" in words else words[1:]
        for value in option_values(own, *_FOLDER_OPTIONS):
            folder = join(folder, value)
        top = Package.nearest(files, folder)
        if manager == "pnpm":
            own = without(own, ("-w",))  # There it means the workspace's root, and takes no value.
        chosen = option_values(own, *_CHOOSING_OPTIONS)
        rest = without(own, _EVERY_WORKSPACE, (*_FOLDER_OPTIONS, *_CHOOSING_OPTIONS))
        operands = [word for word in rest if not word.startswith("-")]
        every = not set(own).isdisjoint(_EVERY_WORKSPACE) or operands[:1] == ["workspaces"]
        if operands[:1] == ["workspace"]:
            chosen, operands = operands[1:2], operands[2:]
        asked = [word for word in operands if word not in ("workspaces", "foreach", "run", "run-script")]
        if not asked or (manager == "bun" and "run" not in operands):
            return Started(files=(top.file,))
        # npm keeps the options after a script's name for itself. The others hand them on.
        args = [] if manager == "npm" else rest[rest.index(asked[0]) + 1 :]
        args += words[words.index("--") + 1 :] if "--" in words else ()
        packages = _chosen(top, chosen) if chosen or every else [top]
        scripts = [script for package in packages for script in _scripts(package, manager, asked[0], args)]
        tasks = tuple(Task(cls.name, _script_name(package, asked[0]), package.folder) for package in packages)
        read = (top.file, *(package.file for package in packages), join(top.folder, _PNPM_WORKSPACE))
        return Started(tuple(scripts), read, tasks, keeps_exit=not (chosen or every))

    @classmethod
    def tasks(cls, folder: str, files: ProjectFiles) -> list[Task]:
        package = Package(files, folder)
        if package.error:
            raise package.error
        return [Task(cls.name, name, folder) for name in package.scripts]

    @classmethod
    def task_command(cls, task: Task, files: ProjectFiles) -> UsualCommand | None:
        if "no test specified" in Package(files, task.folder).scripts[task.name]:
            return None  # `npm init` writes this script.
        lock = files.nearest(task.folder, *_LOCKS)
        manager = _LOCKS[posixpath.basename(lock)] if lock else "npm"
        is_short = task.name == "test" and manager != "bun"
        return UsualCommand(shlex.join([manager, "test"] if is_short else [manager, "run", task.name]))

    @classmethod
    def control_name(cls, task: Task) -> str:
        return "tests" if task.name == "test" else task.name


def packages_upwards(files: ProjectFiles, folder: str) -> Iterator[Package]:
    return (Package(files, home) for home in upwards(folder))


def _chosen(top: Package, filters: Sequence[str]) -> list[Package]:
    """List the workspaces that the filters choose by name or by folder. With no filter, list them all."""
    patterns = [each.strip("{}").removeprefix("...").removesuffix("...").removeprefix("./") for each in filters]
    found = []
    for package in top.workspaces():
        names = (package.name, posixpath.relpath(package.folder, top.folder))
        if not patterns or any(fnmatch.fnmatch(name, pattern) for name in names for pattern in patterns):
            found.append(package)
    return found


def _script_name(package: Package, asked: str) -> str:
    return "test" if asked in ("t", "tst") and asked not in package.scripts else asked


def _scripts(package: Package, manager: str, asked: str, args: Sequence[str]) -> Iterator[Script]:
    """List a script, with those that run before and after it."""
    name = _script_name(package, asked)
    if name not in package.scripts:
        if manager != "npm":  # The others also run a package's programs.
            yield Script((name, *args), package.folder, package.file)
        return
    for each in (f"pre{name}", name, f"post{name}"):
        if each in package.scripts:
            yield package.script(each, args if each == name else ())


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
