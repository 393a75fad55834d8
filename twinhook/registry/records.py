"""The shapes that are mappings: records, whose keys are fixed, and tables, whose keys are the user's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from twinhook.mutations.text import excerpt
from twinhook.mutations.yamltree import Mapping, Node
from twinhook.registry.shapes import Schema, Shape, TextShape, is_blank
from twinhook.registry.source import Pairs, RegistryFile
from twinhook.spelling import did_you_mean


@dataclass(frozen=True)
class Key:
    """One key of a record: the shape of its value, and its line in the reference."""

    shape: Shape
    doc: str
    required: bool = False


@dataclass(frozen=True)
class ParsedRecord:
    """A parsed record. Its values go by their Python names, `green_when` for `green-when`."""

    values: dict[str, Any]
    pairs: Pairs

    def node(self, key: str) -> Node:
        return self.pairs[key][1]


@dataclass
class RecordShape(Shape):
    """A mapping with fixed keys, which is parsed into one object."""

    title: str
    keys: dict[str, Key]
    one_of: tuple[str, ...] = ()
    """Exactly one of these keys must be given."""
    filled: bool = False
    make: Callable[..., Any] | None = None
    """Called with the values; without it, parsing gives an `ParsedRecord`."""
    spare: str | None = None
    """Keys with this prefix are the user's own."""
    misplaced: dict[str, str] = field(default_factory=dict)
    noun = "a mapping"

    def parse(self, node: Node, key: str, source: RegistryFile) -> Any:
        node = source.resolve(node)
        if is_blank(node) and not (self.filled or self.one_of or self._required):
            return ParsedRecord({}, {})
        if not isinstance(node, Mapping):
            raise self.refuse(node, key, source, f"; its keys are {_listed(self.keys)}")
        pairs = source.pairs(node)
        values = {}
        for name, (written, value) in pairs.items():
            if name in self.keys:
                values[name.replace("-", "_")] = self.keys[name].shape.parse(value, name, source)
            elif not (self.spare and name.startswith(self.spare)):
                raise source.fault(written, f"unknown key {excerpt(name)} in {self.title}{self._advice(name)}")
        self._require_keys(node, pairs, key, source)
        return self.make(**values) if self.make else ParsedRecord(values, pairs)

    @property
    def _required(self) -> list[str]:
        return [name for name, key in self.keys.items() if key.required]

    def _advice(self, name: str) -> str:
        if name in self.misplaced:
            return f"; {self.misplaced[name]}"
        return did_you_mean(name, self.keys) or f"; the keys are {_listed(self.keys)}"

    def _require_keys(self, node: Node, pairs: Pairs, key: str, source: RegistryFile) -> None:
        if missing := [name for name in self._required if name not in pairs]:
            raise source.fault(node, f"`{key}` needs {_listed(missing)}")
        if self.filled and not pairs:
            raise source.fault(node, f"`{key}` is empty; give at least one of {_listed(self.keys)}")
        given = [name for name in pairs if name in self.one_of]
        if self.one_of and not given:
            raise source.fault(node, f"`{key}` needs one of {_listed(self.one_of)}")
        if len(given) > 1:
            advice = "list several edits under `edits`" if "edits" in self.one_of else "keep one"
            raise source.fault(pairs[given[1]][0], f"`{key}` has both `{given[0]}` and `{given[1]}`; {advice}")

    def schema(self) -> Schema:
        schema: Schema = {
            "type": "object" if self.filled or self.one_of or self._required else ["object", "null"],
            "properties": {name: {"description": key.doc, **key.shape.schema()} for name, key in self.keys.items()},
            "patternProperties": self.spare and {f"^{self.spare}": {}},
            "required": self._required,
            "oneOf": [{"required": [name]} for name in self.one_of],
            "minProperties": int(self.filled),
        }
        return {word: value for word, value in schema.items() if value} | {"additionalProperties": False}


@dataclass
class TableShape(Shape):
    """Parses to a tuple of (name, line, value)."""

    noun: str
    name: TextShape
    value: Shape

    def parse(self, node: Node, key: str, source: RegistryFile) -> tuple[tuple[str, int, Any], ...]:
        node = source.resolve(node)
        if is_blank(node):
            return ()
        if not isinstance(node, Mapping):
            raise self.refuse(node, key, source)
        rows = []
        for name, (written, value) in source.pairs(node).items():
            if not self.name.needs.search(name) or name.endswith("\n"):
                raise source.fault(written, f"{excerpt(name)} in `{key}` is not {self.name.noun}")
            rows.append((self.name.parse(written, key, source), written.line, self.value.parse(value, name, source)))
        return tuple(rows)

    def schema(self) -> Schema:
        names = {"pattern": self.name.needs.pattern}
        return {"type": ["object", "null"], "propertyNames": names, "additionalProperties": self.value.schema()}


def _listed(names: dict[str, Key] | list[str] | tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)
