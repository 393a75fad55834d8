"""What the readers of CI files have in common."""

from dataclasses import dataclass
from typing import Any

from twinhook.errors import RegistryError
from twinhook.tools.project import ProjectFiles


@dataclass(frozen=True)
class CiStep:
    """Shell code that a CI job runs."""

    job: str
    title: str
    code: str
    folder: str = "."
    env: tuple[tuple[str, str], ...] = ()
    """The variables that the CI file sets for it, as they are written."""


class Tagged(list[Any]):
    """A YAML list with a tag of the CI service's own, such as GitLab's `!reference`."""


def ci_document(files: ProjectFiles, file: str) -> dict[str, Any]:
    """Read the last YAML document of a file. Raises `RegistryError` if it is not YAML."""
    from ruamel.yaml import YAML  # Late: it is slow to import.
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Constructor(SafeConstructor):
        """A class of its own, because a tag is registered for all users of a class."""

    Constructor.add_constructor("!reference", lambda own, node: Tagged(own.construct_sequence(node, deep=True)))
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.allow_duplicate_keys = Constructor, True
    try:
        documents = list(yaml.load_all(files.text(file)))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or error
        raise RegistryError(file, mark.line + 1 if mark else 1, f"not valid YAML: {cause}") from None
    return mapping_at(documents[-1] if documents else None)


def mapping_at(value: object, *keys: str) -> dict[str, Any]:
    """Follow keys down to a mapping. Anything else there counts as an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}


def variables(*tables: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """Join tables of variables. A later one wins."""
    joined = {name: value for table in tables for name, value in table.items()}
    plain = {name: value for name, value in joined.items() if isinstance(value, str | int | float)}
    return tuple((name, str(value).lower() if isinstance(value, bool) else str(value)) for name, value in plain.items())
