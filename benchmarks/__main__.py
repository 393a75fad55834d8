"""Run the benchmarks that are named, or all of them, and print one table."""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import large_file, overhead, suites
from benchmarks.harness import Lab

BENCHMARKS = {
    "tomlkit": lambda lab: suites.measure(lab, "tomlkit"),
    "jinja2": lambda lab: suites.measure(lab, "jinja2"),
    "check": overhead.check,
    "idle": overhead.idle_hook,
    "many": overhead.many_twins,
    "hook": overhead.busy_hook,
    "large-file": large_file.measure,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Measure | Time | Result | Target | Met |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(prefix="twinhook-bench-") as folder:
        lab = Lab(Path(folder).resolve())
        for name in names or BENCHMARKS:
            for row in BENCHMARKS[name](lab):
                print(row, flush=True)


main(sys.argv[1:])
