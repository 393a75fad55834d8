"""Find where each value of a settings file is written. The parsers that exist give values, not places."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from twinhook.mutations import yamltree

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Setting:
    """One value of a settings file: its key, and where it is written."""

    path: KeyPath
    start: int
    end: int
    """The value's place, inside its quotes."""
    quote: str = ""


class Unreadable(Exception):
    """The text is not in the format that was tried."""


_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_TOML_KEY = rf"""[\w-]++|{_STRING}"""
_TOML_PATH = rf"(?:{_TOML_KEY})(?:[ \t]*+\.[ \t]*+(?:{_TOML_KEY}))*+"


class _Scanner:
    """What TOML and JSON share: values, `[arrays]` and `{tables}`."""

    def __init__(self, text: str, *, blank: str, key: str, scalar: str) -> None:
        self.text, self.at = text, 0
        self.blank, self.key, self.scalar = re.compile(blank), key, scalar

    def take(self, pattern: str) -> re.Match[str] | None:
        skipped = self.blank.match(self.text, self.at)
        self.at = skipped.end() if skipped else self.at
        if found := re.compile(pattern).match(self.text, self.at):
            self.at = found.end()
        return found

    def need(self, pattern: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        line = self.text.count("\n", 0, self.at) + 1
        raise Unreadable(f"line {line}: unexpected {self.text[self.at : self.at + 20] or 'end of file'!r}")

    def member(self, path: KeyPath) -> Iterator[Setting]:
        return self.value(path + key_parts(self.need(self.key)[1]))

    def value(self, path: KeyPath) -> Iterator[Setting]:
        if len(path) > yamltree.MAX_DEPTH:
            raise Unreadable(f"nested more than {yamltree.MAX_DEPTH} deep")
        opening = self.take(r"[\[{]")
        if not opening:
            yield _setting(path, self.text, *self.need(self.scalar).span())
            return
        index = 0
        while not self.take(r"\]" if opening[0] == "[" else r"\}"):
            if opening[0] == "[":
                yield from self.value((*path, str(index)))
            else:
                yield from self.member(path)
            self.need(r",|(?=[\]}])")
            index += 1
        yield Setting(path, opening.start(), self.at)


def in_json(text: str) -> Iterator[Setting]:
    """Comments, trailing commas and bare keys are allowed, as in tsconfig.json and JSON5."""
    blank = r"(?:\s|//.*|/\*[\s\S]*?\*/)*+"
    scanner = _Scanner(text, blank=blank, key=rf"({_STRING}|[\w$]++){blank}:", scalar=rf"{_STRING}|[\w.+-]+")
    yield from scanner.value(())
    scanner.need(r"\Z")


def in_toml(text: str) -> Iterator[Setting]:
    long_string = r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}' + r"|'''[\s\S]*?'{3,5}"
    scalar = rf"{long_string}|{_STRING}|[\w.:+-]+(?: \d\d:[\w.:+-]+)?"
    scanner = _Scanner(text, blank=r"(?:\s|#.*)*+", key=rf"({_TOML_PATH})[ \t]*=", scalar=scalar)
    table: KeyPath = ()
    latest: dict[KeyPath, int] = {}
    while not scanner.take(r"\Z"):
        header = scanner.take(rf"(\[\[?)[ \t]*({_TOML_PATH})[ \t]*\]\]?")
        if not header:
            yield from scanner.member(table)
            continue
        table, parts = (), key_parts(header[2])
        for number, part in enumerate(parts[: yamltree.MAX_DEPTH], 1):
            table += (part,)
            if header[1] == "[[" and number == len(parts):
                latest[table] = latest.get(table, -1) + 1
            table += (str(latest[table]),) if table in latest else ()


def in_yaml(text: str) -> Iterator[Setting]:
    # One character for another, so that places hold: YAML has no room for bytes that are not UTF-8.
    text = re.sub("[\udc80-\udcff]", "\ufffd", text)
    try:
        for root in yamltree.documents(text):
            yield from _yaml_settings(root, (), text)
    except yamltree.YamlError as error:
        raise Unreadable(str(error)) from None


