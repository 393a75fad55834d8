"""`twinhook demo`"""

import click

from twinhook.demo import play
from twinhook.errors import Exit


@click.command("demo")
def command() -> int:
    """Watch twinhook find the decoration among a small shop's checks.

    It works in a temporary folder, and exits 0 only if every story ends as it should.

    \b
    Example:
      twinhook demo
    """
    if wrong := play(click.echo):
        click.echo(f"These did not give the verdicts they should: {'; '.join(wrong)}. Their output is above.")
        return Exit.REJECTED
    click.echo(
        "Every story ended as it should. In your own project, start with `twinhook install`, then `twinhook init`."
    )
    return Exit.VERIFIED
