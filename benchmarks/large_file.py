"""The time and memory that twinhook needs for one edit in a file of 50 MB."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Lab, Row

ROWS = 1_000_000
ROW = "row{:08d} = one ordinary line of a long listing\n"
PATCH = f"--- a/data.ini\n+++ b/data.ini\n@@ -7,2 +7,2 @@\n {ROW.format(ROWS - 1)}-limit = 5\n+limit = 9\n"
LITERAL = {"replace": {"file": "data.ini", "old": "limit = 5", "new": "limit = 9"}}
REGEX = {"replace": {"file": "data.ini", "matching": r"^limit = \d", "new": "limit = 9"}}
FAR_APART = {"edits": [LITERAL, {"replace": {"file": "data.ini", "old": "; a heading", "new": "; reworded"}}]}
CASES = {
    "`replace`": (LITERAL, "; a heading", "\n"),
    "`replace`, CRLF and an emoji": (LITERAL, "; a heading \N{ROCKET}", "\r\n"),
    "`replace` by regex": (REGEX, "; a heading", "\n"),
    "`replace` by regex, an emoji": (REGEX, "; a heading \N{ROCKET}", "\n"),
    "two edits, far apart": (FAR_APART, "; a heading", "\n"),
    "`delete-line`": ({"delete-line": {"file": "data.ini", "containing": "limit = 5"}}, "; a heading", "\n"),
    "`threshold` by pattern": ({"threshold": {"file": "data.ini", "pattern": r"= (\d)", "to": 9}}, "; a heading", "\n"),
    "`threshold` by key": ({"threshold": {"file": "data.ini", "key": "limit", "to": 9}}, "; a heading", "\n"),
    "`patch`, shifted": ({"patch": "edit.patch"}, "; a heading", "\n"),
}


def measure(lab: Lab) -> Iterator[Row]:
    root = lab.project("large-file", {"edit.patch": PATCH})
    for name, (mutation, heading, line_end) in CASES.items():
        with (root / "data.ini").open("w", encoding="utf-8", newline=line_end) as file:
            file.write(f"{heading}\n")
            file.writelines(map(ROW.format, range(ROWS)))
            file.write("limit = 5\n")
        control = {"run": "grep -q 'limit = 5' data.ini", "twin": {"edit": mutation | {"expect": {"exit": 1}}}}
        (root / "twinhook.yaml").write_text(json.dumps({"version": 1, "controls": {"limit": control}}))
        seconds, peak = _run(lab, root)
        times = peak / (root / "data.ini").stat().st_size
        yield Row(f"50 MB file: {name}", seconds, f"{peak / 1e6:.0f} MB, {times:.1f} times")


def _run(lab: Lab, root: Path) -> tuple[float, int]:
    """The seconds and the peak resident bytes of a whole `twinhook run`, the interpreter included."""
    began = time.perf_counter()
    run = subprocess.Popen([lab.twinhook, "run"], cwd=root, env=lab.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    if run.returncode:
        sys.exit(f"twinhook run exited {run.returncode} in {root}")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
