"""make. A Makefile is read as text, because even `make -n` runs its `$(shell ...)`."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from twinhook.languages.shell.calls import option_values, without
from twinhook.tools.project import ProjectFiles, Script, Started, Task, UsualCommand, join
from twinhook.tools.tool import TaskRunner

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_FOLDER_OPTIONS = ("-C", "--directory")
_FILE_OPTIONS = ("-f", "--file", "--makefile")
_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*+([^\s:=+?!]++)\s*+(:{0,3}|[+?!])=(.*)")
_DEFINE = re.compile(r"(?:(?:export|override)\s+)*+define\b")
_DIRECTIVE = re.compile(r"(ifn?eq|ifn?def|else|endif|export|unexport|vpath)(\s|$)")
_REFERENCE = re.compile(r"\$\([^()]*\)|\$\{[^{}]*\}")
_UNKNOWN = "\0"
"""Stands for what only make can know, such as a function's result."""
_LONGEST_EXPANSION = 100_000
_DEEPEST_EXPANSION = 8


class Make(TaskRunner):
    """Finds the recipes that a call of make runs."""

    name = "make"
    task_noun = "a make target"

    @classmethod
    def starts(cls, words: Sequence[str], folder: str, files: ProjectFiles) -> Started:
        args = [part for word in words[1:] for part in (("-C", word[2:]) if re.match("-C.", word) else (word,))]
        for value in option_values(args, *_FOLDER_OPTIONS):
            folder = join(folder, value)
        names = option_values(args, *_FILE_OPTIONS) or _NAMES
        rest = without(args, valued=(*_FOLDER_OPTIONS, *_FILE_OPTIONS, "-I", "-o", "-W"))
        operands = [word for word in rest if not word.startswith("-") and not word.isdigit()]
        overrides = {word.partition("=")[0]: word.partition("=")[2] for word in operands if "=" in word}
        makefile = Makefile(files, folder, names, overrides)
        targets = makefile.with_prerequisites([word for word in operands if "=" not in word] or makefile.targets[:1])
        ignored = "-i" in args or "--ignore-errors" in args
        scripts = tuple(script for target in targets for script in makefile.recipe(target, ignored))
        read = (*(join(folder, name) for name in names), *makefile.read)
        return Started(scripts, read, tuple(Task(cls.name, target, folder) for target in targets))

    @classmethod
    def tasks(cls, folder: str, files: ProjectFiles) -> list[Task]:
        return [Task(cls.name, target, folder) for target in Makefile(files, folder).targets]

    @classmethod
    def task_command(cls, task: Task, files: ProjectFiles) -> UsualCommand:
        return UsualCommand(shlex.join(["make", task.name]))


@dataclass
class _Rule:
    """What a Makefile says of one target."""

    prerequisites: list[str] = field(default_factory=list)
    recipe: list[tuple[str, int, str]] = field(default_factory=list)
    """The file, number and text of each line."""


