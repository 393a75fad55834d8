"""Find the controls that a project already has. Files are read; nothing is run."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from twinhook import globs
from twinhook.authoring.proposal import RegistryEntry
from twinhook.fixes.files import language, named_as_test
from twinhook.registry import discovery
from twinhook.tools.folders import is_cache, is_installed

_CHECKING = re.compile(r"(?i)(^|[-_:./ ])(tests?|lint|check|checks|verify|validate|typecheck|types|audit)($|[-_:./ ])")
_NOT_CHECKING = re.compile(r"(?i)fix|watch|update|write|clean|install|deploy|publish|release|upload|debug|serve|:ui")
_FIXER = re.compile(r"format|fmt|fix|whitespace|black|isort|prettier|upgrade|reorder|sort|line-ending|lock$")
_SCRIPTS = ("{scripts,script,bin,tools,ci,.ci}/{check,verify,lint,validate}*", "{check,verify,lint,validate}*.sh")
_INTERPRETERS = {".sh": "bash", ".bash": "bash", ".js": "node", ".mjs": "node", ".cjs": "node"}
_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements*.txt", "requirements/*.txt")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_DEEPEST = 4
"""Folders below the top in which tests are looked for."""


@dataclass(frozen=True)
class Survey:
    controls: dict[str, RegistryEntry]
    discover: tuple[str, ...]
    """Patterns under which `coverage` will notice more check scripts."""


def survey(folder: Path) -> Survey:
    controls: dict[str, RegistryEntry] = {}
    for name, kind, entry in (*_test_runners(folder), *_tasks(folder), *_scripts(folder), *_hooks(folder)):
        id = re.sub(r"[^\w.-]+", "-", name)
        names = (id, f"{kind}-{id}", *(f"{kind}-{id}-{number}" for number in range(2, len(controls) + 3)))
        if entry not in controls.values():
            controls[next(free for free in names if free not in controls)] = entry
    patterns = (re.sub(r"(?<=[-_ ])[^/]*?(\.\w+)?$", r"*\1", name) for name in _script_files(folder))
    return Survey(controls, tuple(dict.fromkeys(patterns)))


def _test_runners(folder: Path) -> Iterator[tuple[str, str, RegistryEntry]]:
    if tests := list(_python_tests(folder)):
        yield "tests", "python", _python(folder, tests)
    if (folder / "go.mod").is_file():
        yield "tests", "go", {"run": "go test ./..."}
    if (folder / "Cargo.toml").is_file():
        yield "tests", "cargo", {"run": "cargo test"}


def _python_tests(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        inner = (here / name for name in sorted(folders) if not name.startswith("."))
        deep = len(here.relative_to(folder).parts) >= _DEEPEST
        folders[:] = [] if deep else [path.name for path in inner if not (is_installed(path) or is_cache(path))]
        yield from (here / name for name in sorted(names) if language(name) == "python" and named_as_test(name))


def _python(folder: Path, tests: list[Path]) -> RegistryEntry:
    """pytest, unless all tests are unittest's and the project shows no sign of pytest."""
    names = [path.relative_to(folder).as_posix() for path in tests]
    settings = [_text(folder / name) for name in globs.expand(folder, _PYTEST_SETTINGS)]
    own_files = any((folder / name).exists() for name in ("pytest.ini", "conftest.py", "tests/conftest.py"))
    texts = [_text(path) for path in tests]
    top = os.path.commonpath([os.path.dirname(name) for name in names])
    importable = all((path.parent / "__init__.py").exists() or path.parent in (folder, folder / top) for path in tests)
    plain = all("unittest" in text and path.name.startswith("test") for path, text in zip(tests, texts, strict=True))
    if plain and importable and not own_files and not any("pytest" in text for text in (*settings, *texts)):
        words = ["unittest", *(["discover", "-s", top] if top and not (folder / top / "__init__.py").exists() else [])]
    else:  # pytest does not collect a `tests.py` unless it is named.
        words = ["pytest", *(names if all(path.stem in ("test", "tests") for path in tests) else [])]
    entry: RegistryEntry = {"run": shlex.join([_interpreter(folder), "-m", *words])}
    in_src = any(next((folder / "src").glob(pattern), None) for pattern in ("*.py", "*/*.py"))
    return entry | {"env": {"PYTHONPATH": "src"}} if in_src else entry


def _interpreter(folder: Path) -> str:
    """The project's own environment, if it has one and none is active."""
    own = next((name for name in (".venv/bin/python", "venv/bin/python") if (folder / name).exists()), None)
    if own and not os.environ.get("VIRTUAL_ENV"):
        return own
    return "python" if shutil.which("python") else "python3"


def _tasks(folder: Path) -> Iterator[tuple[str, str, RegistryEntry]]:
    manager = next((manager for lock, manager in _LOCKS.items() if (folder / lock).exists()), "npm")
    for name in filter(_is_check, discovery.npm_scripts(folder)):
        words = [manager, "test"] if name == "test" and manager != "bun" else [manager, "run", name]
        if name != "test" or "no test specified" not in _text(folder / "package.json"):
            yield "tests" if name == "test" else name, manager, {"run": shlex.join(words)}
    for name in filter(_is_check, discovery.make_targets(folder)):
        yield f"make-{name}", "target", {"run": shlex.join(["make", name])}


def _is_check(name: str) -> bool:
    return bool(_CHECKING.search(name)) and not _NOT_CHECKING.search(name)


def _script_files(folder: Path) -> list[str]:
    found = (name for name in globs.expand(folder, _SCRIPTS) if name.count("/") <= 1 and _is_check(name))
    return [name for name in found if os.access(folder / name, os.X_OK) or Path(name).suffix in (*_INTERPRETERS, ".py")]


def _scripts(folder: Path) -> Iterator[tuple[str, str, RegistryEntry]]:
    for name in _script_files(folder):
        path = folder / name
        if os.access(path, os.X_OK):
            words = [name if "/" in name else f"./{name}"]
        else:
            words = [_INTERPRETERS.get(path.suffix) or _interpreter(folder), name]
        yield path.stem, "script", {"run": shlex.join(words)}


def _hooks(folder: Path) -> Iterator[tuple[str, str, RegistryEntry]]:
    for hook in discovery.pre_commit_hooks(folder):
        name = hook.alias or hook.id
        yield name, "hook", {"pre-commit": name, **({"rewrites": True} if _FIXER.search(hook.id) else {})}


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
