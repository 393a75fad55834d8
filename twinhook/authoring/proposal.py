"""A mutation that is not in the registry yet."""

import itertools
import posixpath
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from twinhook.errors import RegistryError, UsageError
from twinhook.mutations.changes import Blob, Changes, Read
from twinhook.mutations.plan import plan
from twinhook.registry import controls
from twinhook.registry.definition import MUTATION
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.registry.source import RegistryFile
from twinhook.registry.yaml_style import quoted

RegistryEntry = dict[str, Any]
"""A mutation in the registry's own keys. Its paths start at the folder of the file that declares its control."""

Overlay = dict[str, Blob | None]
"""Files that stand in for those of the tree, by root-relative path."""


@dataclass(frozen=True)
class Proposal:
    """A mutation to be proven, with the entry and the patch file that would declare it."""

    id: str
    entry: RegistryEntry
    patch: bytes | None = None
    """The content of the file that the entry's `patch` names, if that has yet to be written."""

    def having(self, **keys: object) -> "Proposal":
        """With a `why` or an `expect`, in the order that people write them."""
        entry = self.entry | {key: value for key, value in keys.items() if value}
        return replace(
            self, entry=dict(sorted(entry.items(), key=lambda item: (item[0] != "why", item[0] == "expect")))
        )

    def mutation(self, registry: Registry, control: Control) -> Mutation:
        """As the registry's parser reads it, so it is refused for all that a registry would be."""
        try:
            source = RegistryFile(registry.root, control.position.file, quoted(self.entry))
            return controls.mutation(source, self.id, 1, MUTATION.parse(source.top, self.id, source))
        except RegistryError as error:
            raise UsageError(f"The mutation is not valid: {error.cause}.") from None

    def files(self, control: Control) -> Overlay:
        return {} if self.patch is None else {rooted(control, self.entry["patch"]): Blob(self.patch)}

    def changes(self, registry: Registry, control: Control, read: Read) -> Changes:
        return plan(self.mutation(registry, control).edits, overlaid(read, self.files(control)))


def overlaid(read: Read, overlay: Overlay) -> Read:
    return lambda name: overlay[name] if name in overlay else read(name)


def rooted(control: Control, name: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(control.position.file), name))


def relative(control: Control, name: str) -> str:
    return posixpath.relpath(f"/{name}", f"/{posixpath.dirname(control.position.file)}")


def slug(text: str, longest: int = 40) -> str:
    """Whole words, in a form that needs no quotes as an id or a file's name."""
    words = re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())
    joined = "-".join(words)
    return joined if len(joined) <= longest else joined[: longest + 1].rpartition("-")[0] or joined[:longest]


def free_id(words: str, taken: Collection[str]) -> str:
    stem = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words)) or "defect"
    ids = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(id for id in ids if id not in taken)


def free_patch_name(registry: Registry, control: Control, id: str) -> str:
    stem = f"twins/{slug(id, 80) or 'mutation'}"
    names = itertools.chain([f"{stem}.patch"], (f"{stem}-{number}.patch" for number in itertools.count(2)))
    return next(name for name in names if not (registry.root / rooted(control, name)).exists())
