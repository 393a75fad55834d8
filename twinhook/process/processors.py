"""Count the processors that this process may really use."""

import contextlib
import math
import os
from pathlib import Path


def usable_processors() -> int:
    """A container sees all of its machine's processors, but may be tied to a few, or to a share of their time."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([count, *_quotas(Path("/sys/fs/cgroup"))])


def _quotas(groups: Path) -> list[int]:
    """Read the limits of Linux's control groups, in version 2 and in version 1."""
    found = []
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):  # "max" is no limit.
            quota, period = map(int, " ".join((groups / name).read_text("utf-8") for name in names).split())
            found += [math.ceil(quota / period)] if quota > 0 else []
    return found
