"""What twinhook itself costs, on controls that cost almost nothing."""

import itertools
import sys
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Lab, Row, medians, timed, write

CHECK = '#!/bin/sh\ngrep -q "limit = 10" "$1" || { echo "the limit is wrong"; exit 1; }\n'
WRITES = "for _ in range(10_000):\n    open('file', 'a').close()\n"
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def _twins(count: int) -> dict[str, str]:
    """Each control has a command and a file of its own, so none shares a baseline."""
    lines = ["version: 1", "controls:"]
    for n in range(count):
        edit = f'replace: {{file: conf/{n}.conf, old: "10", new: "99"}}'
        lines += [f"  c{n}:", f"    run: [./check.sh, conf/{n}.conf]", "    twin:", "      raised:"]
        lines += [f"        {edit}", "        expect: {output: wrong}"]
    files = {f"conf/{n}.conf": "limit = 10\n" for n in range(count)}
    return {**files, "check.sh": CHECK, "twinhook.yaml": "\n".join(lines) + "\n"}


def check(lab: Lab) -> Iterator[Row]:
    root = lab.project("fix", {"parity.py": "def is_even(n):\n    return n % 2 == 1\n"})
    test = "from parity import is_even\n\ndef test_two():\n    assert is_even(2)\n"
    write(root, {"parity.py": "def is_even(n):\n    return n % 2 == 0\n", "test_parity.py": test})
    lab.run(root, "git", "add", "-A")
    plain, checked = medians(
        9,
        lambda: lab.run(root, "python", "-m", "pytest", "-q", "test_parity.py"),
        lambda: lab.run(root, lab.twinhook, "check", "--attempts", "1"),
    )
    yield Row("`check --attempts 1`, one test", checked, f"{checked / plain:.1f} plain runs")


def check_many(lab: Lab) -> Iterator[Row]:
    root = lab.project("wide", {"flag.py": "IS_SET = False\n"})
    test = "from flag import IS_SET\n\ndef test_set():\n    assert IS_SET\n"
    write(root, {"flag.py": "IS_SET = True\n", **{f"test_{number}.py": test for number in range(200)}})
    lab.run(root, "git", "add", "-A")
    plain, checked, twice = medians(
        5,
        lambda: lab.run(root, "python", "-m", "pytest", "-q"),
        lambda: lab.run(root, lab.twinhook, "check", "--attempts", "1"),
        lambda: lab.run(root, lab.twinhook, "check"),
    )
    result = f"{checked / plain:.1f} plain runs"
    yield Row("`check --attempts 1`, 200 test files", checked, result)
    yield Row("`check`, the same, each world twice", twice, f"{twice / plain:.1f} plain runs")


def new_code(lab: Lab) -> Iterator[Row]:
    """The dearest case: a hollow test, which passes under every suggestion that is tried."""
    root = lab.project("feature", {"fees.py": "BASE = 5\n", "test_base.py": "def test_base():\n    pass\n"})
    steps = "".join(f"    if weight > {number}:\n        total += {number}\n" for number in range(1, 9))
    source = f"BASE = 5\n\ndef fee(weight):\n    total = BASE\n{steps}    return total\n"
    write(root, {"fees.py": source, "test_fees.py": "from fees import fee\n\ndef test_fee():\n    fee(20)\n"})
    lab.run(root, "git", "add", "-A")
    plain, hook = medians(
        9,
        lambda: lab.run(root, "python", "-m", "pytest", "-q", "test_fees.py"),
        lambda: lab.run(root, lab.twinhook, "hook", "pre-commit", exit=1),
    )
    yield Row("Hook, one hollow test of new code", hook, f"{hook / plain:.1f} plain runs")


