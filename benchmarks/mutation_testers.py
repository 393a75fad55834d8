"""Time the usual mutation tester of a suite's language on all of its source, with two jobs.

They answer another question than an audit: which of many mutants survive.
"""

import json
import re
from pathlib import Path

from benchmarks.harness import Lab, Row, timed, write
from benchmarks.public_suite import PublicSuite


def measure(lab: Lab, root: Path, suite: PublicSuite, plain: float) -> Row:
    tester, seconds, mutants = (_mutmut if suite.runner == "pytest" else _stryker)(lab, root, suite)
    return Row(f"{suite.name}: {tester}", seconds, f"{seconds / plain:.0f} plain runs; {mutants} mutants")


def _mutmut(lab: Lab, root: Path, suite: PublicSuite) -> tuple[str, float, int]:
    """It gets an environment of its own, or its plugins would slow the suites that are timed after it."""
    programs = lab.environment("mutmut", "mutmut", *lab.NEEDED_BY_SUITES)
    write(root, {"setup.cfg": f"[mutmut]\nsource_paths={suite.source}\nalso_copy=pytest.ini\n"})
    seconds = timed(lambda: lab.run(root, programs / "mutmut", "run", "--max-children", 2, env=suite.env))
    results = lab.run(root, programs / "mutmut", "results", "--all", "true")
    (version,) = re.findall(r"(?m)^Version: (.*)", lab.run(root, programs / "pip", "show", "mutmut"))
    return f"mutmut {version}", seconds, results.count("__mutmut_")


def _stryker(lab: Lab, root: Path, suite: PublicSuite) -> tuple[str, float, int]:
    lab.run(root, "npm", "install", "--silent", "@stryker-mutator/core@9", f"@stryker-mutator/{suite.runner}-runner@9")
    source = [f"{suite.source}/**/*.ts", "!**/tests/**"]
    settings = {"testRunner": suite.runner, "mutate": source, "concurrency": 2, "reporters": ["json"]}
    write(root, {"stryker.config.json": json.dumps(settings)})
    seconds = timed(lambda: lab.run(root, "node_modules/.bin/stryker", "run"))
    report = json.loads((root / "reports/mutation/mutation.json").read_text())
    mutants = sum(len(file["mutants"]) for file in report["files"].values())
    return f"StrykerJS {report['framework']['version']}", seconds, mutants
