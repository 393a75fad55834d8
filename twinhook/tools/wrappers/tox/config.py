"""Read tox's settings, in INI or TOML, as far as they say which commands an environment runs.

A file that cannot be read counts as empty: tox will say what is wrong with it.
"""

import configparser
import itertools
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import bracex

from twinhook.tools.project import ProjectFiles, Script, join, upwards

CONFIG_FILES = ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")
_MARKS = {"setup.cfg": "[tox:tox]", "pyproject.toml": "[tool.tox"}
"""What a file that other tools use too must hold, to be tox's."""
_COMMAND_KEYS = ("commands_pre", "commands", "commands_post")
_KNOWN_VALUES = {
    **dict.fromkeys(("envpython", "env_python", "basepython"), "python"),
    **dict.fromkeys(("toxinidir", "tox_root"), "."),
    **dict.fromkeys(("envbindir", "env_bin_dir"), "/bin"),
    "/": "/",
}
_SUBSTITUTION = re.compile(r"\{([^{}]*)\}")
_CONDITION = re.compile(r"((?:[\w{}.!,-]|(?<=,) )+):\s+(.*)")
_MOST_NAMES = 1000
_DEEPEST_SUBSTITUTION = 6
_LONGEST_VALUE = 100_000

_Table = dict[str, Any]


