"""The JSON that `status --json` prints."""

from collections.abc import Collection, Sequence
from typing import Any

from twinhook.evidence.status import TwinStatus
from twinhook.reports.document import SCHEMA


def document(twins: Sequence[TwinStatus], overdue: Collection[str] = ()) -> dict[str, Any]:
    return {"schema": SCHEMA, "twins": [_entry(twin, twin.control in overdue) for twin in twins]}


def _entry(twin: TwinStatus, overdue: bool) -> dict[str, Any]:
    last = {key: twin.last and getattr(twin.last, key) for key in ("verdict", "at", "since")}
    return {"control": twin.control, **last, "verified_at": twin.verified_at, "overdue": overdue}
