"""A first audit of a public suite, one after a function has changed, and how both grow with the number of tests."""

import json
import re
import resource
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import mutation_testers
from benchmarks.harness import Lab, Row, medians, timed
from benchmarks.public_suite import PublicSuite

_TESTS_IN_A_FILE, _FUNCTIONS_IN_A_FILE = 100, 10


def of_public_suite(lab: Lab, name: str) -> Iterator[Row]:
    suite = PublicSuite.named(name)
    root = lab.project(suite.unpack(lab).name, {}) if not (lab.folder / name).exists() else lab.folder / name
    shutil.rmtree(root / ".git/twinhook", ignore_errors=True)

    def plain() -> None:
        lab.run(root, *suite.run, env=suite.env)

    plain()
    (once,) = medians(3, plain)
    yield Row(f"{name}: one plain run", once)
    seconds, report = _audit(lab, root)
    tried = [test["verdict"] for test in report["tests"] if test["reason"] not in ("skipped", "no-suggestions")]
    proven = f"{tried.count('caught')} of {len(tried)} tests caught"
    yield Row(f"{name}: first audit", seconds, f"{seconds / once:.0f} plain runs; {proven}")
    _touch(root, report)
    seconds, report = _audit(lab, root)
    reused = sum(test["cached"] for test in report["tests"] if test["reason"] not in ("skipped", "no-suggestions"))
    yield Row(
        f"{name}: audit after one function has changed", seconds, f"{seconds / once:.1f} plain runs; {reused} reused"
    )
    yield mutation_testers.measure(lab, root, suite, once)


def of_many_tests(lab: Lab) -> Iterator[Row]:
    times = []
    for count in (1_000, 10_000):
        root = lab.project(f"many-{count}", dict(_generated(count // _TESTS_IN_A_FILE)))
        times.append(_audit(lab, root, "--html", lab.folder / "many.html")[0])
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
    yield Row("Audit of 10,000 tests", times[1], f"{times[1] / times[0]:.1f} times 1,000 tests; at most {peak} MB")


def _audit(lab: Lab, root: Path, *options: object) -> tuple[float, Any]:
    said = []
    seconds = timed(lambda: said.append(lab.run(root, lab.twinhook, "audit", "-j", 2, "--json", *options, exit=None)))
    report = json.JSONDecoder().raw_decode(said[0])[0]
    return seconds, report


def _touch(root: Path, report: Any) -> None:
    """Add a space to the last line of one function that tests need, from the middle of their list."""
    needed = [each for each in report["functions"] if each["verdict"] == "caught"]
    for function in needed[len(needed) // 2 :]:
        file, last = root / function["file"], function["last_line"] - 1
        lines = file.read_bytes().split(b"\n")
        lines[last], is_changed = re.subn(rb"^\s*(return |(?=}))", rb"\g<0> ", lines[last])
        if is_changed:
            file.write_bytes(b"\n".join(lines))
            return


def _generated(files: int) -> Iterator[tuple[str, str]]:
    for file in range(files):
        functions = (f"def fee_{n}(total):\n    return total + {n}\n" for n in range(_FUNCTIONS_IN_A_FILE))
        calls = ((n, n % _FUNCTIONS_IN_A_FILE) for n in range(_TESTS_IN_A_FILE))
        tests = (f"def test_{n}():\n    assert fees.fee_{fee}({n}) == {n + fee}\n" for n, fee in calls)
        yield f"fees_{file}.py", "".join(functions)
        yield f"test_fees_{file}.py", "".join([f"import fees_{file} as fees\n", *tests])
