"""The memory that twinhook needs for one edit in a file of 50 MB."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Lab, Row

ROWS = 1_000_000
ROW = "{:08d},an ordinary row of a long table of data\n"
PATCH = f"--- a/data.csv\n+++ b/data.csv\n@@ -7,2 +7,2 @@\n {ROW.format(ROWS - 1)}-limit = 5\n+limit = 9\n"
LITERAL = {"replace": {"file": "data.csv", "old": "limit = 5", "new": "limit = 9"}}
REGEX = {"replace": {"file": "data.csv", "matching": r"^limit = \d", "new": "limit = 9"}}
FAR_APART = {"edits": [LITERAL, {"replace": {"file": "data.csv", "old": "id,text", "new": "id"}}]}
CASES = {
    "`replace`": (LITERAL, "id,text", "\n"),
    "`replace`, CRLF and an emoji": (LITERAL, "id,text \N{ROCKET}", "\r\n"),
    "`replace` by regex": (REGEX, "id,text", "\n"),
    "`replace` by regex, an emoji": (REGEX, "id,text \N{ROCKET}", "\n"),
    "two edits, far apart": (FAR_APART, "id,text", "\n"),
    "`delete-line`": ({"delete-line": {"file": "data.csv", "containing": "limit = 5"}}, "id,text", "\n"),
    "`threshold` by pattern": ({"threshold": {"file": "data.csv", "pattern": r"= (\d)", "to": 9}}, "id,text", "\n"),
    "`patch`, shifted": ({"patch": "edit.patch"}, "id,text", "\n"),
}


def measure(lab: Lab) -> Iterator[Row]:
    root = lab.project("large-file", {"edit.patch": PATCH})
    for name, (mutation, heading, line_end) in CASES.items():
        with (root / "data.csv").open("w", encoding="utf-8", newline=line_end) as file:
            file.write(f"{heading}\n")
            file.writelines(map(ROW.format, range(ROWS)))
            file.write("limit = 5\n")
        control = {"run": "grep -q 'limit = 5' data.csv", "twin": {"edit": mutation | {"expect": {"exit": 1}}}}
        (root / "twinhook.yaml").write_text(json.dumps({"version": 1, "controls": {"limit": control}}))
        seconds, peak = _run(lab, root)
        times = peak / (root / "data.csv").stat().st_size
        yield Row(f"50 MB file: {name}", seconds, f"{peak / 1e6:.0f} MB, {times:.1f} times", "under 5 times", times < 5)


def _run(lab: Lab, root: Path) -> tuple[float, int]:
    """The seconds and the peak resident bytes of a whole `twinhook run`, the interpreter included."""
    began = time.perf_counter()
    run = subprocess.Popen([lab.twinhook, "run"], cwd=root, env=lab.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    if run.returncode:
        sys.exit(f"twinhook run exited {run.returncode} in {root}")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
