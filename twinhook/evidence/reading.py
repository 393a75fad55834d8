"""Read a file that claims to be a manifest. It may come from anywhere."""

import json
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from twinhook.errors import UsageError
from twinhook.evidence import canonical
from twinhook.evidence.format import NAME, VERSION, Manifest

FILE = "manifest.json"
LARGEST = 256 << 20


class Malformed(Exception):
    """The file is no manifest that this version can read. The message says why."""


def locate(path: Path) -> Path:
    """A folder stands for the manifest in it."""
    return path / FILE if path.is_dir() else path


def read(path: Path) -> tuple[Manifest, str]:
    """The manifest, and the artifact digest that its content really has."""
    try:
        document = _parse(_bytes(path))
        if not isinstance(document, dict) or document.get("format") != NAME:
            raise Malformed("It is JSON, but not a twinhook manifest. `--out DIR` writes one.")
        if isinstance(version := document.get("schema"), int) and version > VERSION:
            raise Malformed(f"It was written by a newer twinhook (format {version}). Upgrade twinhook.")
        digest = canonical.artifact_digest(document)
        return msgspec.convert(document, Manifest), digest
    except RecursionError as error:
        raise Malformed(f"It is nested more than {canonical.DEEPEST} levels deep, and no manifest is.") from error
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Malformed(f"It does not fit the manifest's schema: {str(error)[:300]}.") from error


def _bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size <= LARGEST:
            with path.open("rb") as stream:
                if len(data := stream.read(LARGEST + 1)) <= LARGEST:  # A pipe has no size.
                    return data
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. `--out DIR` writes DIR/{FILE}.") from error
    raise Malformed(f"It is larger than {LARGEST >> 20} MiB, the limit for a manifest.")


def _parse(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_unique, parse_constant=_no_number)
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise Malformed("It is empty. Copy it again from the run that wrote it.") from error
        if error.doc.lstrip().startswith("{") and "\n" not in error.doc[error.pos :].rstrip() and error.lineno > 1:
            raise Malformed(f"It is truncated at line {error.lineno}. Copy it again from its run.") from error
        raise Malformed(f"It is truncated, or not JSON: {error}.") from error
    except ValueError as error:
        raise Malformed(f"It is not JSON text: {error}.") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise Malformed(f"It has a duplicate key, {key[:80]!r}, so that two readers could see different values.")
        found[key] = value
    return found


def _no_number(word: str) -> NoReturn:
    raise Malformed(f"It is not JSON: {word} is no number.")
