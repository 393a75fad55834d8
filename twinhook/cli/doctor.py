"""`twinhook doctor`"""

from dataclasses import asdict
from pathlib import Path

import click

from twinhook.cli import options
from twinhook.doctor import Diagnosis, DoctorNote, diagnose
from twinhook.errors import Exit
from twinhook.registry.load import load
from twinhook.reports import text
from twinhook.reports.document import SCHEMA

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command("doctor")
@click.option("--verbose", "-v", is_flag=True, help="Also list what is in order.")
@options.as_json
@options.registry
def command(verbose: bool, as_json: bool, registry_path: Path | None) -> int:
    """Look for what would keep a twin from being judged, without running any control.

    It exits 3 for a missing command or a stale edit, and 0 for warnings.

    \b
    Example:
      twinhook doctor
    """
    options.own_the_process()
    diagnosis = diagnose(load(registry_path))
    if as_json:
        controls = [{"id": id, "findings": list(map(asdict, found))} for id, found in diagnosis.controls.items()]
        options.print_json({"schema": SCHEMA, "controls": controls, "project": list(map(asdict, diagnosis.project))})
    else:
        click.echo(_report(diagnosis, verbose))
    return Exit.DEAD_OR_STALE if "problem" in diagnosis.levels else Exit.VERIFIED


def _report(diagnosis: Diagnosis, verbose: bool) -> str:
    lines = []
    for name, findings in (*diagnosis.controls.items(), ("The project", diagnosis.project)):
        if shown := [finding for finding in findings if verbose or finding.level != "ok"]:
            lines += [text.printable(name), *map(_line, shown)]
    tally = ", ".join(text.count(diagnosis.levels.count(level), level) for level in ("problem", "warning"))
    summary = f"{text.count(len(diagnosis.controls), 'control')}: {tally}."
    return "\n".join([*lines, "", summary]) if lines else summary


def _line(finding: DoctorNote) -> str:
    level = text.styled(f"{finding.level:8}", _COLOURS[finding.level])
    return f"  {level} {finding.topic:8} {text.printable(finding.text)}".replace("\n", "\n" + " " * 18)
