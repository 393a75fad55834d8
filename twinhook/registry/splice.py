"""Changes one entry of a YAML mapping by splicing its text, so that all else stays as the user wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from twinhook.errors import RegistryError
from twinhook.mutations.text import Span
from twinhook.mutations.yamltree import Alias, Collection, Mapping, Node, Scalar, Sequence, content_start
from twinhook.registry.source import RegistryFile
from twinhook.registry.yaml_style import YamlStyle, quoted

Splices = list[tuple[Span, str]]


def walk(node: Node) -> Iterator[Node]:
    yield node
    for item in node.items if isinstance(node, Collection) else ():
        yield from walk(item)


def own_pair(mapping: Mapping, *names: str) -> tuple[Scalar, Node] | None:
    """An entry that is written in this mapping, not merged into it."""
    return next(((key, value) for key, value in mapping.pairs if isinstance(key, Scalar) and key.value in names), None)


@dataclass(frozen=True)
class Splicer:
    """Works out the new text of one YAML file."""

    source: RegistryFile
    spelling: YamlStyle

    @cached_property
    def _aliases(self) -> dict[Node, Alias]:
        return {node.target: node for node in walk(self.source.top) if isinstance(node, Alias)}

    def shared(self, node: Node, how: str) -> RegistryError:
        cause = f"cannot write here: {how}, so other entries would change too. Write it out in full, or edit by hand"
        return self.source.fault(node, cause)

    def require_unshared(self, node: Node) -> None:
        if isinstance(node, Alias):
            raise self.shared(node, f"this is the alias *{node.target.anchor}")
        if node in self._aliases:
            raise self.shared(node, f"the anchor &{node.anchor} is used on line {self._aliases[node].line}")

    def put(self, mapping: Mapping, key: str, value: Any, *, replacing: tuple[str, ...] = ()) -> Splices:
        """Give `key` this value, in the place of itself or of one of `replacing`, else at the end."""
        self.require_unshared(mapping)
        pair = own_pair(mapping, key, *replacing)
        if pair is None:
            return self._append(mapping, key, value)
        splices = self._update(pair[1], value) if pair[0].value == key else None
        return self._replace(mapping, *pair, key, value) if splices is None else splices

    def _update(self, node: Node, value: Any) -> Splices | None:
        """Change only the scalars that differ; None if the shape differs too."""
        if isinstance(node, Scalar) and isinstance(value, str | int | float):
            if node.value == str(value) and (node.value or node.style):
                return []
            if node.style in ("|", ">") or node.start == node.end or "\n" in str(value):
                return None
            self.require_unshared(node)
            return [((content_start(node, self._text), node.end), self._like(node, value))]
        if isinstance(node, Mapping) and isinstance(value, dict):
            names = [key.value for key, _ in node.pairs if isinstance(key, Scalar)]
            if set(names) == set(value) and len(names) == len(node.pairs):
                return [splice for name in names for splice in self.put(node, name, value[name])]
        if isinstance(node, Sequence) and isinstance(value, list | tuple) and len(value) == len(node.items):
            updates = [self._update(item, new) for item, new in zip(node.items, value, strict=True)]
            if None not in updates:
                self.require_unshared(node)
                return [splice for update in updates for splice in update or ()]
        return None

    def _like(self, node: Scalar, value: Any) -> str:
        if node.style == "'" and isinstance(value, str) and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        return quoted(value) if node.style else self.spelling.flow(value)

    def _replace(self, mapping: Mapping, old_key: Scalar, old: Node, key: str, value: Any) -> Splices:
        for node in walk(old):
            if not isinstance(node, Alias):
                self.require_unshared(node)
        start, end = old_key.start, old_key.start + len(self._text[old_key.start : old.end].rstrip())
        new = self._pair(mapping, key, value)
        if "\n" in new and re.match(r"[ \t]+#", self._text[end : self._line_end(end)]):
            end = self._line_end(end)
        # The comments of what is replaced move to just above it.
        above = "".join(f"{comment}\n{' ' * self.column(old_key)}" for comment in self._comments(old_key, old, end))
        return [((start, end), above + new)]

    def _comments(self, key: Scalar, value: Node, end: int) -> list[str]:
        between, at = [], key.end
        for scalar in (node for node in walk(value) if isinstance(node, Scalar)):
            header = self._line_end(scalar.start) if scalar.style in ("|", ">") else scalar.start
            between.append(self._text[at:header])
            at = scalar.end
        return re.findall("#.*", "\n".join([*between, self._text[at:end]]))

    def _append(self, mapping: Mapping, key: str, value: Any) -> Splices:
        new = self._pair(mapping, key, value)
        if not mapping.items:
            inside = content_start(mapping, self._text) + 1
            return [((inside, inside), new)]
        last_key, last = mapping.pairs[-1]
        column = self.column(last_key)
        end = last_key.start + len(self._text[last_key.start : last.end].rstrip())
        line_end = self._line_end(end)
        if not mapping.flow:
            # Comments that are indented below the last entry belong to it.
            below = re.compile(rf"(?:\s*\n {{{column + 1},}}#.*)*").match(self._text, line_end)
            at = below.end() if below else line_end
            return [((at, at), f"\n{' ' * column}{new}")]
        rest = re.fullmatch(r"[ \t]*(,?)[ \t]*(#.*)?", self._text[end:line_end])
        indent = self._text[last_key.start - column : last_key.start]
        if not rest or indent.strip() or (not rest[1] and self._text[line_end:].lstrip().startswith(",")):
            return [((end, end), f", {new}")]
        return [((end, end), "" if rest[1] else ","), ((line_end, line_end), f"\n{indent}{new}{rest[1]}")]

    def _pair(self, mapping: Mapping, key: str, value: Any) -> str:
        if mapping.flow:
            return self.spelling.flow_pair(key, value)
        return self.spelling.block_pair(key, value, self.column(mapping.items[0]))

    @property
    def _text(self) -> str:
        return self.source.text.plain

    def column(self, node: Node) -> int:
        return node.start - self._text.rfind("\n", 0, node.start) - 1

    def _line_end(self, at: int) -> int:
        found = self._text.find("\n", at)
        return len(self._text) if found < 0 else found
