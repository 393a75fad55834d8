"""The one way that twinhook changes a registry.

An `entry` has the registry's own keys, with paths relative to the file that declares the control. Each function reads
that file afresh, and gives the registry as it then is.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.errors import RegistryError, UsageError
from twinhook.mutations.text import excerpt
from twinhook.mutations.yamltree import Mapping, Scalar
from twinhook.registry import controls
from twinhook.registry.definition import EXPECT, MUTATION
from twinhook.registry.load import load_file
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.registry.records import RecordShape
from twinhook.registry.source import RegistryFile, read_text
from twinhook.registry.splice import Splicer, Splices, own_pair
from twinhook.registry.yaml_style import Block, YamlStyle, quoted


def with_control(registry: Registry, id: str, entry: dict[str, Any]) -> Registry:
    """Give the registry as `add_control` would leave it. Nothing is written."""
    return _with_control(registry, id, entry, read_text(registry.root, registry.files[0]))[0]


def add_control(registry: Registry, id: str, entry: dict[str, Any]) -> Registry:
    """Declare a control in the root registry."""
    saved = read_text(registry.root, registry.files[0])
    result, text = _with_control(registry, id, entry, saved)
    _save(registry.root, registry.files[0], text, saved)
    return result


def _with_control(registry: Registry, id: str, entry: dict[str, Any], saved: str) -> tuple[Registry, str]:
    root, file = registry.root, registry.files[0]
    before, source = load_file(root, file, {file: saved}), RegistryFile(root, file, saved)
    assert isinstance(source.top, Mapping), "the registry has loaded, so it is one"
    splicer = Splicer(source, YamlStyle(json=_is_json(source.top)))
    pair = own_pair(source.top, "controls")
    if pair and isinstance(pair[1], Mapping) and pair[1].items:
        splices = splicer.put(pair[1], id, Block(entry))
    else:
        splices = splicer.put(source.top, "controls", Block({id: Block(entry)}))
    text = source.text.splice(splices)
    result = load_file(root, file, {file: text})
    if replace(result, controls=tuple(control for control in result.controls if control.id != id)) != before:
        raise _refusal(file, f"the control {excerpt(id)} would change other entries; declare it by hand")
    return result, text


def add_mutation(registry: Registry, control: str, id: str, entry: dict[str, Any]) -> Registry:
    writer = _Writer(registry, control)
    if any(mutation.id == id for mutation in (*writer.control.mutations, *writer.control.neutrals)):
        raise UsageError(f"{control} already has {excerpt(id)}. Choose another id.")

    def splices(splicer: Splicer) -> Splices:
        declared = writer.enter(splicer)
        twin = writer.source.pairs(declared).get("twin")
        value = twin and writer.source.resolve(twin[1])
        if isinstance(value, Mapping) and value.items:
            return splicer.put(writer.enter(splicer, "twin"), id, entry)
        return splicer.put(declared, "twin", {id: entry})

    return writer.write(splices, mutations=(*writer.control.mutations, writer.mutation(id, entry)))


def set_expect(registry: Registry, control: str, mutation: str, expect: dict[str, Any]) -> Registry:
    writer = _Writer(registry, control)
    return writer.write(
        lambda splicer: splicer.put(writer.enter(splicer, "twin", mutation), "expect", expect),
        mutations=writer.changed("twin", mutation, expect=writer.parse(EXPECT, "expect", expect)),
    )


def set_edit(registry: Registry, control: str, mutation: str, entry: dict[str, Any]) -> Registry:
    """Replace the edits of a mutation or a neutral. Its `why` and `expect` stay."""
    writer = _Writer(registry, control)
    edits = writer.mutation(mutation, entry).edits
    key = next(key for key in entry if key in MUTATION.one_of)
    section = "neutral" if any(neutral.id == mutation for neutral in writer.control.neutrals) else "twin"

    def splices(splicer: Splicer) -> Splices:
        declared = writer.enter(splicer, section, mutation)
        if not own_pair(declared, *MUTATION.one_of):
            raise splicer.shared(declared, "its edit comes from a `<<` merge")
        return splicer.put(declared, key, entry[key], replacing=MUTATION.one_of)

    changed = writer.changed(section, mutation, edits=edits)
    return writer.write(splices, **{"neutrals" if section == "neutral" else "mutations": changed})


class _Writer:
    """Changes the entry of one control, in the file that declares it."""

    def __init__(self, registry: Registry, name: str) -> None:
        self.registry = load_file(registry.root, registry.files[0])
        control = next((control for control in self.registry.controls if control.id == name), None)
        if control is None:
            raise UsageError(f"The registry has no control {excerpt(name)}. `twinhook coverage` lists them.")
        self.control: Control = control
        self.saved = read_text(registry.root, control.position.file)
        self.source = RegistryFile(registry.root, control.position.file, self.saved)

    def parse(self, record: RecordShape, key: str, value: dict[str, Any]) -> Any:
        try:
            source = RegistryFile(self.source.root, self.source.file, quoted(value))
            return record.parse(source.top, key, source)
        except RegistryError as error:
            raise _refusal(self.source.file, error.cause) from None

    def mutation(self, name: str, entry: dict[str, Any]) -> Mutation:
        return controls.mutation(self.source, name, 1, self.parse(MUTATION, name, entry))

    def changed(self, section: str, name: str, **fields: Any) -> tuple[Mutation, ...]:
        mutations = self.control.mutations if section == "twin" else self.control.neutrals
        if all(mutation.id != name for mutation in mutations):
            raise UsageError(f"{self.control.id} has no mutation {excerpt(name)}.")
        return tuple(replace(mutation, **fields) if mutation.id == name else mutation for mutation in mutations)

    def enter(self, splicer: Splicer, *keys: str) -> Mapping:
        """The mapping at a path below the control, provided that nothing on the way is shared."""
        node = self.source.top
        for key in ("controls", self.control.id, *keys):
            pair = own_pair(node, key) if isinstance(node, Mapping) else None
            if pair is None:
                raise splicer.shared(node, f"`{key}` comes from a `<<` merge")
            node = pair[1]
            splicer.require_unshared(node)
        assert isinstance(node, Mapping), "the registry has loaded, so it is one"
        return node

    def write(self, splices: Callable[[Splicer], Splices], **fields: Any) -> Registry:
        """Write the splices only if they load as this very change, and no other."""
        after = tuple(replace(one, **fields) if one is self.control else one for one in self.registry.controls)
        cause = "the new entry would not read back as it was meant; end the file with a line break, or add it by hand"
        # A `|` block can take in a comment that follows it; quotes cannot.
        for literals in (True, False):
            text = self.source.text.splice(splices(Splicer(self.source, self._spelling(literals))))
            try:
                result = load_file(self.registry.root, self.registry.files[0], {self.source.file: text})
            except RegistryError as error:
                cause = error.cause
                continue
            if result == replace(self.registry, controls=after):
                _save(self.source.root, self.source.file, text, self.saved)
                return result
        raise _refusal(self.source.file, cause)

    def _spelling(self, literals: bool) -> YamlStyle:
        top, splicer = self.source.top, Splicer(self.source, YamlStyle())
        declared = self.enter(splicer)
        assert isinstance(top, Mapping)
        step = (splicer.column(declared.items[0]) - splicer.column(top.items[0])) // 2
        return YamlStyle(step if not declared.flow and 1 <= step <= 8 else 2, _is_json(top), literals)


def _is_json(top: Mapping) -> bool:
    first = top.items[0]
    return top.flow and isinstance(first, Scalar) and first.style == '"'


def _save(root: Path, file: str, text: str, saved: str) -> None:
    """Replace a registry, provided that it still holds the `saved` text."""
    path = Path(os.path.realpath(root / file))
    if not os.access(path, os.W_OK):
        raise _refusal(file, "it is read-only")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".twinhook-") as folder:
            with (new := Path(folder, "registry")).open("wb") as stream:
                stream.write(text.encode())
                stream.flush()
                os.fsync(stream.fileno())
            shutil.copymode(path, new)
            if read_text(root, file) != saved:
                raise _refusal(file, "someone else has just changed it; try again")
            new.replace(path)
    except OSError as error:
        raise _refusal(file, error.strerror or str(error)) from None


def _refusal(file: str, cause: str) -> UsageError:
    return UsageError(f"{file} was left as it is: {cause}.")