def _yaml_settings(node: yamltree.Node, path: KeyPath, text: str) -> Iterator[Setting]:
    """Aliases are not entered: a change there would change other keys too."""
    if isinstance(node, yamltree.Mapping):
        for key, value in node.pairs:
            if isinstance(key, yamltree.Scalar):
                yield from _yaml_settings(value, (*path, key.value), text)
    elif isinstance(node, yamltree.Sequence):
        for index, item in enumerate(node.items):
            yield from _yaml_settings(item, (*path, str(index)), text)
    start = yamltree.content_start(node, text)
    if isinstance(node, yamltree.Scalar) and node.style in ("|", ">"):
        body = text[start : node.end].rstrip().partition("\n")[2].lstrip()
        end = start + len(text[start : node.end].rstrip())
        yield from [Setting(path, end - len(body), end)] if body else []
    elif not isinstance(node, yamltree.Collection) or node.flow:
        yield _setting(path, text, start, node.end)


def in_ini(text: str) -> Iterator[Setting]:
    section: KeyPath = ()
    latest, indent = None, 0
    for line in re.finditer(r"^([ \t]*+)([^\s#;].*)", text, re.MULTILINE):
        if latest and len(line[1]) > indent:  # More lines of the value above.
            start = latest.start - len(latest.quote) if latest.end > latest.start else line.start(2)
            latest = Setting(latest.path, start, line.start(2) + len(line[2].rstrip()))
        elif header := re.match(r"\[(.+?)\]\s*(?:[#;].*)?$", line[2]):
            if latest:
                yield latest
            section, latest = (header[1].strip(),), None
        elif option := re.match(r"([^=:]+)[=:]", line[2]):
            if latest:
                yield latest
            latest = _line_value((*section, option[1].strip()), text, line.start(2) + option.end(), _INI_VALUE)
            indent = len(line[1])
    if latest:
        yield latest


def in_env(text: str) -> Iterator[Setting]:
    done = 0
    for line in re.finditer(r"^[ \t]*+(?:export[ \t]++)?([\w.-]++)[ \t]*+=", text, re.MULTILINE):
        if line.start() >= done:  # Else it is inside a quoted value of several lines.
            setting = _line_value((line[1],), text, line.end(), _ENV_VALUE)
            done = setting.end
            yield setting


_INI_VALUE = re.compile(rf"[ \t]*+((?:{_STRING})(?=[ \t]*+(?:[#;]|$))|(?:(?<![ \t])[#;]|[^\n#;])*+)", re.MULTILINE)
_ENV_VALUE = re.compile(r"""[ \t]*+("(?:[^"\\]|\\[\s\S])*+"|'[^']*+'|(?:(?<![ \t])#|[^\n#])*+)""")


def _line_value(path: KeyPath, text: str, at: int, pattern: re.Pattern[str]) -> Setting:
    value = pattern.match(text, at)
    if not value or not value[1].strip():
        return Setting(path, at, at)
    return _setting(path, text, value.start(1), value.start(1) + len(value[1].rstrip()))


def _setting(path: KeyPath, text: str, start: int, end: int) -> Setting:
    written = text[start:end]
    quotes = (quote for quote in ('"""', "'''", '"', "'") if len(written) >= 2 * len(quote))
    quote = next((quote for quote in quotes if written.startswith(quote) and written.endswith(quote)), "")
    return Setting(path, start + len(quote), end - len(quote), quote)


def key_parts(key: str) -> KeyPath:
    """`a."b.c"[0]` is a, b.c and 0."""
    return tuple(_unquote(part.strip()) for part in re.findall(rf"[ \t]*+(?:{_STRING})[ \t]*+|[^.\[\]]+", key))


def _unquote(part: str) -> str:
    if not re.fullmatch(_STRING, part):
        return part
    try:
        return str(json.loads(part))
    except ValueError:
        return part[1:-1]


FORMATS: dict[str, Callable[[str], Iterator[Setting]]] = {
    "JSON": in_json,
    "TOML": in_toml,
    "YAML": in_yaml,
    "INI": in_ini,
    ".env": in_env,
}