class ToxConfig:
    """The TOML form is kept as it is, and the INI form is brought to the same tables, with text for each value."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.folder = posixpath.dirname(file) or "."
        self._text = text
        self._sections: dict[str, _Table] = {}
        self._core = self._from_toml(text) if file.endswith(".toml") else self._from_ini(text)

    @classmethod
    def find(cls, files: ProjectFiles, folder: str, named: str | None = None) -> "ToxConfig":
        """Read the file that tox takes when it starts in `folder`, or the file or folder that `-c` names."""
        if named and files.is_file(named):
            return cls(named, files.text(named))
        for home, name in itertools.product(upwards(named or folder), CONFIG_FILES):
            text = files.text(join(home, name))
            if text and _MARKS.get(name, "") in text:
                return cls(join(home, name), text)
        return cls(join(folder, CONFIG_FILES[0]), "")

    @property
    def default_environments(self) -> list[str]:
        return self._listed or (["py"] if self._text else [])

    @property
    def environments(self) -> list[str]:
        declared = (name for name in _table(self._core.get("env")) if not name.startswith("."))
        return list(dict.fromkeys([*self._listed, *declared])) or self.default_environments

    @staticmethod
    def expanded(names: str) -> list[str]:
        """List the names in a text such as `py3{10-12}-django{4,5}, lint`."""
        found: list[str] = []
        for name in re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", names):
            pattern = re.sub(r"\{(\d+)-(\d+)\}", r"{\1..\2}", name.replace(" ", ""))
            pattern = re.sub(r"\{([^{},]*)\}", lambda one: one[0] if ".." in one[1] else one[1], pattern)
            try:
                found += bracex.expand(pattern, limit=_MOST_NAMES)
            except bracex.ExpansionLimitException:
                found.append(name)
        return found

    def labels(self, environment: str) -> set[str]:
        own = self._setting(environment, "labels") or []
        given = self._core.get("labels")
        if isinstance(given, str):
            given = {line.partition("=")[0].strip(): line.partition("=")[2] for line in given.splitlines()}
        holding = (label for label, names in _table(given).items() if environment in self.expanded(_joined(names)))
        return {*self.expanded(_joined(own)), *holding}

    def scripts(self, environment: str, posargs: Sequence[str]) -> Iterator[Script]:
        folder = _joined(self._setting(environment, "change_dir", "changedir") or ".")
        folder = join(self.folder, self._filled(folder, environment, posargs).strip())
        is_optional = str(self._setting(environment, "ignore_outcome")).lower() == "true"
        for key in _COMMAND_KEYS:
            for words in self._commands(self._setting(environment, key), environment, posargs):
                is_ignored = is_optional or words[0].startswith("-")
                command = shlex.join(filter(None, [words[0].lstrip("-!"), *words[1:]]))
                yield Script(command, folder, self.file, self._line_of(words), exit_ignored=is_ignored)

    @property
    def _listed(self) -> list[str]:
        return self.expanded(_joined(self._core.get("env_list") or self._core.get("envlist") or ""))

    def _from_toml(self, text: str) -> _Table:
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError):
            return {}
        core = _table(_table(document.get("tool")).get("tox")) if "tool" in document else document
        return self._from_ini(str(core["legacy_tox_ini"])) if "legacy_tox_ini" in core else core

    def _from_ini(self, text: str) -> _Table:
        parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
        try:
            parser.read_string(text)
        except configparser.Error:
            return {}
        self._sections = {name: dict(section) for name, section in parser.items()}
        own = (title for title in self._sections if title.startswith("testenv:"))
        environments = {name: self._sections[title] for title in own for name in self.expanded(title.partition(":")[2])}
        core = self._sections.get("tox") or self._sections.get("tox:tox") or {}
        return {**core, "env": environments, "env_run_base": self._sections.get("testenv")}

    def _setting(self, environment: str, *keys: str) -> Any:
        own, base = _table(_table(self._core.get("env")).get(environment)), _table(self._core.get("env_run_base"))
        return next((table[key] for table in (own, base) for key in keys if key in table), None)

    def _commands(self, value: object, environment: str, posargs: Sequence[str]) -> Iterator[list[str]]:
        if isinstance(value, str):
            for line in self._filled(value, environment, posargs).splitlines():
                if words := _split(line):
                    yield words
        for command in value if isinstance(value, list) else ():
            parts = command if isinstance(command, list) else ()
            if words := [word for part in parts for word in self._words(part, environment, posargs)]:
                yield words

    def _words(self, part: object, environment: str, posargs: Sequence[str]) -> list[str]:
        """Give the words that one item of a TOML command stands for."""
        if _table(part).get("replace") == "posargs":
            return list(posargs) or _split(_joined(_table(part).get("default") or ""))
        if not isinstance(part, str):
            return []
        filled = self._filled(part, environment, posargs)
        return _split(filled) if part.startswith("{posargs") else [filled]

    def _filled(self, text: str, environment: str, posargs: Sequence[str]) -> str:
        """Keep the lines that apply to an environment, and fill in what is known without running tox."""
        room = _LONGEST_VALUE

        def value(found: re.Match[str]) -> str:
            nonlocal room
            name, _, default = found[1].partition(":")
            if other := re.fullmatch(r"\[(.+)\](\w+)", found[1]):
                quoted = _for_environment(self._sections.get(other[1], {}).get(other[2], ""), environment)
                room -= len(quoted)
                return quoted if room > 0 else ""
            if name == "posargs":
                return shlex.join(posargs) or default
            return default.partition(":")[2] if name == "env" else _KNOWN_VALUES.get(name, "$UNKNOWN")

        text = _for_environment(text, environment)
        for _ in range(_DEEPEST_SUBSTITUTION):
            text = _SUBSTITUTION.sub(value, text)
        return text

    def _line_of(self, words: Sequence[str]) -> int:
        """Guess a command's line: the first, from the first `commands` on, that holds most of its words."""
        lines = self._text.splitlines()
        start = next((number for number, line in enumerate(lines) if "commands" in line), 0)
        return 1 + max(range(start, len(lines)), key=lambda number: sum(word in lines[number] for word in words))


def _for_environment(text: str, environment: str) -> str:
    """Join continued lines, and keep those whose condition, such as `py312,!cov:`, holds."""
    factors, kept = set(environment.split("-")), []
    for line in re.sub(r"\\\n\s*", " ", text).splitlines():
        conditional = _CONDITION.fullmatch(line.strip())
        if not conditional:
            kept.append(line)
        elif any(_holds(each, factors) for each in ToxConfig.expanded(conditional[1])):
            kept.append(conditional[2])
    return "\n".join(kept)


def _holds(condition: str, factors: set[str]) -> bool:
    return all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in condition.split("-"))


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()


def _joined(value: object) -> str:
    return " ".join(each for each in value if isinstance(each, str)) if isinstance(value, list) else str(value)


def _table(value: object) -> _Table:
    return value if isinstance(value, dict) else {}
