"""Run the benchmarks that are named, or all of them, and print one table."""

import os
import platform
import tempfile
from functools import partial
from pathlib import Path

import click

from benchmarks import audit, large_file, overhead, public_suite, suites
from benchmarks.harness import Lab

_SUITES = [public_suite.PublicSuite.named(file.stem) for file in sorted(public_suite.FOLDER.glob("*.json"))]
BENCHMARKS = {
    **{each.name: partial(suites.measure, name=each.name) for each in _SUITES if each.swaps},
    **{f"audit-{each.name}": partial(audit.of_public_suite, name=each.name) for each in _SUITES if each.source},
    "audit-many": audit.of_many_tests,
    "check": overhead.check,
    "check-many": overhead.check_many,
    "new-code": overhead.new_code,
    "fence": overhead.fence,
    "idle": overhead.idle_hook,
    "many": overhead.many_twins,
    "hook": overhead.busy_hook,
    "large-file": large_file.measure,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--rounds", type=click.IntRange(1), default=1, help="How often to time each public suite.")
@click.option("--jobs", type=click.IntRange(1), default=1, help="For twins. The loop that they are set against has 1.")
@click.option("--twinhook", "source", default=".", help="The checkout to measure, if not this one.")
def main(names: tuple[str, ...], rounds: int, jobs: int, source: str) -> None:
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Measure | Time | Result |\n|---|---|---|", flush=True)
    # Not in the temp folder, which the fence leaves writable.
    with tempfile.TemporaryDirectory(prefix="twinhook-bench-", dir=Path.home()) as folder:
        lab = Lab(Path(folder).resolve(), Path(source).resolve(), rounds, jobs)
        for name in names or BENCHMARKS:
            for row in BENCHMARKS[name](lab):
                print(row, flush=True)


main()
