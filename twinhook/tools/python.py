"""What the Python test runners share: finding the project's interpreter, and its `src` folder."""

import contextlib
import os
import posixpath
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from twinhook.languages.python import INTERPRETER
from twinhook.languages.shell.calls import spelled
from twinhook.process.native import processes
from twinhook.process.system import PROGRAMS
from twinhook.tools.project import ProjectFiles, UsualCommand, join

ENVIRONMENTS = (".venv", "venv")
INSTALL_ADVICE = "install the project with `pip install -e`, or set PYTHONPATH in `env`"
# It imports none of the modules that it is asked about.
_PRINT_OUTSIDERS = """
import importlib.util, os, sys
for name in sys.argv[2:]:
    origin = getattr(importlib.util.find_spec(name), "origin", None)
    if origin and os.path.isabs(origin) and not os.path.realpath(origin).startswith(sys.argv[1] + os.sep):
        print(name, "from", origin)
"""


def portable_command(words: Sequence[str], folder: str, files: ProjectFiles) -> UsualCommand:
    """Spell `python WORDS` for a registry, with no path of this machine in it."""
    env = (("PYTHONPATH", "src"),) if _has_src(folder, files) else ()
    # Many systems have no `python`, and every environment has a `python3`.
    return UsualCommand(shlex.join(["python3", *words]), (*own_programs_first("python3", folder, files), *env))


def own_programs_first(program: str, folder: str, files: ProjectFiles) -> tuple[tuple[str, str], ...]:
    """Give the `env` that finds a program in the project's environment, and on a machine without one, on PATH."""
    active = os.environ.get("VIRTUAL_ENV")
    for name in ENVIRONMENTS:
        is_passed_over = active and Path(active).resolve() != (files.root / folder / name).resolve()
        if _has_program(files, join(folder, name), program) and not is_passed_over:
            return (("PATH", f"{name}/bin:$PATH"),)
    return ()


def _has_program(files: ProjectFiles, environment: str, program: str) -> bool:
    path = f"{environment}/bin/{program}"
    return files.is_file(path) or processes.which(path, files.root, {}) is not None


def program_command(words: Sequence[str], folder: str, files: ProjectFiles) -> UsualCommand:
    """Spell a call of a program that the project's own environment may hold."""
    return UsualCommand(shlex.join(words), own_programs_first(words[0], folder, files))


def started_in(home: str, usual: UsualCommand, folder: str) -> UsualCommand:
    """Make a command that starts in `folder` go to `home` first."""
    if home == folder:
        return usual
    return replace(usual, run=f"cd {shlex.quote(posixpath.relpath(home, folder))} && {spelled(usual.run)}")


def first_line_of(script: Path) -> str:
    """Give the interpreter, with its options, that an installed program starts with."""
    with contextlib.suppress(OSError), script.open("rb") as file:
        return os.fsdecode(file.readline(4096)).removeprefix("#!").strip()
    return ""


def possible_commands(
    words: Sequence[str], folder: str, files: ProjectFiles, env: Mapping[str, str]
) -> Iterator[UsualCommand]:
    """List the ways to run `python WORDS` here: in the project's own environment, then with whatever is on PATH."""
    src = src_on_path(folder, files, env)
    for path in dict.fromkeys(join(base, name) for base in (folder, ".") for name in ENVIRONMENTS):
        if _has_program(files, path, "python"):
            home = (files.root / path).resolve()
            search_path = os.pathsep.join([str(home / PROGRAMS), *os.get_exec_path(env)])
            own = (("PATH", search_path), ("VIRTUAL_ENV", str(home)))
            yield UsualCommand(("python", *words), (*own, *src), declared=True)
    yield UsualCommand(("python", *words), src)
    yield UsualCommand(("python3", *words), src)


def src_on_path(folder: str, files: ProjectFiles, env: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Put a `src` layout on PYTHONPATH. If it is not installed as editable, its tests would not see a change."""
    if not _has_src(folder, files):
        return ()
    entries = (env.get("PYTHONPATH"), str(files.root / folder / "src"))
    return (("PYTHONPATH", os.pathsep.join(filter(None, entries))),)


def _has_src(folder: str, files: ProjectFiles) -> bool:
    src = files.root / folder / "src"
    holds_code = any(next(src.glob(pattern), None) for pattern in ("*.py", "*/*.py"))
    return holds_code and not (src / "__init__.py").exists()


def module_question(words: Sequence[str]) -> tuple[str, ...] | None:
    """For `python -m NAME`: give a command that exits 0 only if that interpreter has the module."""
    if not (words[2:] and words[1] == "-m" and INTERPRETER.match(os.path.basename(words[0]))):
        return None
    code = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1].partition('.')[0]))"
    return (words[0], "-c", code, words[2])


def origin_question(words: Sequence[str], mutated: Sequence[str], copy: Path, path: str) -> tuple[str, ...] | None:
    """Give a command that prints each mutated package which the control's Python would import from outside the copy."""
    packages = sorted({name for file in mutated if (name := _top_package(copy, file))})
    if words and INTERPRETER.match(os.path.basename(words[0])):
        python: str | None = words[0]
    else:
        program = shutil.which(words[0], path=path) if words else None
        beside = Path(program).with_name("python") if program else None
        python = str(beside) if beside and beside.exists() else shutil.which("python3", path=path)
    return (python, "-c", _PRINT_OUTSIDERS, str(copy), *packages) if python and packages else None


def _top_package(root: Path, file: str) -> str | None:
    """Name the outermost package that holds a file. A lone module beside the tests is found by the runner."""
    packages = [folder for folder in Path(file).parents[:-1] if (root / folder / "__init__.py").exists()]
    name = packages[-1].name if packages else ""
    return name if file.endswith(".py") and name.isidentifier() and name not in ("test", "tests") else None