def fence(lab: Lab) -> Iterator[Row]:
    """The same twins with and without the fence. Each twin is three worlds: baseline, mutant and restored."""
    added = {}
    for count, rounds in ((1, 21), (200, 5)):
        files = _twins(count)
        root = lab.project(f"fence-{count}", files | {"open.yaml": "fence: false\n" + files["twinhook.yaml"]})
        runs = [
            partial(lab.run, root, lab.twinhook, "run", "--registry", name) for name in ("twinhook.yaml", "open.yaml")
        ]
        runs[0]()
        fenced, unfenced = medians(rounds, *runs)
        added[count] = fenced - unfenced
    each = (added[200] - added[1]) / (199 * 3)
    yield Row("What the fence adds to a call", added[1], "")
    yield Row("What the fence adds to a world", each, f"{each * 1000:.1f} ms")
    root = lab.project("fence-writes", {"write.py": WRITES})
    seconds = []
    for is_fenced in ("true", "false"):
        control = f"{{run: [python, write.py], fence: {is_fenced}, twin: {{gone: {{remove: {{file: write.py}}}}}}}}"
        write(root, {f"{is_fenced}.yaml": f"version: 1\ncontrols: {{writes: {control}}}\n"})
        seconds += medians(5, partial(lab.run, root, lab.twinhook, "run", "--registry", f"{is_fenced}.yaml", exit=1))
    each = (seconds[0] - seconds[1]) / (2 * 10_000)
    yield Row("What the fence adds to each file that is written", each, f"{each * 1e6:.0f} µs")


def idle_hook(lab: Lab) -> Iterator[Row]:
    root = lab.project("idle", _twins(67))
    write(root, {"notes.txt": "Nothing reads this.\n"})
    lab.run(root, "git", "add", "-A")
    click, hook = medians(
        31,
        lambda: lab.run(root, lab.tools / "python", "-c", "import click"),
        lambda: lab.run(root, lab.twinhook, "hook", "pre-commit"),
    )
    yield Row("Idle hook, 67 controls", hook, f"{hook / click:.1f}x `import click`")


def many_twins(lab: Lab) -> Iterator[Row]:
    seconds, said = {}, []
    for count in (100, 1000):
        root = lab.project(f"many-{count}", _twins(count))
        argv = (sys.executable, "-c", PEAK_MEMORY, lab.twinhook, "run")
        seconds[count] = timed(lambda root=root, argv=argv: said.append(lab.run(root, *argv)))
    took, growth, megabytes = seconds[1000], seconds[1000] / seconds[100], int(said[-1]) / 1024
    yield Row("1,000 twins of a script", took, f"{growth:.1f}x the time of 100")
    yield Row("The same", took, f"{took:.0f} ms a twin")
    yield Row("The same", took, f"{megabytes:.0f} MB")


def busy_hook(lab: Lab) -> Iterator[Row]:
    filler = {f"src/{n // 2000}/{n // 20}/{n}.txt": f"{n}\n" for n in range(20_000)}
    root = lab.project("large", {**filler, **_twins(67)})
    hook = (lab.twinhook, "hook", "pre-commit")
    time.sleep(1)  # Or git would read every file again, as written in the same second as its index.
    write(root, {"notes.txt": "Nothing reads this.\n"})
    lab.run(root, "git", "add", "-A")
    (idle,) = medians(15, lambda: lab.run(root, *hook))
    write(root, {"conf/0.conf": "limit = 10\nburst = 2\n"})
    lab.run(root, "git", "add", "-A")
    if (said := lab.run(root, *hook)).count("verified") != 1:
        sys.exit(f"The hook did not verify its one twin:\n{said}")
    time.sleep(1)
    bursts = ("2" * digits for digits in itertools.count(2))  # A second "10" would make the edit stale.

    def stage_another() -> None:
        write(root, {"conf/0.conf": f"limit = 10\nburst = {next(bursts)}\n"})
        lab.run(root, "git", "add", "conf/0.conf")

    _, status, control, busy = medians(
        15,
        stage_another,
        lambda: lab.run(root, "git", "status"),
        lambda: lab.run(root, "./check.sh", "conf/0.conf"),
        lambda: lab.run(root, *hook),
    )
    parts = f"`git status` {status * 1000:.0f} ms, 3 runs {3 * control * 1000:.0f} ms, idle {idle * 1000:.0f} ms"
    yield Row("Hook, one twin, 20,000 files", busy, parts)
