"""nox. Its sessions inherit the environment, so the probes load by themselves. A noxfile is read, never imported."""

import ast
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from twinhook.languages.shell.calls import option_lists, option_values
from twinhook.tools import python
from twinhook.tools.project import ProjectFiles, Script, Started, Task, UsualCommand, join
from twinhook.tools.tool import TaskRunner

_UNKNOWN = "$UNKNOWN"
_RUN_NOTHING = ("-l", "--list", "--list-sessions", "--install-only", "--version")


class Nox(TaskRunner):
    """Finds the commands that nox's sessions run."""

    name = "nox"
    task_noun = "a nox session"

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        end = words.index("--") if "--" in words else len(words)
        own, posargs = words[1:end], words[end + 1 :]
        noxfile = Noxfile(files, join(folder, (option_values(own, "-f", "--noxfile") or ["noxfile.py"])[-1]))
        chosen = noxfile.chosen(own) if set(own).isdisjoint(_RUN_NOTHING) else []
        scripts = tuple(script for session in chosen for script in noxfile.scripts(session, posargs))
        tasks = tuple(Task(cls.name, session.name, noxfile.folder) for session in chosen)
        return Started(scripts, (noxfile.file,), tasks)

    @classmethod
    def tasks(cls, folder: str, files: ProjectFiles) -> list[Task]:
        return [Task(cls.name, session.name, folder) for session in Noxfile(files, join(folder, "noxfile.py")).sessions]

    @classmethod
    def task_command(cls, task: Task, files: ProjectFiles) -> UsualCommand:
        return python.program_command([cls.name, "-s", task.name], task.folder, files)


@dataclass(frozen=True)
class _Session:
    """One session of a noxfile."""

    name: str
    function: ast.FunctionDef
    tags: tuple[str, ...]
    is_default: bool
    repeats: bool
    """It runs for several interpreters or parameters."""


class Noxfile:
    """Reads the sessions of a noxfile. One that cannot be parsed has none, and nox will say why."""

    def __init__(self, files: ProjectFiles, file: str) -> None:
        self.file = file
        self.folder = posixpath.dirname(file) or "."
        try:
            body = ast.parse(files.text(file)).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            body = []
        self._functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
        assignments = (node for node in body if isinstance(node, ast.Assign))
        self._values = {ast.unparse(node.targets[0]): node.value for node in assignments}
        self.sessions = [session for function in self._functions.values() if (session := self._session(function))]

    def chosen(self, args: Sequence[str]) -> list[_Session]:
        """List the sessions that a call runs, with those that they notify."""
        tags = option_lists(args, "-t", "--tags")
        names = option_lists(args, "-s", "-e", "--session", "--sessions")
        if not (names or tags):
            names = self._texts(self._values.get("nox.options.sessions"))
        if tags:
            found = [session for session in self.sessions if not set(tags).isdisjoint(session.tags)]
        else:
            found = self._named(names) if names else [session for session in self.sessions if session.is_default]
        for session in found:  # It grows on the way.
            notified = (call for call, _ in self._calls(session.function) if _called(call) == "notify")
            more = self._named([name for call in notified for name in self._texts(*call.args[:1])])
            found += [each for each in more if each not in found]
        return found

    def scripts(self, session: _Session, posargs: Sequence[str]) -> Iterator[Script]:
        for call, is_certain in self._calls(session.function):
            words = [word for arg in call.args for word in self._words(arg, posargs)]
            if _called(call) == "run" and words:
                is_lenient = any(keyword.arg == "success_codes" for keyword in call.keywords)
                conditional = session.repeats or not is_certain
                place = (self.folder, self.file, call.lineno)
                yield Script(shlex.join(words), *place, exit_ignored=is_lenient, conditional=conditional)

    def _session(self, function: ast.FunctionDef) -> _Session | None:
        marks = {_called(mark): mark for mark in function.decorator_list}
        if "session" not in marks:
            return None
        given = {keyword.arg: keyword.value for keyword in getattr(marks["session"], "keywords", ())}
        return _Session(
            name=(self._texts(given.get("name")) or [function.name])[0],
            function=function,
            tags=tuple(self._texts(given.get("tags"))),
            is_default=getattr(given.get("default"), "value", True) is not False,
            repeats="parametrize" in marks or not isinstance(given.get("python"), ast.Constant | None),
        )

    def _named(self, names: Sequence[str]) -> list[_Session]:
        """`tests-3.12(django='5')` is one run of the session `tests`."""
        stems = {name.partition("(")[0] for name in names}
        return [each for each in self.sessions if any(_is_run_of(stem, each.name) for stem in stems)]

    def _calls(self, function: ast.FunctionDef) -> Iterator[tuple[ast.Call, bool]]:
        """List the calls in a function and in the file's functions that it uses, and whether each surely runs once."""
        functions = [function]
        for each in functions:  # It grows on the way.
            for statement in each.body:
                for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
                    yield call, each is function and isinstance(statement, ast.Expr)
                    helper = self._functions.get(call.func.id) if isinstance(call.func, ast.Name) else None
                    functions += [helper] if helper and helper not in functions else []

    def _words(self, node: ast.expr, posargs: Sequence[str]) -> list[str]:
        if isinstance(node, ast.Starred) and ast.unparse(node).endswith(".posargs"):
            return list(posargs)
        return self._texts(node.value if isinstance(node, ast.Starred) else node) or [_UNKNOWN]

    def _texts(self, node: ast.expr | None = None) -> list[str]:
        """Give the strings that a literal, or a constant of the file, holds."""
        value = self._values.get(node.id) if isinstance(node, ast.Name) else node
        items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
        return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]


def _called(node: ast.expr) -> str:
    """Give the last name of a call or a decorator: `session` for `nox.session(...)`."""
    target = node.func if isinstance(node, ast.Call) else node
    return target.attr if isinstance(target, ast.Attribute) else getattr(target, "id", "")


def _is_run_of(name: str, session: str) -> bool:
    version = name.removeprefix(f"{session}-")
    return name == session or (version != name and version.removeprefix("pypy")[:1].isdigit())
