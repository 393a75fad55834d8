"""`twinhook add`"""

import shlex
from pathlib import Path

import click

from twinhook.authoring import add, edit_form, report, save, typed_edit
from twinhook.authoring.learn import guesses
from twinhook.authoring.past_fix import CheckedFiles, PastFix
from twinhook.authoring.prove import Guess, Prover
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.run import Options
from twinhook.engine.selection import control_named
from twinhook.errors import Exit, UsageError
from twinhook.git.commits import Commits
from twinhook.mutations.changes import Changes, Stale
from twinhook.registry.load import load
from twinhook.reports import text
from twinhook.workspace import files


@click.command("add")
@click.argument("name", metavar="CONTROL")
@click.argument("id", metavar="ID")
@click.argument("paths", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
@click.option("--from-commit", metavar="REV", help="Put back the defect that this commit fixed.")
@click.option("--from-edit", is_flag=True, help="Take the defect that you have typed into the FILEs.")
@click.option("--why", help="Where the defect came from. Default: the commit's subject.")
@click.option("--raises", metavar="TYPE", help="This exception is the defect, and counts as a catch.")
@click.option("--keep", is_flag=True, help="Leave the FILEs as you typed them.")
@options.sandbox
@options.registry
def command(
    name: str,
    id: str,
    paths: tuple[Path, ...],
    from_commit: str | None,
    from_edit: bool,
    why: str | None,
    raises: str | None,
    keep: bool,
    sandbox: bool,
    registry_path: Path | None,
) -> int:
    """Add one mutation to a twin, if the control catches it.

    \b
    Example:
      twinhook add tests lock-removed --from-commit 4f2a9c1
      twinhook add contrast grey-on-sand --from-edit styles/theme.css
    """
    if from_edit == (from_commit is not None) or from_edit != bool(paths):
        raise UsageError("Say where the defect is: either --from-commit REV, or --from-edit FILE...")
    registry = load(registry_path)
    control = control_named(registry, name)
    add.require_free(control, id)
    options.own_the_process()
    guess: Guess = guesses
    with Console() as console, Prover(registry, Options(sandbox=sandbox), console) as prover:
        with prover.whole_tree("copying"):
            if from_commit is None:
                changes = typed_edit.changes(registry, paths)
                prover.overlay = {change.path: change.before for change in changes}
            else:
                past = Commits(registry.root)
                fix = PastFix(past, CheckedFiles(registry, control), past.described(from_commit), asked_for=True)
                try:
                    changes, guess, why = fix.put_back(prover.read), fix.guesses, why or fix.commit.subject
                except Stale as stale:
                    console.say(text.printable(f"{from_commit} cannot be put back: {stale}."))
                    console.say("Nothing was written. Type the defect into today's code, and use --from-edit.")
                    return Exit.DEAD_OR_STALE
            proposal = edit_form.propose(registry, control, id, changes, prover.read)
        proposal = proposal.having(why=why, expect=raises and {"raises": raises})
        proposal, proof = add.tried(prover, control, proposal, guess)
        if not proof.holds:
            left = f" {', '.join(map(str, paths))}: still as you typed it." if paths else ""
            console.say(f"{report.proof(control, proof)}\n\nNothing was written.{text.printable(left)}")
            return proof.exit
        save.add(registry, control, proposal)
        console.say(f"{report.proof(control, proof)}\n{report.written(control, proposal)}")
        if from_edit:
            with prover.whole_tree("restoring"):
                console.say(text.printable("\n".join(_settled(registry.root, changes, keep))))
    return Exit.VERIFIED


def _settled(root: Path, changes: Changes, keep: bool) -> list[str]:
    """The mutation starts from the original, so the twin is dead for as long as the defect is in the tree."""
    lines = []
    for change in changes:
        shown = text.path(str(root / change.path))
        if keep or files.reader(root)(change.path) != change.after:
            cause = "" if keep else ", because it has changed again since"
            lines.append(f"{shown} was left as it is{cause}. Take the defect out before `twinhook run`.")
        else:
            saved = typed_edit.take_back(root, change)
            where = f" What you typed is saved in {text.path(str(saved))}" if saved else ""
            lines.append(f"{shown} {'is back to its original' if change.before else 'was removed'}.{where}")
        if typed_edit.is_staged(root, change):
            lines.append(
                f"The defect is still staged. Unstage it:  {shlex.join(['git', 'restore', '--staged', shown])}"
            )
    return lines
