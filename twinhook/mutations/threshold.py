"""The `threshold` edit: one value, found by its key or by a pattern, is written anew."""

import json
import posixpath
import re

from twinhook.mutations.changes import Stale
from twinhook.mutations.content import Content, Span, byte_spans, decode, encode
from twinhook.mutations.edits import Threshold
from twinhook.mutations.matching import regex_spans, require_count
from twinhook.mutations.text import excerpt

_KEYS_COMPARED = 2000
"""With a key that is missing, to find the nearest."""
_NAMES = {
    "JSON": r".*\.json[c5]?",
    "TOML": r".*\.toml|pipfile",
    "YAML": r".*\.ya?ml",
    "INI": r".*\.(ini|cfg)|\.(coveragerc|flake8|editorconfig)|\.?pylintrc",
    ".env": r".*\.env|\.env\..*|\.envrc",
}


def threshold(edit: Threshold, saved: bytes) -> bytes:
    content = Content(saved)
    if edit.key is not None:
        span, value = _by_key(edit, edit.key, content.plain)
        return content.splice([(span, encode(value))])
    pattern = edit.pattern or ""
    spans = regex_spans(pattern, content.plain, group=1)
    require_count(edit.file, pattern, content.plain, spans, 1)
    return content.splice([(spans[0], encode(edit.to))])


def _by_key(edit: Threshold, key: str, data: bytes) -> tuple[Span, str]:
    """The bytes that hold the key's value, and what to write there."""
    # Late: its patterns are slow to compile.
    from twinhook.mutations.settings import FORMATS, Setting, Unreadable, key_parts

    text = decode(data)
    name = posixpath.basename(edit.file).lower()
    named = [kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)][:1]
    parts = key_parts(key)
    spellings = (key, ".".join(parts))
    keys: list[str] = []
    for kind in named or FORMATS:
        candidates: list[Setting] = []
        others: list[str] = []
        try:
            for setting in FORMATS[kind](text):  # One at a time: a large file has millions.
                dotted = ".".join(setting.path)
                if dotted in spellings:
                    candidates.append(setting)
                elif len(others) < _KEYS_COMPARED or (dotted.endswith(f".{key}") and len(others) == _KEYS_COMPARED):
                    others.append(dotted)
        except Unreadable as error:
            if named:
                raise Stale("no-match", f"{edit.file} is not valid {kind} ({error}); use `pattern`") from None
            continue
        # A key that holds dots needs its quotes only where the path could mean two things.
        found = [setting for setting in candidates if setting.path == parts] or candidates
        if found:
            spans = byte_spans(text, ((setting.start, setting.end) for setting in found))
            require_count(edit.file, key, data, spans, 1)
            start, end, quote = found[0].start, found[0].end, found[0].quote
            gap = " " if kind == "YAML" and start == end and not quote and text[start - 1] != " " else ""
            return spans[0], gap + _quoted(edit.to, quote, kind)
        keys += others
    raise Stale("no-match", f"{edit.file} has no value at the key {excerpt(key)}{_nearest(key, keys)}")


def _quoted(value: str, quote: str, kind: str) -> str:
    if quote.startswith('"') and kind != "INI":
        return json.dumps(value, ensure_ascii=False)[1:-1]
    return value.replace("'", "''") if quote and kind == "YAML" else value


def _nearest(key: str, keys: list[str]) -> str:
    from difflib import get_close_matches

    near = [other for other in keys if other.endswith(f".{key}")] or get_close_matches(key, keys[:_KEYS_COMPARED], n=1)
    return f"; the nearest is {excerpt(near[0])}" if near else ""
