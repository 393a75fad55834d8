"""One registry file: its text, its YAML tree, and the faults and paths that are found in it."""

import os
import posixpath
import re
from pathlib import Path

from twinhook import globs, paths
from twinhook.errors import RegistryError, UsageError
from twinhook.mutations.draft import trespass
from twinhook.mutations.text import Text, excerpt
from twinhook.mutations.yamltree import MAX_DEPTH, Alias, Mapping, Node, Scalar, Sequence, YamlError, documents

MAX_BYTES = 8 * 1024 * 1024

Pairs = dict[str, tuple[Scalar, Node]]


def read_text(root: Path, file: str) -> str:
    path = root / file
    if not path.is_file():
        raise UsageError(f"The registry {path} is not a file. Check the path, or write one with `twinhook init`.")
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the registry {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise RegistryError(file, 1, f"larger than the limit of {MAX_BYTES >> 20} MiB; split it with `include`")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        cause = f"the byte 0x{data[error.start]:02x} is not UTF-8; save the file as UTF-8"
        raise RegistryError(file, data.count(b"\n", 0, error.start) + 1, cause) from None


class RegistryFile:
    """Knows the lines and the folder of one file, so it can word a fault and resolve a path."""

    def __init__(self, root: Path, file: str, saved: str) -> None:
        self.root = root
        self.file = file
        self.folder = posixpath.dirname(file) or "."
        self.text = Text(saved)
        self._reals: dict[str, str] = {}
        self._merged: dict[Mapping, Pairs] = {}
        try:
            found = documents(self.text.plain)
        except YamlError as error:
            raise RegistryError(file, error.line, error.cause) from None
        if not found:
            raise RegistryError(file, 1, "the registry is empty; start it with `version: 1`")
        if len(found) > 1:
            raise self.fault(found[1], "a second YAML document starts here; a registry is one, so remove the `---`")
        self.top = found[0]

    def fault(self, node: Node, cause: str) -> RegistryError:
        return RegistryError(self.file, node.line, cause)

    def written(self, node: Node) -> str:
        return excerpt(self.text.plain[node.start : node.end].strip())

    def resolve(self, node: Node) -> Node:
        node = node.target if isinstance(node, Alias) else node
        # Unrefused, `run: ! grep TODO` would lose its `!` without a word.
        if node.tag and node.tag != "tag:yaml.org,2002:str":
            raise self.fault(node, f"YAML reads the `!` of {self.written(node)} as a tag; quote the value")
        return node

    def pairs(self, node: Mapping, *, strict: bool = True, depth: int = 0) -> Pairs:
        """A mapping's entries in order, with those of `<<` merged in. Unless `strict`, a key may repeat."""
        if node in self._merged:
            return self._merged[node]
        if depth > MAX_DEPTH:
            raise self.fault(node, f"a chain of `<<` merges is longer than {MAX_DEPTH}")
        own: Pairs = {}
        for written, value in node.pairs:
            key = self.resolve(written)
            if not isinstance(key, Scalar):
                raise self.fault(written, f"a key must be text, not {self.written(key)}; quote what holds `{{` or `[`")
            if strict and key.value in own:
                first = own[key.value][0].line
                raise self.fault(written, f"duplicate key {excerpt(key.value)}; the first is on line {first}")
            own[key.value] = key, value
        if "<<" in own and not own["<<"][0].style:
            merged: Pairs = {}
            for parent in self._parents(own.pop("<<")[1]):
                inherited = self.pairs(parent, strict=strict, depth=depth + 1)
                merged |= {name: pair for name, pair in inherited.items() if name not in merged}
            own = merged | own
        if node.anchor:
            self._merged[node] = own
        return own

    def _parents(self, value: Node) -> list[Mapping]:
        merged = self.resolve(value)
        nodes = [self.resolve(item) for item in merged.items] if isinstance(merged, Sequence) else [merged]
        parents = [node for node in nodes if isinstance(node, Mapping)]
        if len(parents) < len(nodes):
            raise self.fault(value, f"`<<` merges a mapping or a list of them, not {self.written(value)}")
        return parents

    def path(self, node: Node, written: str, *, follow: bool) -> str:
        """A path of this file, made relative to the root."""
        path = posixpath.normpath(posixpath.join(self.folder, written))
        if written.startswith("/"):
            raise self.fault(node, f"the path {excerpt(written)} is absolute; write it relative to this file")
        if cause := self.trespass(path, follow=follow):
            raise self.fault(node, f"the path {excerpt(written)} {cause}")
        folder, name = posixpath.split(path)
        return (
            self._portable(path) if follow else posixpath.normpath(posixpath.join(self._portable(folder or "."), name))
        )

    def glob(self, node: Node, written: str) -> str:
        fixed = re.sub(r"[^/]*[*?\[{].*", "", written, flags=re.DOTALL)
        self.path(node, fixed, follow=True)
        if cause := globs.fault(written):
            raise self.fault(node, f"the glob {excerpt(written)} {cause}")
        if re.search(r"(?:^|[/{,])(\.\.|\.git)(?:$|[/},])|^\{(?:[^}]*,)?/", written[len(fixed) :], re.IGNORECASE):
            raise self.fault(node, f"the glob {excerpt(written)} could leave the project or enter .git")
        folder = re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", self.folder)
        return posixpath.normpath(posixpath.join(folder, written))

    def trespass(self, path: str, *, follow: bool) -> str | None:
        """Why a root-relative path is out of bounds on this disk, if it is."""
        if cause := trespass(path):
            return cause
        try:
            cause = trespass(self._real(path if follow else posixpath.dirname(path)))
        except UnicodeEncodeError:
            return "cannot be spelled in this locale; set PYTHONUTF8=1"
        return cause and f"{cause} through a symlink"

    def _portable(self, path: str) -> str:
        """An absolute link means nothing to a pure edit or a private copy, so it is followed here."""
        if self._real(path) == path:
            return path
        steps = (self.root / step for step in (Path(path), *Path(path).parents))
        return (
            self._real(path) if any(paths.is_link(step) and step.readlink().is_absolute() for step in steps) else path
        )

    def _real(self, path: str) -> str:
        if path not in self._reals:
            self._reals[path] = paths.relative(os.path.realpath(self.root / path), self.root)
        return self._reals[path]
