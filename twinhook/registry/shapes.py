"""The kinds of value in a registry. Each can parse itself, name itself in a message, and give its JSON Schema."""

import posixpath
import re
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import date
from typing import Any

from twinhook import spelling
from twinhook.errors import RegistryError
from twinhook.mutations.text import excerpt
from twinhook.mutations.yamltree import Node, Scalar, Sequence
from twinhook.registry.model import JOB
from twinhook.registry.source import RegistryFile

Schema = dict[str, Any]

_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}


class Shape(ABC):
    """One kind of value."""

    noun: str

    @abstractmethod
    def parse(self, node: Node, key: str, source: RegistryFile) -> Any: ...

    @abstractmethod
    def schema(self) -> Schema: ...

    def refuse(self, node: Node, key: str, source: RegistryFile, advice: str = "") -> RegistryError:
        found = "but has no value" if is_blank(node) else f"not {source.written(node)}"
        return source.fault(node, f"`{key}` must be {self.noun}, {found}{advice}")


def is_blank(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.value and not node.style


class TextShape(Shape):
    """Any scalar, as it was typed: `4.50` and `true` are text too."""

    def __init__(self, noun: str = "text", *, needs: str = r"\S") -> None:
        self.noun = noun
        self.needs = re.compile(needs)

    def parse(self, node: Node, key: str, source: RegistryFile) -> Any:
        node = source.resolve(node)
        if is_blank(node):
            raise self.refuse(node, key, source, '; text that starts with `#` needs quotes, and no text is `""`')
        if not isinstance(node, Scalar):
            raise self.refuse(node, key, source, "; if that is text, quote it")
        if not self.needs.search(node.value):
            raise self.refuse(node, key, source, "" if node.value.strip() else ", which is empty")
        return self.convert(_characters(node, key, source), node, key, source)

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> Any:
        return value

    def schema(self) -> Schema:
        needs = {"pattern": self.needs.pattern} if self.needs.pattern else {}
        return {"type": ["string", "number", "boolean", "null"], **needs}


def _characters(node: Scalar, key: str, source: RegistryFile) -> str:
    value = node.value
    if "\0" in value:
        raise source.fault(node, f"`{key}` holds a NUL character: {source.written(node)}")
    if value.isascii():
        return value
    # JSON writes an emoji as two escapes. Alone, \udc80 to \udcff stand for bytes that are not UTF-8.
    value = value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    if re.search("[\ud800-\udc7f\udd00-\udfff]", value):
        raise source.fault(node, f"`{key}` holds half of a surrogate pair: {source.written(node)}")
    return value


class Reason(TextShape):
    """A reason in words. A bare `true` or `null` is none."""

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        if not node.style and (value in _BOOLEANS or value in ("null", "~")):
            raise self.refuse(node, key, source)
        return value.strip()

    def schema(self) -> Schema:
        return super().schema() | {"type": ["string", "number"]}


class FilePath(TextShape):
    """A path that stays inside the project."""

    def __init__(self, noun: str = "a path", *, follow: bool = True) -> None:
        super().__init__(noun)
        self.follow = follow

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        return source.path(node, value, follow=self.follow)


class ReportPath(FilePath):
    """The path of a report, which may be a glob."""

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        if any("**" in name and name != "**" for name in value.split("/")):
            raise self.refuse(node, key, source, "; `**` stands alone between slashes, as in `out/**/*.xml`")
        return super().convert(value, node, key, source)


class OutsidePath(TextShape):
    """A path that may lie anywhere. A relative one parses to `./` and its path from the root."""

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        if "$" in value or "*" in value or re.match("~[^/]", value):
            raise self.refuse(node, key, source, "; name a file or folder with no variable or glob, such as `~/.shop`")
        if value.startswith(("/", "~")):
            return posixpath.normpath(value)
        return f"./{posixpath.normpath(posixpath.join(source.folder, value))}"


class Server(OutsidePath):
    """`HOST:PORT`, the path of a socket file, or `@NAME` for an abstract socket."""

    def __init__(self) -> None:
        super().__init__("`HOST:PORT` or the path of a socket file")

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        if value.startswith("@"):
            return value
        if "/" in value and "://" not in value:
            return super().convert(value, node, key, source)
        found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([1-9]\d{0,4})", value.replace(JOB, "1"))
        if not found or int(found[1]) > 65535:
            raise self.refuse(node, key, source, "; write it as `localhost:5432` or `/run/redis/redis.sock`")
        return value


class Glob(TextShape):
    """A pattern of paths inside the project."""

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        return source.glob(node, value)


class Regex(TextShape):
    """A regular expression, which has to compile."""

    def __init__(self, noun: str = "a regex", *, groups: int | None = None, evidence: bool = False) -> None:
        super().__init__(noun, needs=r"[\s\S]")
        self.groups = groups
        self.evidence = evidence

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")  # `[[:digit:]]` only warns, and then means something else.
                pattern = re.compile(value, re.MULTILINE)
        except (re.error, Warning, OverflowError, RecursionError, ValueError) as error:
            raise source.fault(node, f"`{key}` is not a valid Python regex ({error}): {excerpt(value)}") from None
        if self.groups not in (None, pattern.groups):
            raise self.refuse(node, key, source, f", which has {pattern.groups}")
        if self.evidence and pattern.search(""):
            raise source.fault(node, f"`{key}` matches the empty string, so it proves nothing: {excerpt(value)}")
        return value


class Size(TextShape):
    """An amount of memory, which parses to bytes."""

    _FORM = r"^([0-9]{1,9}(?:\.[0-9]+)?) ?([kKmMgGtT])([iI]?)[bB]?$"

    def __init__(self) -> None:
        super().__init__("a size such as `2 GB` or `512 MiB`", needs=self._FORM)

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> int:
        amount, prefix, binary = self.needs.findall(value)[0]
        unit = (1024 if binary else 1000) ** ("kmgt".index(prefix.lower()) + 1)
        size = int(float(amount) * unit)
        if size < 1_000_000:
            raise self.refuse(node, key, source, "; the least is 1 MB")
        return size

    def schema(self) -> Schema:
        return super().schema() | {"type": "string"}


class Day(TextShape):
    """A date in ISO form."""

    def __init__(self) -> None:
        super().__init__("a date such as `2031-03-01`", needs=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        try:
            return date.fromisoformat(value).isoformat()
        except ValueError:
            raise self.refuse(node, key, source, "; there is no such day") from None

    def schema(self) -> Schema:
        return super().schema() | {"type": "string"}


class Choice(TextShape):
    """One of a few words."""

    def __init__(self, *choices: str, noun: str = "") -> None:
        super().__init__(noun or "one of " + ", ".join(f"`{choice}`" for choice in choices))
        self.choices = choices

    def convert(self, value: str, node: Scalar, key: str, source: RegistryFile) -> str:
        if value not in self.choices:
            raise self.refuse(node, key, source, spelling.choices(value, self.choices))
        return value

    def schema(self) -> Schema:
        return {"enum": list(self.choices)}


class Flag(Shape):
    """`true` or `false`."""

    noun = "`true` or `false`"

    def parse(self, node: Node, key: str, source: RegistryFile) -> bool:
        node = source.resolve(node)
        if not isinstance(node, Scalar) or node.style or node.value not in _BOOLEANS:
            raise self.refuse(node, key, source)
        return _BOOLEANS[node.value]

    def schema(self) -> Schema:
        return {"type": "boolean"}


@dataclass
class Number(Shape):
    """A number within bounds."""

    noun: str
    least: float
    most: float
    whole: bool = True

    def parse(self, node: Node, key: str, source: RegistryFile) -> float:
        node = source.resolve(node)
        form = r"\+?[0-9]{1,18}" if self.whole else r"\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
        if not isinstance(node, Scalar) or node.style or not re.fullmatch(form, node.value):
            raise self.refuse(node, key, source)
        number = int(node.value) if self.whole else float(node.value)
        if not self.least <= number <= self.most:
            raise self.refuse(node, key, source, f"; the range is {self.least:,} to {self.most:,}")
        return number

    def schema(self) -> Schema:
        return {"type": "integer" if self.whole else "number", "minimum": self.least, "maximum": self.most}


@dataclass
class ListOf(Shape):
    """A list whose items all have one shape."""

    noun: str
    item: Shape
    filled: bool = False

    def parse(self, node: Node, key: str, source: RegistryFile) -> tuple[Any, ...]:
        node = source.resolve(node)
        if not isinstance(node, Sequence) or (self.filled and not node.items):
            single = isinstance(node, Scalar) and node.value
            raise self.refuse(node, key, source, "; put it in `[...]`" if single else "")
        return tuple(self.item.parse(item, key, source) for item in node.items)

    def schema(self) -> Schema:
        return {"type": "array", "items": self.item.schema(), **({"minItems": 1} if self.filled else {})}


class CommandShape(Shape):
    """A command, as a line for the shell or as a list of arguments."""

    noun = "a string or a list of words"
    line = TextShape(noun)
    argv = ListOf(noun, TextShape("a word", needs=""), filled=True)

    def parse(self, node: Node, key: str, source: RegistryFile) -> Any:
        node = source.resolve(node)
        command = (self.argv if isinstance(node, Sequence) else self.line).parse(node, key, source)
        if not command[0]:
            raise source.fault(node, f"`{key}` starts with an empty word: {source.written(node)}")
        return command

    def schema(self) -> Schema:
        return {"anyOf": [self.line.schema(), self.argv.schema()]}
