"""Run a hand-written mutation script in a private copy, and note the tree's changes each time it calls the control."""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from twinhook import globs, paths
from twinhook.commands.identity import runs_too
from twinhook.engine.place import outputs_of
from twinhook.engine.private_copy import PrivateCopy
from twinhook.engine.trial import Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.git import trees
from twinhook.git.call_notes import CallNote, CallNotes
from twinhook.languages import LANGUAGES
from twinhook.languages.first_statement import starting
from twinhook.languages.shell.calls import calls
from twinhook.mutations.changes import Blob, Changes, FileChange
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles, UsualCommand
from twinhook.tools.wrappers import ASSIGNMENT
from twinhook.verdict.facts import Observation
from twinhook.workspace import files


@dataclass(frozen=True)
class ScriptRun:
    """What one run of a mutation script did."""

    seen: Observation
    calls: int
    """How often it called the control."""
    defects: tuple[Changes, ...]
    """What was changed at those calls, each set of changes once."""


class MutationScript:
    """Runs a script that tries defects on a control, and listens to its calls."""

    def __init__(self, worker: Worker[PrivateCopy], control: Control) -> None:
        self._worker = worker
        self._copy = worker.place.copy
        self._control = control
        self._resolved = resolved = worker.resolved(control)
        self._files = ProjectFiles(worker.root)
        self._scripts = [path for path in resolved.named if path in resolved.executed and self._files.is_file(path)]
        self._added_lines: dict[str, bytes] = {}

    def run(self, command: UsualCommand) -> ScriptRun:
        try:
            notes = CallNotes(self._worker.root, (self._scripts or [self._control.position.file])[0])
            env = dict(command.env) | dict(self._control.env)
            if not self._announce_in_scripts(notes):
                env["PATH"] = os.pathsep.join([self._announce_in_programs(notes), env.get("PATH", "$PATH")])
            start = notes.commit_all()
            script = replace(self._control.bare, id=self._control.id, run=command.run, env=tuple(env.items()))
            # It runs the control many times, and is no runner itself.
            script = replace(script, pre_commit=None, runner="script", report=None, timeout=None, rewrites=False)
            seen = Trial(self._worker, script).explore(World("mutation-script"))
            own = list(filter(self._is_of_control, notes.read()))
            return ScriptRun(seen, len(own), tuple(self._defects(start, own)) if own else ())
        finally:
            self._copy.distrust()  # Its repository has been changed, so the next refresh has to start again.

    def _announce_in_scripts(self, notes: CallNotes) -> bool:
        """Make the control's own scripts take a note as they start. Gives False if there is none that can."""
        for path in self._scripts:
            blob = self._worker.read(path)
            if blob and not blob.is_link and (found := starting(path, blob.data, str(notes.script))):
                self._added_lines[path] = found[1]
                self._copy.put(path, replace(blob, data=found[0]))
        return bool(self._added_lines)

    def _announce_in_programs(self, notes: CallNotes) -> str:
        """Make a folder of stand-ins for the programs that may start the control. Each takes a note first."""
        spelled = (call.words for script in self._resolved.scripts for call in calls(script.command))
        names = [next((word for word in words if not ASSIGNMENT.match(word)), "") for words in spelled]
        names += [call.words[0] for call in self._resolved.calls]
        search_path = self._worker.start(self._control, "true", notes.folder).env.get("PATH")
        interpreters = [each.interpreter for each in LANGUAGES if each.interpreter and not each.only_scripts]
        names += [*interpreters, *(name.rstrip("3") for name in interpreters)]  # They can start it as a module.
        for name in set(map(os.path.basename, names)):
            if real := shutil.which(name, path=search_path):
                note = shlex.join(["/bin/sh", str(notes.script), "", name])
                code = f'#!/bin/sh\n[ -n "$TWINHOOK_NOTING" ] || {note} "$@"\nexec {shlex.quote(real)} "$@"\n'
                files.write(notes.folder / "bin" / name, Blob(os.fsencode(code), 0o100755))
        return str(notes.folder / "bin")

    def _is_of_control(self, note: CallNote) -> bool:
        if not note.words:
            return True
        words = tuple(
            paths.relative(word, note.cwd) if word.startswith(f"{note.top}/") else word for word in note.words
        )
        return runs_too(self._resolved, words, paths.relative(note.cwd, note.top), self._files)

    def _defects(self, start: str, notes: Sequence[CallNote]) -> Iterator[Changes]:
        root = self._worker.root
        states = [(note, self._changes(start, note.tree)) for note in notes]
        left_behind = {each.path for each in trees.changed(root, start, trees.of_work_tree(root)) if not each.old}
        # A further copy may hold only some of the files.
        elsewhere = [changes for note, changes in states if note.top != str(root.resolve())]
        missing = [{change.path for change in changes if not change.after} for changes in elsewhere]
        unrelated = left_behind | (set.intersection(*missing) if missing else set())
        outputs = outputs_of([self._control])
        defects = (
            _without_backups([c for c in changes if c.path not in unrelated and not globs.matches(c.path, outputs)])
            for _, changes in states
        )
        yield from dict.fromkeys(filter(None, defects))

    def _changes(self, start: str, tree: str) -> list[FileChange]:
        root = self._worker.root
        entries = [(each.old, each.new) for each in trees.changed(root, start, tree)]
        usable = [entry for pair in entries for entry in pair if entry and not entry.mode.startswith("160")]
        data = trees.blobs(root, (entry.id for entry in usable))
        before, after = (
            {e.path: self._blob(e, data[e.id]) for pair in entries if (e := pair[side]) and e in usable}
            for side in (0, 1)
        )
        return [FileChange(path, before.get(path), after.get(path)) for path in sorted({*before, *after})]

    def _blob(self, entry: trees.TreeEntry, data: bytes) -> Blob:
        """Give a file as it would be without the line that takes the notes."""
        line = self._added_lines.get(entry.path)
        return Blob(data.replace(line, b"") if line else data, int(entry.mode, 8))


def _without_backups(changes: Sequence[FileChange]) -> Changes:
    """Leave out a new file that only keeps another's original, as `app.conf.bak` does."""
    originals = {change.before.data for change in changes if change.before}
    return tuple(change for change in changes if change.before or not (change.after and change.after.data in originals))
