"""See, without running any control, what would keep twinhook from judging it."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from twinhook.authoring.find_databases import find_databases
from twinhook.commands.lost_exit import unguarded_pipes
from twinhook.commands.resolve import Resolved
from twinhook.engine import planning
from twinhook.engine.engine import Engine
from twinhook.engine.place import Place, outputs_of
from twinhook.engine.private_copy import Checkout
from twinhook.engine.progress import Progress
from twinhook.engine.trial import Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.errors import NoFence, UsageError
from twinhook.hooks import launcher
from twinhook.hooks.agents.clients import CLIENTS
from twinhook.hooks.agents.install import has_gate
from twinhook.hooks.idle import IDS
from twinhook.hooks.install import runner_of, trouble
from twinhook.languages.shell.calls import calls, spelled
from twinhook.locate import git_dir
from twinhook.mutations.plan import touched
from twinhook.process.container import InContainer
from twinhook.process.fence.native import require_fence
from twinhook.registry.model import Control, Registry
from twinhook.registry.yaml_style import YamlStyle
from twinhook.reports.fence import about_database
from twinhook.reports.text import command, count
from twinhook.tools import RUNNERS, python
from twinhook.tools.project import ProjectFiles
from twinhook.tools.wrappers import ASSIGNMENT
from twinhook.tools.wrappers.pre_commit.config import CONFIG, readable_hooks
from twinhook.workspace import files

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class DoctorNote:
    """One thing that `doctor` has to say."""

    topic: str
    level: Level
    text: str


@dataclass(frozen=True)
class Diagnosis:
    """The notes on each control, and on the project as a whole."""

    controls: dict[str, tuple[DoctorNote, ...]]
    project: tuple[DoctorNote, ...]

    @property
    def levels(self) -> list[Level]:
        return [finding.level for group in (*self.controls.values(), self.project) for finding in group]


def diagnose(registry: Registry) -> Diagnosis:
    checkout = Checkout(share=registry.share, outputs=outputs_of(registry.controls, registry.root))
    notices = _Notices()
    with Engine(registry.root, notices) as engine, engine.worker(checkout) as worker:
        controls = {control.id: tuple(_control(worker, control)) for control in registry.controls}
        fence = list(_fence(registry, engine.may_go_unfenced))
    return Diagnosis(controls, (*notices.notes, *fence, *_hooks(registry.root)))


class _Notices(Progress):
    """Keeps what the engine has to tell, such as a restore after a killed run."""

    def __init__(self) -> None:
        self.notes: list[DoctorNote] = []

    def notice(self, text: str) -> None:
        self.notes.append(DoctorNote("tree", "warning", text))


def _fence(registry: Registry, may_go_unfenced: bool) -> Iterator[DoctorNote]:
    fenced = [each for each in registry.controls or (registry,) if each.fence and not (each.wrap or each.container)]
    if may_go_unfenced or not registry.fence:
        yield DoctorNote("fence", "warning", "it is turned off, so broken code can reach all that you can")
    if may_go_unfenced or not fenced:
        return
    try:
        require_fence()
    except NoFence as error:
        yield DoctorNote("fence", "problem", str(error))
        return
    yield DoctorNote("fence", "ok", "it passed its self-test")
    if not any(each.allow.connect for each in fenced) and not any(each.setup for each in registry.controls):
        yield from (DoctorNote("database", "warning", about_database(each)) for each in find_databases(registry.root))


def _control(worker: Worker[Place], control: Control) -> Iterator[DoctorNote]:
    resolved = worker.resolved(control)
    yield _tools(resolved)
    yield _command(worker, control)
    if not control.is_wrapped and (call := resolved.own_container):
        advice = f"it starts a container by itself, where nothing can be judged; write {YamlStyle().flow(call.entry)}"
        yield DoctorNote("container", "problem" if control.fence else "warning", advice)
    if not (control.in_place or control.container):
        yield _own_code(worker, control, resolved)
    yield from _edits(control, worker.session.root)
    for place in unguarded_pipes(resolved):
        yield DoctorNote("pipes", "warning", f"{place}: without `set -o pipefail`, only the last command's exit counts")


def _tools(resolved: Resolved) -> DoctorNote:
    if resolved.tool:
        return DoctorNote("adapter", "ok", resolved.tool.name)
    inside = ", ".join(tool.name for tool in resolved.tools if tool.name in RUNNERS)
    return DoctorNote("adapter", "ok", f"script; also read when it starts them: {inside}" if inside else "script")


def _command(worker: Worker[Place], control: Control) -> DoctorNote:
    root = worker.session.root
    if not (root / control.cwd).is_dir():
        return DoctorNote("command", "problem", f"its folder {control.cwd} does not exist; correct `cwd`")
    if control.pre_commit:
        if any(hook.is_called(control.pre_commit) for hook in readable_hooks(ProjectFiles(root))):
            return DoctorNote("command", "ok", f"the hook {control.pre_commit}")
        return DoctorNote("command", "problem", f"{CONFIG} has no hook `{control.pre_commit}`")
    if control.container:
        return _image(worker, control)
    words = _first_call(control)
    if not words or control.wrap:
        return DoctorNote("command", "ok", "known only when it runs")
    can_start = ("bash", "-c", 'type -- "$1" && [[ $1 != */* || -x $1 ]]', "bash", words[0])
    if not _ask(worker, control, can_start)[0]:
        level: Level = "warning" if control.setup else "problem"  # `setup` may build it.
        return DoctorNote("command", level, f"`{words[0]}` is missing or not executable; install it, or correct `run`")
    if (has_module := python.module_question(words)) and not _ask(worker, control, has_module)[0]:
        return DoctorNote("command", "problem", f"`{words[0]}` has no module {words[2]}; activate its environment")
    return DoctorNote("command", "ok", words[0])


def _image(worker: Worker[Place], control: Control) -> DoctorNote:
    try:
        backend = worker.backend(control)
    except UsageError as error:
        return DoctorNote("container", "problem", str(error))
    assert isinstance(backend, InContainer)
    engine = backend.engine
    for image in backend.images:
        if not _ask(worker, control, (engine, "image", "inspect", image))[0]:
            return DoctorNote("container", "problem", f"start {engine}, and build or pull the image {image}")
    return DoctorNote("container", "ok", f"{engine} has the image {', '.join(backend.images)}")


def _first_call(control: Control) -> tuple[str, ...]:
    """Give the words of the first program that the command starts, or none if its name is computed."""
    for call in calls(control.run or ()):
        words = tuple(itertools.dropwhile(ASSIGNMENT.match, call.words))
        if words:
            return () if "$" in words[0] else words
    return ()


def _own_code(worker: Worker[Place], control: Control, resolved: Resolved) -> DoctorNote:
    root = worker.session.root
    texts = [*dict(control.env).values(), *(spelled(script.command) for script in resolved.scripts)]
    for line in (line for text in texts for line in text.splitlines()):
        if re.search(re.escape(f"{root}/") + r"(?!\.?venv/)", line):
            advice = f"it names your tree, even from a copy; make the path relative: {line.strip()}"
            return DoctorNote("copy", "warning", advice)
    mutated, path = touched(control.edits, files.reader(root)), os.pathsep.join(os.get_exec_path(worker.session.env))
    if question := python.origin_question(_first_call(control), mutated, worker.root, path):
        answered, elsewhere = _ask(worker, control, question)
        if answered and elsewhere:
            advice = f"Python imports {elsewhere[0]}, so no mutation would be seen; {python.INSTALL_ADVICE}"
            return DoctorNote("copy", "warning", advice)
    return DoctorNote("copy", "ok", "nothing leads out of a private copy")


def _ask(worker: Worker[Place], control: Control, argv: tuple[str, ...]) -> tuple[bool, tuple[str, ...]]:
    """Run a question of ours in the control's folder and environment. It starts none of the project's code."""
    question = Control("doctor", argv, cwd=control.cwd, env=control.env, runner="script", timeout=30, fence=False)
    seen = Trial(worker, question).explore(World(control.id))
    return seen.exit == 0, seen.lines


def _edits(control: Control, root: Path) -> Iterator[DoctorNote]:
    planned = [planning.planned(each, files.reader(root))[0] for each in (*control.mutations, *control.neutrals)]
    for mutant in planned:
        if mutant.stale:
            advice = command("repair", f"{control.id}:{mutant.id}")
            yield DoctorNote("edits", "problem", f"{mutant.id} is stale: {mutant.stale.message}; try `{advice}`")
    if not any(mutant.stale for mutant in planned):
        yield DoctorNote(
            "edits", "ok", f"{count(len(planned), 'edit')} can be applied" if planned else "it has no twin"
        )


def _hooks(root: Path) -> Iterator[DoctorNote]:
    if not git_dir(root):
        yield DoctorNote("hooks", "ok", "not a git repository, so there are none")
        return
    for stage in IDS:
        if fault := trouble(root, stage):
            yield DoctorNote("hooks", "warning", fault)
        else:
            yield DoctorNote("hooks", "ok", f"{stage} is installed, and {runner_of(root, stage)} runs it")
    for name in (name for name in CLIENTS if has_gate(root, name)):
        if launcher.is_found(root):
            yield DoctorNote("hooks", "ok", f"{name} has the stop gate")
        else:
            advice = command("install", "--agent", name)
            yield DoctorNote("hooks", "warning", f"{name}'s stop gate cannot find twinhook; run `{advice}`")
