"""The `threshold` edit: one value, found by its key or by a pattern, is written anew."""

import json
import posixpath
import re

from twinhook.mutations.changes import Stale
from twinhook.mutations.edits import Threshold
from twinhook.mutations.matching import regex_spans, require_count
from twinhook.mutations.text import Span, Text, editable, encode, excerpt

_KEYS_COMPARED = 2000
"""With a key that is missing, to find the nearest."""
_NAMES = {
    "JSON": r".*\.json[c5]?",
    "TOML": r".*\.toml|pipfile",
    "YAML": r".*\.ya?ml",
    "INI": r".*\.(ini|cfg)|\.(coveragerc|flake8|editorconfig)|\.?pylintrc",
    ".env": r".*\.env|\.env\..*|\.envrc",
}


def threshold(edit: Threshold, data: bytes) -> bytes:
    text = Text(editable(edit.file, data))
    if edit.key is not None:
        return encode(text.splice([_by_key(edit, edit.key, text.plain)]))
    pattern = edit.pattern or ""
    spans = regex_spans(pattern, text.plain, group=1)
    require_count(edit.file, pattern, text.plain, spans, 1)
    return encode(text.splice([(spans[0], edit.to)]))


def _by_key(edit: Threshold, key: str, text: str) -> tuple[Span, str]:
    """Find the key's value. Gives its place, and what to write there."""
    # Late: its patterns are slow to compile.
    from twinhook.mutations.settings import FORMATS, Unreadable, key_parts

    name = posixpath.basename(edit.file).lower()
    named = [kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)][:1]
    parts = key_parts(key)
    spellings = (key, ".".join(parts))
    keys: list[str] = []
    for kind in named or FORMATS:
        try:
            settings = list(FORMATS[kind](text))
        except Unreadable as error:
            if named:
                raise Stale("no-match", f"{edit.file} is not valid {kind} ({error}); use `pattern`") from None
            continue
        candidates = [setting for setting in settings if ".".join(setting.path) in spellings]
        # A key that holds dots needs its quotes only where the path could mean two things.
        found = [setting for setting in candidates if setting.path == parts] or candidates
        if found:
            require_count(edit.file, key, text, [(setting.start, setting.end) for setting in found], 1)
            start, end, quote = found[0].start, found[0].end, found[0].quote
            gap = " " if kind == "YAML" and start == end and not quote and text[start - 1] != " " else ""
            return (start, end), gap + _quoted(edit.to, quote, kind)
        keys += [".".join(setting.path) for setting in settings]
    raise Stale("no-match", f"{edit.file} has no value at the key {excerpt(key)}{_nearest(key, keys)}")


def _quoted(value: str, quote: str, kind: str) -> str:
    if quote.startswith('"') and kind != "INI":
        return json.dumps(value, ensure_ascii=False)[1:-1]
    return value.replace("'", "''") if quote and kind == "YAML" else value


def _nearest(key: str, keys: list[str]) -> str:
    from difflib import get_close_matches

    near = [other for other in keys if other.endswith(f".{key}")] or get_close_matches(key, keys[:_KEYS_COMPARED], n=1)
    return f"; the nearest is {excerpt(near[0])}" if near else ""
