"""One spelling for a JSON value, so that a digest survives an editor, a formatter and `jq`."""

import hashlib
import json
from typing import Any

DEEPEST = 32


def digest(value: object) -> str:
    """Raises `RecursionError` past `DEEPEST` levels."""
    text = json.dumps(_plain(value, DEEPEST), sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def artifact_digest(document: dict[str, Any]) -> str:
    """Over every key but its own, also those that this version does not know."""
    return digest({key: value for key, value in document.items() if key != "artifact_digest"})


def _plain(value: object, room: int) -> object:
    if not room:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _plain(item, room - 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, room - 1) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
