"""npm, pnpm, yarn and bun, and the package.json whose scripts they run."""

import fnmatch
import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from twinhook.errors import RegistryError
from twinhook.languages.shell.calls import option_values, spelled, without
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, Script, Started, Task, UsualCommand, join, upwards
from twinhook.tools.tool import TaskRunner

_FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_CHOOSING_OPTIONS = ("-w", "--workspace", "--filter", "-F")
_EVERY_WORKSPACE = ("--workspaces", "-ws", "--ws", "-r", "--recursive")
_VALUED_OPTIONS = ("--workspace-concurrency", "--reporter", "--loglevel", "--resume-from")
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
_SIGNS = {"pnpm-lock.yaml": "pnpm", _PNPM_WORKSPACE: "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PNPM_STARTS_SCRIPT = re.compile(r"(\S[^$]* \S+)\$ ")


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

    @property
    def real_scripts(self) -> list[str]:
        """The names of its scripts, less the stand-in that `npm init` writes."""
        return [name for name, text in self.scripts.items() if "no test specified" not in text]

    @property
    def manager(self) -> str:
        """The package manager that the project uses."""
        sign = self._files.nearest(self.folder, *_SIGNS)
        return _SIGNS[posixpath.basename(sign)] if sign else "npm"

    def command(self, script: str) -> str:
        is_short = script == "test" and self.manager != "bun"
        return shlex.join([self.manager, "test"] if is_short else [self.manager, "run", script])

    def in_every_workspace(self, script: str) -> str:
        """Give the command that runs a script in all the workspaces that have it."""
        if self.manager == "pnpm":
            return shlex.join(["pnpm", "-r", "run", script])
        # npm reads the workspaces of yarn and bun too, and only it has one spelling for all versions.
        return shlex.join(["npm", "run", script, "--workspaces", "--if-present"])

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


class Npm(TaskRunner):
    """Finds the package scripts that a call runs."""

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
        rest = without(own, _EVERY_WORKSPACE, (*_FOLDER_OPTIONS, *_CHOOSING_OPTIONS, *_VALUED_OPTIONS))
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
        if (chosen or every) and "--include-workspace-root" in own:
            packages.insert(0, top)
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
        package = Package(files, task.folder)
        return UsualCommand(package.command(task.name)) if task.name in package.real_scripts else None

    @classmethod
    def control_name(cls, task: Task) -> str:
        return "tests" if task.name == "test" else task.name

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._prefixes: tuple[str, ...] = ()

    def hear(self, line: str) -> str:
        """Take away the `libs/a test: ` that pnpm puts before each line of a workspace's test runner.

        Behind it, neither quoted source nor a runner's own lines would be recognised.
        """
        if line.startswith(self._prefixes):
            return line.partition(": ")[2]
        if self.launch.runner_folders and "$ " in line and (started := _PNPM_STARTS_SCRIPT.match(line)):
            self._prefixes += (f"{started[1]}: ",)
        return line


def in_workspaces(
    files: ProjectFiles, folder: str, settings: str, names: Sequence[str], filters: Sequence[str]
) -> Started:
    """List these scripts in each chosen workspace, for a tool whose `settings` file marks the top of a monorepo."""
    top = Package(files, posixpath.dirname(files.nearest(folder, settings) or "") or ".")
    packages = _chosen(top, filters)
    scripts = (script for package in packages for name in names for script in _scripts(package, "npm", name, ()))
    return Started(tuple(scripts), (join(top.folder, settings), top.file, *(package.file for package in packages)))


def packages_upwards(files: ProjectFiles, folder: str) -> Iterator[Package]:
    return (Package(files, home) for home in upwards(folder))


def _chosen(top: Package, filters: Sequence[str]) -> list[Package]:
    """List the workspaces that the filters choose by name or by folder. With no filter, list them all."""
    if any(re.search(r"^\.\.\.|\.\.\.$|\[", each) for each in filters):
        return top.workspaces()  # Which ones depend on another, or have changed, only pnpm knows.
    taken = [each for each in filters if not each.startswith("!")]
    left_out = [each[1:] for each in filters if each.startswith("!")]
    found = [package for package in top.workspaces() if not taken or _is_chosen(package, top, taken)]
    return [package for package in found if not _is_chosen(package, top, left_out)]


def _is_chosen(package: Package, top: Package, filters: Sequence[str]) -> bool:
    folder = posixpath.relpath(package.folder, top.folder)
    # pnpm takes a name without its scope, and npm a folder that holds workspaces.
    names = (package.name, package.name.rpartition("/")[2], *upwards(folder))
    patterns = [posixpath.normpath(each.strip("{}")) for each in filters]
    return any(fnmatch.fnmatch(name, pattern) for name in names for pattern in patterns)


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
