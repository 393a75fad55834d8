"""`add --from-script`: each defect that a hand-written mutation script tries, proved and then written."""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from twinhook import paths
from twinhook.authoring import edit_form
from twinhook.authoring.control_entry import script_command
from twinhook.authoring.mutation_script import MutationScript, ScriptRun
from twinhook.authoring.proposal import Proposal, free_id
from twinhook.authoring.prove import Prover
from twinhook.authoring.target import Target
from twinhook.engine import planning
from twinhook.errors import UsageError
from twinhook.mutations.changes import Changes
from twinhook.reports.text import count
from twinhook.tools.project import ProjectFiles


def run_script(prover: Prover, target: Target, file: Path) -> tuple[str, ScriptRun]:
    """Give the script's name in the project, and what it did."""
    control, name = target.control, paths.relative(os.path.realpath(file), prover.engine.root)
    files = ProjectFiles(prover.engine.root)
    if not files.is_file(name):
        raise UsageError(f"{file} is no file in {prover.engine.root}. Name the script that puts the defects in.")
    command = script_command(name, control.cwd, files)
    if command is None:
        raise UsageError(f"Nothing says how {file} is run. Give it a first line such as #!/bin/bash.")
    with prover.worker(control) as worker:
        return name, MutationScript(worker, control).run(command)


def why_nothing(script: str, control: str, run: ScriptRun) -> str:
    """Explain a run that gave no defect."""
    if run.calls:
        return (
            f"{script} called {control} {count(run.calls, 'time')}, but no file of the project was changed then.\n"
            "Only files that git does not ignore are compared. A defect in a variable or an argument is no mutation."
        )
    return (
        f"{script} was never seen to call {control}.\n"
        "It has to start the control's own script, or its program by a name on PATH."
    )


def proposals(prover: Prover, target: Target, defects: Sequence[Changes], prefix: str | None) -> list[Proposal]:
    """Spell the defects that the twin does not have yet."""
    control = target.control
    known = {edit_form.effect(planning.planned(mutation, prover.read)[1]) for mutation in control.mutations}
    ids = {mutation.id for mutation in (*control.mutations, *control.neutrals)}
    found = []
    for changes in defects:
        if edit_form.effect(changes) not in known:
            id = free_id(f"{prefix or ''} {_words_for(changes)}", ids)
            ids.add(id)
            found.append(edit_form.propose(prover.registry, control, id, changes, prover.read))
    return found


def _words_for(changes: Changes) -> str:
    """Name a defect by the first line that it puts in, or else by the one that it takes out."""
    change = changes[0]
    if not (change.before and change.after):
        return f"{posixpath.basename(change.path)} {'added' if change.after else 'removed'}"
    old, new = (blob.data.decode(errors="replace").splitlines() for blob in (change.before, change.after))
    old_lines, new_lines = set(old), set(new)
    added = (line for line in new if line.strip() and line not in old_lines)
    deleted = (f"without {line}" for line in old if line.strip() and line not in new_lines)
    return next(added, None) or next(deleted, None) or posixpath.basename(change.path)
