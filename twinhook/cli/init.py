"""`twinhook init`"""

import shlex
from pathlib import Path

import click

from twinhook.authoring.init import SCHEMA_FILE, write_registry
from twinhook.locate import NAME, git_dir
from twinhook.registry.model import Control
from twinhook.reports.text import command as spelled
from twinhook.reports.text import count, printable


@click.command("init")
def command() -> None:
    """Find this project's controls, and write a registry for them.

    \b
    Example:
      twinhook init
    """
    registry = write_registry(Path.cwd())
    controls = registry.controls
    lines = [f"Wrote {NAME} with {count(len(controls), 'control')}. Editors complete it from {SCHEMA_FILE}."]
    width = max((len(control.id) for control in controls), default=0)
    lines += [f"  {control.id:{width}}  {_what_runs(control)}" for control in controls]
    if not controls:
        lines += ["", f"Next, name a check that you trust under `controls` in {NAME}, and give it a twin."]
    elif git_dir(registry.root) is None:
        lines += ["", f"Next, give a control a `twin` in {NAME}, as its comment shows. Then:  twinhook run"]
    else:
        typed = spelled("add", controls[0].id, "NAME", "--from-edit", "FILE")
        lines += ["", "Next, give a control its twin, and then run `twinhook run`:"]
        lines += ["  From past fixes:          twinhook mine --write", f"  From a defect you type:   {typed}"]
    click.echo(printable("\n".join(lines)))


def _what_runs(control: Control) -> str:
    if control.run is None:
        return f"pre-commit hook {control.pre_commit}"
    return control.run if isinstance(control.run, str) else shlex.join(control.run)
