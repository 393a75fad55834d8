"""Add an entry to another tool's YAML file and take it out again. All else stays as the user wrote it."""

from collections.abc import Sequence as Keys
from pathlib import Path
from typing import Any

from twinhook.hooks.settings_files import without_comments
from twinhook.mutations.text import Text
from twinhook.mutations.yamltree import Collection, Mapping, Node, Sequence, content_start
from twinhook.registry.source import RegistryFile
from twinhook.registry.splice import Splicer, own_pair
from twinhook.registry.yaml_style import YamlStyle


class YamlFile:
    """Each change gives the new text."""

    def __init__(self, path: Path, saved: str) -> None:
        self._source = RegistryFile(
            path.parent, path.name, without_comments(saved) if path.suffix == ".jsonc" else saved
        )
        self._text = Text(saved)
        self._style = YamlStyle(json=path.suffix in (".json", ".jsonc"))
        self._splicer = Splicer(self._source, self._style)

    def with_entry(self, keys: Keys[str], value: Any) -> str:
        """Set a nested key, and make the tables on the way to it."""
        tables = self._tables(keys[:-1])
        key, *missing = keys[len(tables) - 1 :]
        for name in reversed(missing):
            value = {name: value}
        return self._text.splice(self._splicer.put(tables[-1], key, value))

    def without_entry(self, keys: Keys[str]) -> str:
        """Remove a nested key, and the tables that held nothing else."""
        steps = list(zip(self._tables(keys[:-1]), keys, strict=False))
        while len(steps) > 1 and len(steps[-1][0].pairs) == 1:
            steps.pop()
        table, key = steps[-1]
        pair = own_pair(table, key)
        return self._without(table, table.items.index(pair[0]), 2) if pair else self._text.splice([])

    def with_item(self, key: str, item: dict[str, Any]) -> str:
        """Add to the end of a list at the top level."""
        listed = self._list(key)
        if listed is None or not listed.items:
            return self.with_entry([key], [item])
        end = self._end(listed.items[-1])
        if listed.flow:
            return self._text.splice([((end, end), f", {self._style.flow(item)}")])
        dash = self._text.plain.rindex("-", 0, listed.items[0].start)
        column = dash - self._line_start(dash)
        lines = self._style.block_pair(key, [item], column - self._style.step).partition("\n")[2]
        return self._text.splice([((self._line_end(end), self._line_end(end)), f"\n{lines}")])

    def without_item(self, key: str, index: int) -> str:
        listed = self._list(key)
        return self._without(listed, index, 1) if listed and listed.items[1:] else self.with_entry([key], [])

    def _tables(self, keys: Keys[str]) -> list[Mapping]:
        """List the top table, and those below it as far as the keys lead."""
        top = self._source.top
        assert isinstance(top, Mapping)
        tables = [top]
        for key in keys:
            if not (pair := own_pair(tables[-1], key)):
                break
            self._splicer.require_unshared(pair[1])
            if not isinstance(pair[1], Mapping):
                break
            tables.append(pair[1])
        return tables

    def _list(self, key: str) -> Sequence | None:
        if not (pair := own_pair(self._tables([])[0], key)):
            return None
        self._splicer.require_unshared(pair[1])
        return pair[1] if isinstance(pair[1], Sequence) else None

    def _without(self, parent: Collection, index: int, count: int) -> str:
        first, last, rest = parent.items[index], parent.items[index + count - 1], parent.items[index + count :]
        if not parent.flow:
            start, end = self._line_start(first.start), self._line_end(self._end(last))
            span = (start - 1, end) if start else (start, min(end + 1, len(self._text.plain)))
        elif index:
            span = self._end(parent.items[index - 1]), self._end(last)
        else:
            span = content_start(parent, self._text.plain) + 1, rest[0].start if rest else parent.end - 1
        return self._text.splice([(span, "")])

    def _end(self, node: Node) -> int:
        return node.start + len(self._text.plain[node.start : node.end].rstrip())

    def _line_start(self, at: int) -> int:
        return self._text.plain.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        return (self._text.plain + "\n").index("\n", at)
