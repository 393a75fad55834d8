"""`twinhook add`"""

import shlex
from pathlib import Path

import click

from twinhook.authoring import add, edit_form, from_script, report, typed_edit
from twinhook.authoring.learn import guesses
from twinhook.authoring.past_fix import CheckedFiles, PastFix
from twinhook.authoring.proposal import Proposal
from twinhook.authoring.prove import Guess, Proof, Prover, open_prover
from twinhook.authoring.rehearsal import Rehearsal
from twinhook.authoring.target import Target, target_named
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.run import Options
from twinhook.errors import Exit, UsageError
from twinhook.git.commits import Commits
from twinhook.mutations.changes import Changes, Stale
from twinhook.registry.load import load
from twinhook.reports import terminal, text
from twinhook.reports.advice import Advice
from twinhook.workspace import files


@click.command("add")
@click.argument("name", metavar="CONTROL")
@click.argument("id", metavar="[ID]", required=False)
@click.argument("paths", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
@click.option("--from-commit", metavar="REV", help="Put back the defect that this commit fixed.")
@click.option("--from-edit", is_flag=True, help="Take the defect that you have typed into the FILEs.")
@click.option(
    "--from-script",
    "script",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Take each defect that this script tries on the control. It needs no ID.",
)
@click.option("--why", help="Where the defect came from. Default: the commit's subject.")
@click.option("--raises", metavar="TYPE", help="This exception is the defect, and counts as a catch.")
@click.option("--keep", is_flag=True, help="Leave the FILEs as you typed them.")
@options.sandbox
@options.registry
def command(
    name: str,
    id: str | None,
    paths: tuple[Path, ...],
    from_commit: str | None,
    from_edit: bool,
    script: Path | None,
    why: str | None,
    raises: str | None,
    keep: bool,
    sandbox: bool,
    registry_path: Path | None,
) -> int:
    """Add a mutation to a twin, if the control catches it.

    CONTROL is any name that `twinhook coverage` shows, or the path of a script.

    \b
    Example:
      twinhook add tests lock-removed --from-commit 4f2a9c1
      twinhook add contrast grey-on-sand --from-edit styles/theme.css
      twinhook add contrast --from-script scripts/mutate-contrast.sh
    """
    if [from_edit, from_commit is not None, script is not None].count(True) != 1 or from_edit != bool(paths):
        raise UsageError(
            "Say where the defect is: either --from-commit REV, --from-edit FILE..., or --from-script FILE."
        )
    target = target_named(load(registry_path), name)
    registry, control = target.registry, target.control
    options.own_the_process()
    if script is not None:
        with Console() as console, open_prover(registry, Options(sandbox=sandbox), console) as prover:
            return _from_script(prover, console, target, script, id, why, raises)
    if id is None:
        raise UsageError(f"Give the mutation an id, as in:  {text.command('add', name, 'lock-removed')} ...")
    add.require_free(control, id)
    guess: Guess = guesses
    with Console() as console, open_prover(registry, Options(sandbox=sandbox), console) as prover:
        with prover.engine.whole_tree("copying"):
            if from_commit is None:
                changes = typed_edit.changes(registry, paths)
                prover = prover.with_files({change.path: change.before for change in changes})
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
        if not _written(prover, console, target, proposal, proof):
            return Exit.REJECTED
        if from_edit:
            with prover.engine.whole_tree("restoring"):
                console.say(text.printable("\n".join(_settled(registry.root, changes, keep))))
    return Exit.VERIFIED


def _from_script(
    prover: Prover,
    console: Console,
    target: Target,
    file: Path,
    prefix: str | None,
    why: str | None,
    raises: str | None,
) -> int:
    control = target.control
    script, run = from_script.run_script(prover, target, file)
    log = f"Log: {text.path(run.seen.log)}" if run.seen.log else ""
    if not run.defects:
        printed = (f"    {line}" for line in run.seen.lines)
        console.say(text.printable("\n".join([from_script.why_nothing(script, control.id, run), *printed, log])))
        return Exit.REJECTED
    if run.seen.exit != 0:
        console.notice(f"{script} ended red, so it may have stopped before its last defect. {log}")
    with prover.engine.whole_tree("copying"):
        proposals = from_script.proposals(prover, target, run.defects, prefix)
    proposals = [one.having(why=why or f"From {script}", expect=raises and {"raises": raises}) for one in proposals]
    results: list[tuple[Proposal, Proof]] = []
    prover.prove(control, proposals, guesses, lambda *result: results.append(result))
    if dead := next((proof for _, proof in results if proof.verdict == "dead"), None):
        console.say(f"{report.proof(control, dead)}\n\nNothing was written.")
        return dead.exit
    written = sum(_written(prover, console, target, *result) for result in results if result[1].holds)
    missed = [proof for _, proof in results if not proof.holds]
    for proof in missed:
        console.say(report.proof(control, proof))
    console.say(text.printable(report.from_script(script, len(run.defects), len(proposals), written)))
    if written == len(proposals):
        return Exit.VERIFIED
    return min((proof.exit for proof in missed), default=Exit.REJECTED)


def _written(prover: Prover, console: Console, target: Target, proposal: Proposal, proof: Proof) -> bool:
    """Write a proposal that is caught, and say so."""
    console.say(report.proof(target.control, proof))
    kept = Rehearsal(prover, target).harmless_spelling(proposal)
    if isinstance(kept, Advice):
        console.say("\n".join(terminal.explained("Not written:", kept)))
        return False
    target.write(kept)
    console.say(report.written(target.control, kept))
    return True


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
