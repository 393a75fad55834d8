"""Time StrykerJS, which keeps all its mutants in one build and runs only the tests that reach each."""

import json
from pathlib import Path

from benchmarks.harness import Lab, Row, timed, write
from benchmarks.public_suite import PublicSuite

_PACKAGES = ("@stryker-mutator/core@9", "@stryker-mutator/vitest-runner@9")


def measure(lab: Lab, root: Path, suite: PublicSuite) -> Row:
    """It cannot be given a mutation, so it makes its own in the same 20 lines."""
    lab.run(root, "npm", "install", "--silent", *_PACKAGES)
    lines = [f"{file}:{line}-{line}" for file, line, *_ in suite.swaps]
    settings = {"testRunner": "vitest", "mutate": lines, "concurrency": 2, "reporters": ["json"]}
    write(root, {"stryker.config.json": json.dumps(settings)})
    seconds = timed(lambda: lab.run(root, "node_modules/.bin/stryker", "run"))
    report = json.loads((root / "reports/mutation/mutation.json").read_text())
    count = sum(len(file["mutants"]) for file in report["files"].values())
    version = report["framework"]["version"]
    return Row(f"{suite.name}: StrykerJS {version}", seconds, f"{seconds / count:.2f} s for each of {count} mutants")
