"""Tell whether an edit leaves a file that its readers can still parse."""

import json
import posixpath
import tomllib
from collections.abc import Callable

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from twinhook.languages import language_of_script


def _yaml(text: str) -> object:
    return list(YAML(typ="safe").compose_all(text))


_DATA_READERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": _yaml,
    ".yml": _yaml,
}


def is_well_formed(path: str, data: bytes) -> bool:
    """A file in no known language or format always is."""
    if language := language_of_script(path, data):
        return language.grammar_for(path).parse(data) is not None
    try:
        _DATA_READERS.get(posixpath.splitext(path)[1], str)(data.decode("utf-8-sig", "replace"))
    except (ValueError, YAMLError, RecursionError):
        return False
    return True
