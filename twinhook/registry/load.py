"""Loads a registry and all that it includes."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from twinhook import globs, locate, tools
from twinhook.errors import RegistryError, UsageError
from twinhook.mutations import yamltree
from twinhook.mutations.text import excerpt
from twinhook.registry import controls
from twinhook.registry.definition import REGISTRY, RUNNERS, VERSION
from twinhook.registry.model import Control, Discover, Fixes, Registry
from twinhook.registry.records import ParsedRecord
from twinhook.registry.source import RegistryFile, read_text
from twinhook.spelling import did_you_mean

__all__ = ["RUNNERS", "load", "load_file"]

MAX_INCLUDE_DEPTH = 32


def load(path: Path | None = None) -> Registry:
    """The registry at `path`, or else the nearest one from the current folder upwards."""
    path = path or locate.find(Path.cwd())
    if path is None:
        hint = " There is a twinhook.yml: rename it." if os.path.exists("twinhook.yml") else ""
        raise UsageError(f"No {locate.NAME} in this folder or above it. Write one with `twinhook init`.{hint}")
    if path.is_dir():
        path /= locate.NAME
    root = locate.project_root(path)
    return load_file(root, (path.parent.resolve() / path.name).relative_to(root).as_posix())


def load_file(root: Path, file: str, texts: Mapping[str, str] | None = None) -> Registry:
    """Load a root-relative file. `texts` stands in for the disk, for the files that it names."""
    loader = _Loader(root, texts or {})
    source, entry = loader.add(file, {}, ())
    fixes = entry.values["fixes"].values if "fixes" in entry.values else {}
    fixes.setdefault("cwd", source.folder)
    return Registry(
        root,
        tuple(loader.files.values()),
        tuple(loader.controls.values()),
        tuple(loader.includes),
        tuple(loader.discover),
        Fixes(**fixes),
        entry.values.get("hook_budget", Registry.hook_budget),
        tuple(loader.share),
        **controls.confinement({}, entry, source),
    )


class _Loader:
    """Collects the controls of a registry file and of the files that it includes."""

    def __init__(self, root: Path, texts: Mapping[str, str]) -> None:
        self.root = root
        self.texts = texts
        self.files: dict[str, str] = {}
        self.controls: dict[str, Control] = {}
        self.includes: list[str] = []
        self.share: list[str] = []
        self.discover: list[Discover] = []

    def add(self, file: str, inherited: controls.Defaults, above: tuple[str, ...]) -> tuple[RegistryFile, ParsedRecord]:
        source = RegistryFile(self.root, file, self.texts[file] if file in self.texts else read_text(self.root, file))
        self.files[self._identity(file)] = file
        entry = _parse(source)
        defaults = controls.overlay(inherited, entry.values.get("defaults", ParsedRecord({}, {})), source)
        defaults |= controls.confinement(defaults, entry, source)
        for name, line, declared in entry.values.get("controls", ()):
            if name in self.controls:
                first = self.controls[name].position
                cause = f"duplicate control id {excerpt(name)}; the first is at {first.file}:{first.line}"
                raise RegistryError(file, line, cause)
            self.controls[name] = controls.control(name, line, declared, defaults, source)
        self.share += entry.values.get("share", ())
        self.discover += [_discover(text, node, source) for text, node in _items(entry, "discover", source)]
        for pattern, node in _items(entry, "include", source):
            self.includes.append(pattern)
            for included in self._included(pattern, node, source, (*above, file)):
                self.add(included, defaults, (*above, file))
        return source, entry

    def _included(
        self, pattern: str, node: yamltree.Node, source: RegistryFile, chain: tuple[str, ...]
    ) -> Iterator[str]:
        literal = not re.search(r"[*?\[{\\]", pattern)
        if literal and not os.path.isfile(self.root / pattern):
            raise source.fault(node, f"the included registry {excerpt(pattern)} is not a file")
        if len(chain) > MAX_INCLUDE_DEPTH:
            raise source.fault(node, f"includes are nested more than {MAX_INCLUDE_DEPTH} deep")
        for file in [pattern] if literal else globs.expand(self.root, [pattern]):
            if cause := source.trespass(file, follow=True):
                raise source.fault(node, f"the included registry {excerpt(file)} {cause}")
            known = self.files.get(self._identity(file))
            # A glob such as `**/twinhook.yaml` may take in its own file.
            if known in chain and (literal or known != source.file):
                raise source.fault(node, f"an include cycle: {' -> '.join([*chain, file])}; remove one include")
            if known is None:
                yield file

    def _identity(self, file: str) -> str:
        return os.path.realpath(self.root / file)


def _parse(source: RegistryFile) -> ParsedRecord:
    # A newer format has keys that this one lacks, so its version is the fault to name.
    if isinstance(source.top, yamltree.Mapping) and (pair := source.pairs(source.top).get("version")):
        version = pair[1].value if isinstance(pair[1], yamltree.Scalar) else ""
        if re.fullmatch("[0-9]{1,9}", version) and int(version) > VERSION:
            cause = f"this registry has version {version}, and this twinhook reads version {VERSION}; upgrade twinhook"
            raise source.fault(pair[1], cause)
    entry: ParsedRecord = REGISTRY.parse(source.top, source.file, source)
    return entry


def _items(entry: ParsedRecord, key: str, source: RegistryFile) -> list[tuple[str, yamltree.Node]]:
    node = source.resolve(entry.node(key)) if key in entry.values else None
    return list(zip(entry.values[key], node.items, strict=True)) if isinstance(node, yamltree.Sequence) else []


def _discover(text: str, node: yamltree.Node, source: RegistryFile) -> Discover:
    """A glob of files is made relative to the root; a pattern of targets or scripts stays as it is."""
    negated, kinds = text.startswith("!"), (*tools.TASK_RUNNERS, tools.CI)
    written = text.removeprefix("!")
    kind, colon, pattern = written.partition(":")
    if written.strip() and (not colon or not kind.isalpha()):
        return Discover("file", source.glob(node, written), source.folder, negated)
    if kind not in kinds or not pattern.strip():
        forms = " or ".join(f"`{name}:NAMES`" for name in kinds)
        advice = did_you_mean(kind, set(kinds) - {kind})
        raise source.fault(node, f"{excerpt(text)} must be a glob, or {forms}{advice}")
    return Discover(kind, pattern.strip(), source.folder, negated)
