"""Which changed files affect a twin."""

import glob
import re
from collections.abc import Iterator
from itertools import pairwise

from twinhook import globs
from twinhook.fixes.files import TEST_NAMES, Kinds
from twinhook.mutations.edits import Patch
from twinhook.mutations.plan import touched
from twinhook.registry.commands import join, named_paths
from twinhook.registry.model import Control, Registry
from twinhook.tools.wrappers import started
from twinhook.workspace import files

Trigger = tuple[list[str], list[tuple[str, str]]]
"""The paths that affect a twin, whether they exist or not; and regexes of more, each after its fixed start."""

_JAVASCRIPT = r"\.[cm]?[jt]sx?"
_RUNS = {
    **dict.fromkeys(("pytest", "py.test", "pytest-3", "unittest"), r"\.py"),
    **dict.fromkeys(("node-test", "jest", "vitest", "react-scripts", "ava"), _JAVASCRIPT),
    "go-test": r"\.go",
    "cargo-test": r"\.rs",
    "bats": r"\.bats",
}
"""For each test runner, how the names of its files end."""
_VALUED = ("--ignore", "--deselect", "--config", "--rootdir", "--cov", "--import", "--require", "-c", "-k", "-m", "-p")


def patches(control: Control) -> set[str]:
    edits = (edit for mutation in (*control.mutations, *control.neutrals) for edit in mutation.edits)
    return {edit.file for edit in edits if isinstance(edit, Patch)}


def of(registry: Registry) -> dict[str, Trigger]:
    return {control.id: _trigger(control, registry) for control in registry.twinned}


def _trigger(control: Control, registry: Registry) -> Trigger:
    edits = [edit for mutation in (*control.mutations, *control.neutrals) for edit in mutation.edits]
    named = set(named_paths(control))
    paths = {*patches(control), *touched(edits, files.reader(registry.root)), *named, *_link_targets(named, registry)}
    patterns = [(_start(pattern), globs.regex((pattern,)).pattern) for pattern in control.inputs]
    return sorted(paths), patterns or list(_test_files(control, registry))


def _start(pattern: str) -> str:
    return "" if pattern == "." else re.split(r"[*?\[{\\]", pattern)[0].rstrip("/")


def affected(
    registry: Registry, earlier: Registry | None, changed: set[str], known: dict[str, Trigger] | None = None
) -> list[Control]:
    """`earlier` is the registry before the change, if there was one that can be read."""
    before = set(earlier.controls if earlier else ())
    found, known = [], known or of(registry)
    for control in registry.twinned:
        paths, patterns = known[control.id]
        hit = not changed.isdisjoint(paths) or any(
            path.startswith(start) and re.match(regex, path) for start, regex in patterns for path in changed
        )
        if hit or control not in before:
            found.append(control)
    return found


def _link_targets(names: set[str], registry: Registry) -> Iterator[str]:
    for path in (registry.root / name for name in names if "\0" not in name and len(name) < 255):
        if path.is_symlink() and path.exists() and path.resolve().is_relative_to(registry.root):
            yield path.resolve().relative_to(registry.root).as_posix()


def _test_files(control: Control, registry: Registry) -> Iterator[tuple[str, str]]:
    """Those that a test runner could run: in the folders that it is given, else in all of its own."""
    root = registry.root
    programs = [program.words for program in started(control.run or (), root / control.cwd)]
    endings = {_RUNS[name] for words in programs if (name := _runner(words)) in _RUNS}
    endings |= {_RUNS[control.runner]} if control.runner in _RUNS else set()
    if not endings:
        return
    is_test = Kinds.of(registry.fixes).tests
    given = [word.partition("::")[0] for words in programs if _runner(words) in _RUNS for word in _operands(words)]
    # By their spelling alone: the hook keeps this answer while files come and go.
    places = [join(control.cwd, word.removesuffix("...")) for word in given if _is_path(word)] or [control.cwd]
    # A conftest.py bears on every test below it, and a helper may lie anywhere among the tests.
    named = "|".join(TEST_NAMES.values())
    helper = rf"(?!(?:.*/)?(?:{named})\Z)(?={globs.regex((glob.escape(control.cwd),)).pattern})"
    own_language = rf"(?=.*(?:{'|'.join(sorted(endings))})\Z)"
    for place in places:
        inside = globs.regex((place,)).pattern
        yield _start(place), rf"{own_language}(?={inside})(?:(?:.*/)?(?:{named})\Z|{is_test})"
    yield "", f"{own_language}{helper}(?:{is_test})"


def _runner(words: tuple[str, ...]) -> str:
    if words[0] in ("go", "cargo") and "test" in words[1:4]:
        return f"{words[0]}-test"
    return "node-test" if "--test" in words else words[0]


def _operands(words: tuple[str, ...]) -> list[str]:
    """A word after a long option may be its value, such as a folder to ignore."""
    pairs = pairwise(words[1:] if words[0] in ("go", "cargo") else words)
    return [word for before, word in pairs if not word.startswith("-") and before not in _VALUED]


def _is_path(word: str) -> bool:
    whole = word.startswith(("/", "$")) or word.endswith((".json", ".toml", ".xml", ".ini"))
    return not whole and ("/" in word or word in (".", "test", "tests") or word.endswith((".py", ".js", ".mjs", ".ts")))
