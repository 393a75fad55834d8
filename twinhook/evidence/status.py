"""What the ledger says of each twin today."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from twinhook.evidence.ledger import Ledger, Record
from twinhook.registry.model import Registry
from twinhook.workspace.state import State


@dataclass(frozen=True)
class TwinStatus:
    """A twin's last verdict, and whether it was verified recently enough."""

    control: str
    last: Record | None
    """None if it has never run."""
    verified_at: str | None

    def overdue(self, max_age: timedelta) -> bool:
        """A twin whose gaps are all accepted cannot be verified. It only has to have run."""
        at = self.last.at if self.last and self.last.verdict == "accepted" else self.verified_at
        return at is None or datetime.now(UTC) - datetime.fromisoformat(at) > max_age


def status(registry: Registry) -> list[TwinStatus]:
    with Ledger(State.of(registry.root).ledger) as ledger:
        return [TwinStatus(c.id, ledger.last(c), ledger.last_verified(c)) for c in registry.twinned]
