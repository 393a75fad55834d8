"""How a value is written into a registry, so that it reads back as the same text."""

import json
import re
from dataclasses import dataclass
from typing import Any

WIDTH = 100

_PLAIN = re.compile(r"[A-Za-z_][\w./-]*( [\w./-]+)*", re.ASCII)
_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")
_INVISIBLE = "\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"


class Block(dict[str, Any]):
    """A mapping that gets a line for each key even if it would fit on one, because more keys will follow."""


class Masked(str):
    """Text that is written with an escape in each word, so that a search of the registry for it finds nothing."""


@dataclass(frozen=True)
class YamlStyle:
    """Spells values in the manner of one file."""

    step: int = 2
    """The file's indentation."""
    json: bool = False
    literals: bool = True
    """Text of several lines is written as a `|` block."""

    def flow(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(self.flow_pair(key, item) for key, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(self.flow, value)) + "]"
        if isinstance(value, Masked):
            return re.sub(r"(\\u.{4}|\\.)|([A-Za-z0-9])(\w*)", _with_first_letter_escaped, quoted(value))
        if isinstance(value, str) and not self.json and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
            return value
        return quoted(value)

    def flow_pair(self, key: str, value: Any) -> str:
        return f"{self.flow(key)}: {self.flow(value)}"

    def block_pair(self, key: str, value: Any, column: int) -> str:
        """`key: value`, for a key that starts at `column`."""
        inner = column + self.step
        lead = f"{self.flow(key)}:"
        if self._is_literal(value):
            marks = (str(self.step) if value[0] in " \t\n" else "") + ("" if value.endswith("\n") else "-")
            lines = value.removesuffix("\n").split("\n")
            return f"{lead} |{marks}" + "".join(f"\n{' ' * inner}{line}" if line else "\n" for line in lines)
        if isinstance(value, dict) and value and not self._fits(key, value, column):
            return f"{lead}\n{' ' * inner}{self._block(value, inner)}"
        if isinstance(value, list | tuple) and value and all(isinstance(item, dict) and item for item in value):
            return lead + "".join(f"\n{' ' * inner}- {self._block(item, inner + 2)}" for item in value)
        return self.flow_pair(key, value)

    def _block(self, value: dict[str, Any], column: int) -> str:
        return f"\n{' ' * column}".join(self.block_pair(key, item, column) for key, item in value.items())

    def _fits(self, key: str, value: dict[str, Any], column: int) -> bool:
        """One line is for an edit's arguments and for `expect`; a mutation itself is always a block."""
        nested = any(isinstance(item, dict | list | tuple) or self._is_literal(item) for item in value.values())
        is_block = nested or "patch" in value or isinstance(value, Block)
        return not is_block and column + len(self.flow_pair(key, value)) <= WIDTH

    def _is_literal(self, value: Any) -> bool:
        if isinstance(value, Masked) or not (self.literals and isinstance(value, str) and "\n" in value.strip()):
            return False
        # Blanks at a line's end would not outlive the next editor or hook that trims them.
        return not re.search(f"[\0-\x08\x0b-\x1f{_INVISIBLE}]|[ \t]$|\n\n\\Z", value, re.MULTILINE)


def _with_first_letter_escaped(word: re.Match[str]) -> str:
    return word[1] or f"\\u{ord(word[2]):04x}{word[3]}"


def quoted(value: Any) -> str:
    """JSON, which is YAML too once the characters that YAML forbids or folds are escaped."""
    return re.sub(f"[{_INVISIBLE}]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
