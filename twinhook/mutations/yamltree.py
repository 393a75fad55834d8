"""YAML as a tree whose scalars are as typed and whose nodes know their place in the text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

MAX_DEPTH = 64
MAX_NODES = 1_000_000
"""With every alias counted at the size of what it stands for."""

# The C parser knows only YAML 1.1, which has no `[tests/a.py::b]` and three more line breaks. So each character that
# 1.2 made plain text is hidden from it behind one for private use, which leaves every place as it was.
_TEXT_SINCE_1_2 = re.compile(r"(?<=[\w:]):(?![\s,\[\]{}]|$)|[\x85\u2028\u2029]")
_MASKS = {character: chr(0x10FFF0 + number) for number, character in enumerate(":\x85\u2028\u2029")}
_UNMASKED = {ord(mask): character for character, mask in _MASKS.items()}


class YamlError(Exception):
    """A text is not YAML, or is past a limit."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")
        self.line = line
        self.cause = cause


# Not frozen: a collection grows while it is read, and frozen fields cost a large registry a third of its load time.
@dataclass(slots=True, eq=False)
class Node:
    """A piece of a YAML document, and its place in the text."""

    line: int
    start: int
    """Where it starts in the text, its anchor and tag included."""
    end: int
    tag: str | None = None
    anchor: str | None = None


@dataclass(slots=True, eq=False)
class Scalar(Node):
    """A single value, as it was typed."""

    value: str = ""
    style: str = ""
    """A quote, `|`, `>`, or nothing for a plain scalar."""


@dataclass(slots=True, eq=False)
class Collection(Node):
    """A sequence or a mapping, written in block or in flow style."""

    flow: bool = False
    items: list[Node] = field(default_factory=list)


class Sequence(Collection):
    """A list of nodes."""

    __slots__ = ()


class Mapping(Collection):
    """Its items are keys and values in turn."""

    __slots__ = ()

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        return list(zip(self.items[::2], self.items[1::2], strict=True))


@dataclass(slots=True, eq=False)
class Alias(Node):
    """A `*name`, with the node that it stands for."""

    target: Node = field(kw_only=True)


def documents(text: str) -> list[Node]:
    """Built from events, in a loop: the parsers' own composers recurse, and the C one can overflow the stack."""
    from ruamel.yaml import YAML  # Late: the import is slow.
    from ruamel.yaml.error import YAMLError

    if unprintable := re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]", text):
        line = text.count("\n", 0, unprintable.start()) + 1
        raise YamlError(line, f"YAML does not allow the character {unprintable[0]!r}; escape it, in double quotes")
    if not re.search(r"(?i)[\U0010fff0-\U0010fff3]|\\U0010fff", text):
        with suppress(YAMLError):  # The Python parser is five times slower, but knows more and explains better.
            masked = _TEXT_SINCE_1_2.sub(lambda found: _MASKS[found[0]], text)
            return _compose(YAML(typ="safe").parse(masked), _UNMASKED)
    try:
        return _compose(YAML(typ="safe", pure=True).parse(text), {})
    except YAMLError as error:
        raise _explain(error, text) from None
    except (AssertionError, ValueError, OverflowError) as error:  # From `%YAML 1.9` and "\UFFFFFFFF".
        raise YamlError(1, f"not valid YAML: {error}") from None


def content_start(node: Node, text: str) -> int:
    """Where a node starts, once past its anchor and tag."""
    properties = re.compile(r"(?:[&!]\S*(?:\s+#.*)*\s*)*").match(text, node.start, node.end)
    return properties.end() if properties and (node.anchor or node.tag) else node.start


def _compose(events: Iterable[Any], unmasked: dict[int, str]) -> list[Node]:
    stream = Sequence(1, 0, 0)
    open_nodes: list[tuple[Collection, int]] = [(stream, 0)]
    anchors: dict[str, tuple[Node, int]] = {}
    count = 0
    for event in events:
        kind = type(event).__name__
        place = event.start_mark.line + 1, event.start_mark.index, event.end_mark.index
        node: Node
        if kind == "ScalarEvent":
            value = event.value if event.value.isascii() else event.value.translate(unmasked)
            node, size = Scalar(*place, event.tag, event.anchor, value, event.style or ""), 1
            count += 1
        elif kind in ("MappingStartEvent", "SequenceStartEvent"):
            if len(open_nodes) > MAX_DEPTH:
                raise YamlError(place[0], f"nested more than {MAX_DEPTH} deep")
            made = Mapping if kind == "MappingStartEvent" else Sequence
            open_nodes.append((made(*place, event.tag, event.anchor, bool(event.flow_style)), count))
            count += 1
            continue
        elif kind in ("MappingEndEvent", "SequenceEndEvent"):
            node, before = open_nodes.pop()
            # A block's end event comes only after the comments that follow it.
            node.end, size = place[2] if node.flow else node.items[-1].end, count - before
        elif kind == "AliasEvent":
            if event.anchor not in anchors:
                raise YamlError(place[0], f"the alias *{event.anchor} has no anchor before it; if it is text, quote it")
            target, size = anchors[event.anchor]
            node = Alias(*place, target=target)
            count += size
        else:
            continue
        if count > MAX_NODES:
            raise YamlError(place[0], f"more than {MAX_NODES:,} values once aliases are expanded")
        if node.anchor:
            anchors[node.anchor] = node, size
        open_nodes[-1][0].items.append(node)
    return stream.items


def _explain(error: Any, text: str) -> YamlError:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return YamlError(1, f"not valid YAML: {str(error).splitlines()[0]}")
    began = error.context_mark or mark
    # An unclosed quote or bracket is noticed only at the end of the file.
    line = (began if mark.index >= len(text.rstrip()) or "simple key" in (error.context or "") else mark).line + 1
    written = "".join(text.split("\n")[line - 1 : line])
    cause = "a tab cannot indent YAML; use spaces" if re.match(r" *\t", written) else error.problem
    if odd := re.search("^ *\xa0|[:-]\xa0", text, re.MULTILINE):
        cause += "; line {} has a no-break space where YAML needs a plain one".format(
            text.count("\n", 0, odd.end()) + 1
        )
    context = f" ({error.context} from line {began.line + 1})" if error.context and began.line + 1 != line else ""
    return YamlError(line, f"not valid YAML: {cause}{context}: {written.strip()[:120]!r}")
