"""See, without running any control, what would keep twinhook from judging it."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from twinhook.engine import trials
from twinhook.engine.fingerprint import own_files
from twinhook.engine.session import Session
from twinhook.engine.worker import Worker, World, outputs_of
from twinhook.hooks.install import installed
from twinhook.registry.discovery import pre_commit_hooks
from twinhook.registry.locate import git_dir
from twinhook.registry.model import Control, Registry
from twinhook.registry.shell import calls
from twinhook.reports.text import command, count
from twinhook.tools.detect import detect
from twinhook.tools.scripts import scripts
from twinhook.tools.swallowing import unguarded_pipes
from twinhook.tools.wrappers import unwrapped
from twinhook.workspace import files

Level = Literal["ok", "warning", "problem"]

_PYTHON = re.compile(r"python[\d.]*$")
# Prints each of the named modules that would come from outside the copy. It imports none of them.
_WHERE = """
import importlib.util, os, sys
for name in sys.argv[2:]:
    origin = getattr(importlib.util.find_spec(name), "origin", None)
    if origin and os.path.isabs(origin) and not os.path.realpath(origin).startswith(sys.argv[1] + os.sep):
        print(name, "from", origin)
"""


@dataclass(frozen=True)
class DoctorNote:
    topic: str
    level: Level
    text: str


@dataclass(frozen=True)
class Diagnosis:
    controls: dict[str, tuple[DoctorNote, ...]]
    project: tuple[DoctorNote, ...]

    @property
    def levels(self) -> list[Level]:
        return [finding.level for group in (*self.controls.values(), self.project) for finding in group]


def diagnose(registry: Registry) -> Diagnosis:
    with Session(registry.root, share=registry.share) as session:
        copy = session.copy()
        session.refresh(copy, outputs_of(registry.controls))
        worker = Worker(session, copy)
        controls = {control.id: tuple(_control(worker, control)) for control in registry.controls}
    return Diagnosis(controls, tuple(_hooks(registry.root)))


def _control(worker: Worker, control: Control) -> Iterator[DoctorNote]:
    root = worker.session.root
    yield _adapter(control, root)
    yield _command(worker, control)
    yield _own_code(worker, control)
    yield from _edits(control, root)
    for place in unguarded_pipes(control, root):
        yield DoctorNote("pipes", "warning", f"{place}: without `set -o pipefail`, only the last command's exit counts")


def _adapter(control: Control, root: Path) -> DoctorNote:
    found = detect(control, control.run or ("pre-commit", "run"), root / control.cwd)
    if found.tool:
        return DoctorNote("adapter", "ok", found.tool.name)
    inside = ", ".join(adapter.name for adapter in found.adapters)
    return DoctorNote("adapter", "ok", f"script; also read when it starts them: {inside}" if inside else "script")


def _command(worker: Worker, control: Control) -> DoctorNote:
    cwd = worker.session.root / control.cwd
    if not cwd.is_dir():
        return DoctorNote("command", "problem", f"its folder {control.cwd} does not exist; correct `cwd`")
    if control.pre_commit:
        hooks = {name for hook in pre_commit_hooks(worker.session.root) for name in (hook.id, hook.alias)}
        if control.pre_commit in hooks:
            return DoctorNote("command", "ok", f"the hook {control.pre_commit}")
        return DoctorNote("command", "problem", f".pre-commit-config.yaml has no hook `{control.pre_commit}`")
    words = _first_command(control)
    if not words or control.wrap:
        return DoctorNote("command", "ok", "known only when it runs")
    ask = ("bash", "-c", 'type -- "$1" && [[ $1 != */* || -x $1 ]]', "bash", words[0])
    if not _ask(worker, control, ask)[0]:
        level: Level = "warning" if control.setup else "problem"  # `setup` may build it.
        return DoctorNote("command", level, f"`{words[0]}` is missing or not executable; install it, or correct `run`")
    if words[1:2] == ("-m",) and words[2:] and _PYTHON.search(words[0]):
        find = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1].partition('.')[0]))"
        if not _ask(worker, control, (words[0], "-c", find, words[2]))[0]:
            return DoctorNote("command", "problem", f"`{words[0]}` has no module {words[2]}; activate its environment")
    return DoctorNote("command", "ok", words[0])


def _first_command(control: Control) -> tuple[str, ...]:
    if not isinstance(control.run, str):
        return control.run or ()
    first = next(iter(calls(control.run)), None)
    words = tuple(word for word in first.words if not re.match(r"\w+=", word)) if first else ()
    return () if words and "$" in words[0] else words


def _own_code(worker: Worker, control: Control) -> DoctorNote:
    root = worker.session.root
    argv = control.run if isinstance(control.run, tuple) else ()  # A string is the first of its scripts.
    texts = [*argv, *dict(control.env).values()]
    texts += [text for script in scripts(control, root) for _, text in script.lines]
    if named := next((text for text in texts if re.search(re.escape(f"{root}/") + r"(?!\.?venv/)", text)), None):
        return DoctorNote("copy", "warning", f"it names your tree, even from a copy; make the path relative: {named}")
    modules = sorted({name for file in own_files(control, root) if (name := _top_module(root, file))})
    if modules and (python := _interpreter(worker, control)):
        answered, elsewhere = _ask(worker, control, (python, "-c", _WHERE, str(worker.root), *modules))
        if answered and elsewhere:
            advice = "no mutation would be seen; install the project with `pip install -e`, or set PYTHONPATH in `env`"
            return DoctorNote("copy", "warning", f"Python imports {elsewhere[0]}, so {advice}")
    return DoctorNote("copy", "ok", "nothing leads out of a private copy")


def _top_module(root: Path, file: str) -> str | None:
    """The outermost package that holds a Python file. A lone module beside the tests is found by the runner."""
    packages = [folder for folder in Path(file).parents[:-1] if (root / folder / "__init__.py").exists()]
    name = packages[-1].name if packages else ""
    return name if file.endswith(".py") and name.isidentifier() and name not in ("test", "tests") else None


def _interpreter(worker: Worker, control: Control) -> str | None:
    words = _first_command(control)
    if words and _PYTHON.search(words[0]):
        return words[0]
    tool = unwrapped(words)[1][:1]
    path = os.pathsep.join(os.get_exec_path(worker.session.env))
    beside = Path(found).with_name("python") if tool and (found := shutil.which(tool[0], path=path)) else None
    return str(beside) if beside and beside.exists() else shutil.which("python3", path=path)


def _ask(worker: Worker, control: Control, argv: tuple[str, ...]) -> tuple[bool, tuple[str, ...]]:
    """Run a question of ours in the control's folder and environment."""
    question = Control("doctor", argv, cwd=control.cwd, env=control.env, runner="script", timeout=30)
    seen = worker.observe(question, World(control.id))
    return seen.exit == 0, seen.lines


def _edits(control: Control, root: Path) -> Iterator[DoctorNote]:
    planned = [trials.planned(each, files.reader(root))[0] for each in (*control.mutations, *control.neutrals)]
    for trial in planned:
        if trial.stale:
            advice = command("repair", f"{control.id}:{trial.id}")
            yield DoctorNote("edits", "problem", f"{trial.id} is stale: {trial.stale.message}; try `{advice}`")
    if not any(trial.stale for trial in planned):
        yield DoctorNote(
            "edits", "ok", f"{count(len(planned), 'edit')} can be applied" if planned else "it has no twin"
        )


def _hooks(root: Path) -> Iterator[DoctorNote]:
    if not git_dir(root):
        yield DoctorNote("hooks", "ok", "not a git repository, so there are none")
        return
    for stage, there in installed(root).items():
        if there:
            yield DoctorNote("hooks", "ok", f"{stage} is installed")
        else:
            advice = f"`twinhook install`, or `pre-commit install --hook-type {stage}`"
            yield DoctorNote("hooks", "warning", f"{stage} is not installed; run {advice}")
