"""Finds the project's controls that no registry names: scripts, make targets, npm scripts and pre-commit hooks."""

import json
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from twinhook import globs
from twinhook.errors import RegistryError, UsageError
from twinhook.mutations.text import Text, decode
from twinhook.mutations.yamltree import Mapping, Node, Scalar, Sequence
from twinhook.registry import commands, makefile, shell
from twinhook.registry.commands import MAKEFILES, PRE_COMMIT_CONFIG, join
from twinhook.registry.model import Control, Discover, Registry
from twinhook.registry.source import RegistryFile

OWN_HOOKS = ("twinhook", "twinhook-fix", "twinhook-coverage")


@dataclass(frozen=True)
class Found:
    kind: Literal["file", "make", "npm", "pre-commit"]
    name: str
    """A root-relative path, a target, a script's name or a hook's id."""
    folder: str = "."

    @property
    def id(self) -> str:
        if self.kind in ("file", "pre-commit"):
            return self.name
        return f"{self.folder}/".removeprefix("./") + f"{self.kind}:{self.name}"


@dataclass(frozen=True)
class Hook:
    id: str
    alias: str | None = None


def unregistered(registry: Registry) -> tuple[Found, ...]:
    named = {found for control in registry.controls for found in _named(control, registry.root)}
    found = [found for entry in registry.discover for found in discover(registry.root, entry)]
    for folder in dict.fromkeys([".", *(posixpath.dirname(file) or "." for file in registry.files)]):
        hooks = pre_commit_hooks(registry.root, folder)
        found += [Found("pre-commit", hook.id) for hook in hooks if Found("pre-commit", hook.alias or "") not in named]
    return tuple(one for one in dict.fromkeys(found) if one not in named)


def discover(root: Path, entry: Discover) -> list[Found]:
    if entry.kind == "file":
        return [Found("file", path) for path in globs.expand(root, [entry.pattern])]
    names = (make_targets if entry.kind == "make" else npm_scripts)(root, entry.folder)
    # A name is no path, so a `*` also covers the `/` of `verify/links`.
    pattern = globs.regex((entry.pattern.replace("/", "\x1f"),))
    return [Found(entry.kind, name, entry.folder) for name in names if pattern.match(name.replace("/", "\x1f"))]


def make_targets(root: Path, folder: str = ".") -> list[str]:
    def text_of(pattern: str) -> str:
        names = globs.expand(root / folder, [pattern]) if "*" in pattern else [pattern]
        return "\n".join(_text(root, join(folder, name)) for name in names)

    name = next((name for name in MAKEFILES if (root / folder / name).is_file()), None)
    return makefile.targets(name, text_of) if name else []


def npm_scripts(root: Path, folder: str = ".") -> list[str]:
    file = join(folder, "package.json")
    try:
        package = json.loads(_text(root, file) or "{}")
    except (ValueError, RecursionError) as error:
        raise RegistryError(file, getattr(error, "lineno", 1), f"not valid JSON: {error}") from None
    scripts = package.get("scripts") if isinstance(package, dict) else None
    return list(scripts) if isinstance(scripts, dict) else []


def pre_commit_hooks(root: Path, folder: str = ".") -> list[Hook]:
    """The hooks of a folder's pre-commit configuration, twinhook's own aside."""
    file = join(folder, PRE_COMMIT_CONFIG)
    text = _text(root, file).encode(errors="replace").decode()
    if all(line.lstrip().startswith("#") or not line.strip() for line in text.split("\n")):
        return []
    source = RegistryFile(root, file, text)

    def field(node: Node, key: str) -> Node | None:
        node = source.resolve(node)
        pair = source.pairs(node, strict=False).get(key) if isinstance(node, Mapping) else None
        return source.resolve(pair[1]) if pair else None

    def items(node: Node, key: str) -> list[Node]:
        return value.items if isinstance(value := field(node, key), Sequence) else []

    def word(node: Node, key: str) -> str:
        return value.value if isinstance(value := field(node, key), Scalar) else ""

    return [
        Hook(word(hook, "id"), word(hook, "alias") or None)
        for repo in items(source.top, "repos")
        for hook in items(repo, "hooks")
        if word(hook, "id") not in ("", *OWN_HOOKS) and not _runs_twinhook(word(hook, "entry"))
    ]


def _runs_twinhook(entry: str) -> bool:
    called = (commands.arguments(tuple(words), ("twinhook",)) for words in shell.skimmed(entry))
    return any(args[0] in ("hook", "coverage", "run", "check", "status") for args in called if args)


def _named(control: Control, root: Path) -> Iterator[Found]:
    yield from (Found("file", path) for path in commands.mentions(control.run, control.cwd))
    if control.pre_commit:
        yield Found("pre-commit", control.pre_commit)
    for cwd, argv in commands.located(control.run, control.cwd):
        if (args := commands.arguments(argv, commands.MAKES)) is not None:
            folder = commands.work_folder(cwd, args)
            yield from (Found("make", name, folder) for name in _goals(args) or make_targets(root, folder)[:1])
        if args := commands.arguments(argv, commands.PACKAGE_MANAGERS):
            folder = commands.work_folder(cwd, args)
            yield from (Found("npm", "test" if name == "t" else name, folder) for name in args)
        if args := commands.arguments(argv, ("pre-commit", "pre_commit")):
            yield from (Found("pre-commit", name) for name in args[1:])


def _goals(args: tuple[str, ...]) -> list[str]:
    with_value = ("-C", "--directory", "-f", "--file", "-I", "-o", "-W")
    words = (word for before, word in zip(("", *args), args, strict=False) if before not in with_value)
    return [word for word in words if not word.startswith("-") and "=" not in word and not word.isdigit()]


def _text(root: Path, file: str) -> str:
    try:
        return Text(decode((root / file).read_bytes())).plain if os.path.isfile(root / file) else ""
    except OSError as error:
        raise UsageError(f"Cannot read {file} to look for controls: {error.strerror}.") from None
