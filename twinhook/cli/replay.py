"""`twinhook replay`"""

from pathlib import Path
from typing import Any

import click

from twinhook.cli import options
from twinhook.errors import Exit, UsageError
from twinhook.evidence import reading
from twinhook.evidence.replay import Replay, replay
from twinhook.reports import text
from twinhook.reports.document import SCHEMA
from twinhook.reports.text import printable


@click.command("replay")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--rerun", is_flag=True, help="Also run the worlds again, and exit 1 if they disagree with the file.")
@click.option("--run", metavar="COMMAND", help="The test command for a fix's rerun. It never comes from the file.")
@click.option(
    "--allowed-signers",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Require a signature by a key in this file, in OpenSSH's format.",
)
@click.option("--identity", metavar="NAME", help="Require it of this one of the allowed signers.")
@options.sandbox
@options.as_json
@options.registry
def command(
    file: Path,
    rerun: bool,
    run: str | None,
    allowed_signers: Path | None,
    identity: str | None,
    sandbox: bool,
    as_json: bool,
    registry_path: Path | None,
) -> int:
    """Check a manifest's digests, and derive its verdict again.

    \b
    Example:
      twinhook replay evidence/manifest.json
      twinhook replay evidence/manifest.json --rerun
      twinhook replay evidence --allowed-signers .github/allowed_signers
    """
    if identity is not None and allowed_signers is None:
        raise UsageError("--identity names one of the allowed signers. Add --allowed-signers FILE.")
    if not rerun and (run is not None or sandbox):
        raise UsageError("--run and --sandbox say how to run the worlds again. Add --rerun.")
    path = reading.locate(file)
    found, differences = replay(path, allowed_signers, identity), None
    if rerun and found.valid and found.manifest:
        from twinhook.cli.rerun import disagreements

        differences = disagreements(found.manifest, registry_path, run, sandbox, as_json)
    click.echo("\n".join(map(printable, _lines(path, found, differences))), err=as_json)
    if as_json:
        options.print_json(_document(found, differences))
    return Exit.VERIFIED if found.valid and not differences else Exit.REJECTED


def _document(found: Replay, differences: list[str] | None) -> dict[str, Any]:
    checks = ("decision_digest_valid", "artifact_digest_valid", "decision_consistent", "signature_valid", "signer")
    return {
        "schema": SCHEMA,
        "valid": found.valid,
        "schema_valid": found.manifest is not None,
        **{name: getattr(found, name) for name in checks},
        "verdict": found.result.verdict if found.valid and found.result else None,
        "problems": list(found.problems),
        "rerun": None if differences is None else {"agrees": not differences, "disagreements": differences},
    }


def _lines(path: Path, found: Replay, differences: list[str] | None) -> list[str]:
    if not (found.valid and found.result):
        return [f"{path} is invalid. Do not rely on its verdict.", *(f"  {problem}" for problem in found.problems)]
    signed = f", signed by {found.signer}" if found.signer else ""
    valid = f"{path} is valid{signed}. Its verdict is {found.result.verdict}."
    if differences is None:
        return [valid, "That vouches for the file, not for its facts. --rerun runs the worlds again."]
    if not differences:
        return [valid, "The worlds were run again, and agree with it."]
    heading = f"The worlds were run again, and disagree with it in {text.count(len(differences), 'point')}:"
    return [valid, heading, *(f"  {line}" for line in differences), "Compare the commit, the tools and the packages."]