class Makefile:
    """The rules of a Makefile and of all that it includes. Both branches of a conditional are read."""

    def __init__(
        self, files: ProjectFiles, folder: str, names: Sequence[str] = _NAMES, overrides: Mapping[str, str] = {}
    ) -> None:
        self.read: list[str] = []
        self._files = files
        self._folder = folder
        self._overrides = overrides
        self._variables = {"MAKE": "make", "CURDIR": ".", "CC": "cc"}
        self._rules: dict[str, _Rule] = {}
        self._phony: list[str] = []
        paths = (join(folder, name) for name in names)
        if first := next(filter(files.is_file, paths), None):
            self._parse(first)

    @property
    def targets(self) -> list[str]:
        """The explicit targets. The first is the default goal."""
        goal = self._expand("$(.DEFAULT_GOAL)").split()
        every = dict.fromkeys([*goal, *self._rules, *self._phony])
        return [target for target in every if not re.search(rf"^\.|[%${_UNKNOWN}]", target)]

    def with_prerequisites(self, goals: Sequence[str]) -> list[str]:
        targets = list(goals)
        for target in targets:  # It grows on the way.
            needed = self._rules[target].prerequisites if target in self._rules else []
            targets += [each for each in dict.fromkeys(needed) if each in self._rules and each not in targets]
        return targets

    def recipe(self, target: str, errors_ignored: bool = False) -> Iterator[Script]:
        rule = self._rules.get(target, _Rule())
        flags = self._expand("$(SHELL) $(.SHELLFLAGS)")
        automatic = {"$@": target, "$<": "".join(rule.prerequisites[:1]), "$^": " ".join(rule.prerequisites)}
        for file, number, written in rule.recipe:
            pieces = [self._expand(piece) for piece in written.split("$$")]
            line = "$".join(re.sub(r"\$[@<^]", lambda found: automatic[found[0]], piece) for piece in pieces)
            command = line.lstrip("@+- \t")
            ignored = errors_ignored or "-" in line.removesuffix(command)
            command = command.replace(_UNKNOWN, "${UNKNOWN}")
            errexit = re.search(r" -\w*e", flags) is not None
            yield Script(command, self._folder, file, number, False, written, "pipefail" in flags, errexit, ignored)

    def _parse(self, first: str) -> None:
        self.read.append(first)
        open_files = [_lines(first, self._files.text(first))]
        current: list[_Rule] = []
        while open_files:
            entry = next(open_files[-1], None)
            if entry is None:
                open_files.pop()
                continue
            file, number, written = entry
            line = written.partition("#")[0].strip()
            if written.startswith("\t"):
                for rule in current:
                    rule.recipe.append((file, number, written.strip()))
            elif assignment := _ASSIGNMENT.match(line):
                self._assign(*assignment.groups())
            elif included := re.match(r"[-s]?include\s+([^:]*)$", line):
                open_files += [_lines(path, self._files.text(path)) for path in reversed(self._included(included[1]))]
            elif line and not _DIRECTIVE.match(line):
                current = self._declare(line, file, number)

    def _assign(self, name: str, operator: str, value: str) -> None:
        if operator == "?" and name in self._variables:
            return
        if operator == "!":
            value = _UNKNOWN
        elif operator.startswith(":"):
            value = self._expand(value)
        before = self._variables.get(name, "") if operator == "+" else ""
        self._variables[name] = f"{before} {value.strip()}".strip()[:_LONGEST_EXPANSION]

    def _included(self, written: str) -> list[str]:
        paths = [join(self._folder, name) for name in self._expand(written).split() if _UNKNOWN not in name]
        found = []
        for path in paths:
            found += self._files.glob([path]) if "*" in path else [path]
        new = [path for path in dict.fromkeys(found) if path not in self.read]
        self.read += new
        return new

    def _declare(self, line: str, file: str, number: int) -> list[_Rule]:
        """Read a rule's first line. Gives the rules that the recipe below it belongs to."""
        head, _, inline = line.partition(";")
        found = re.match(r"([^:=]++)::?([^=]*)$", self._expand(head))  # `target: NAME = value` is no rule.
        if found is None:
            return []
        if found[1].strip() == ".PHONY":
            self._phony += found[2].split()
            return []
        rules = [self._rules.setdefault(target, _Rule()) for target in found[1].rstrip("&").split()]
        for rule in rules:
            rule.prerequisites += found[2].split()
            rule.recipe += [(file, number, inline.strip())] if inline.strip() else []
        return rules

    def _expand(self, text: str) -> str:
        room = _LONGEST_EXPANSION

        def value(reference: re.Match[str]) -> str:
            nonlocal room
            name = reference[0][2:-1]
            known = self._overrides.get(name, self._variables.get(name, _UNKNOWN))
            room -= len(known)
            return known if room > 0 else _UNKNOWN

        for _ in range(_DEEPEST_EXPANSION):
            text = _REFERENCE.sub(value, text)
        return text


def _lines(file: str, text: str) -> Iterator[tuple[str, int, str]]:
    """Number a Makefile's lines, with continued ones joined and the bodies of `define` left out."""
    number, defining = 1, 0
    for whole in re.findall(r"(?:\\\n|[^\n])*+\n", text + "\n"):
        line = re.sub(r"[ \t]*\\\n[ \t]*", " ", whole).rstrip()
        if _DEFINE.match(line):
            defining += 1
        elif defining:
            defining -= line.strip() == "endef"
        else:
            yield file, number, line
        number += whole.count("\n")
