"""What the ledger says of each twin today."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from twinhook.evidence.ledger import Ledger, Record
from twinhook.registry.model import Registry
from twinhook.workspace.state import State


@dataclass(frozen=True)
class TwinStatus:
    control: str
    last: Record | None
    """None if it has never run."""
    verified_at: str | None

    def overdue(self, max_age: timedelta) -> bool:
        return self.verified_at is None or datetime.now(UTC) - datetime.fromisoformat(self.verified_at) > max_age


def status(registry: Registry) -> list[TwinStatus]:
    with Ledger(State.of(registry.root).ledger) as ledger:
        return [TwinStatus(c.id, ledger.last(c), ledger.last_verified(c)) for c in registry.twinned]
