"""What `twinhook run` notes before it starts, so that its reports say what was judged and when."""

from collections.abc import Sequence
from datetime import UTC, datetime

from twinhook.cli import reporting
from twinhook.engine.selection import Shard
from twinhook.registry.model import Registry
from twinhook.verdict.twin import RunResult


class Recording:
    """Notes the state of the project as a run starts, and writes the run's reports at its end."""

    def __init__(self, reports: reporting.Reports, registry: Registry) -> None:
        self._reports = reports
        self._began = datetime.now(UTC).isoformat(timespec="seconds")
        self.judging(registry)

    def judging(self, registry: Registry) -> None:
        """Call again if the registry was rewritten."""
        self._registry = registry
        self._source = None
        if self._reports.out or self._reports.html:
            from twinhook.evidence import manifest

            self._source = manifest.source(registry)

    def write(
        self, result: RunResult, names: Sequence[str], tags: Sequence[str], since: str | None, shard: Shard | None
    ) -> None:
        made, source, share = None, self._source, shard or Shard(1, 1)
        if source and self._reports.out:
            from twinhook.evidence import format, manifest

            asked = (tuple(sorted(names)), tuple(sorted(tags)), since)
            selection = format.Selection(*asked, share.index, share.count, share.split)
            made = manifest.of_run(result, self._registry, source, selection, self._times(result))
        self._reports.write_run(result, self._registry, made, source)

    def _times(self, result: RunResult) -> dict[str, str]:
        """The ledger's own, so that a merge knows its records again, and so that a cached twin grows no younger."""
        last = {id: records[0] for id, records in reporting.history(self._registry, 1).items() if records}
        return {
            twin.control: record.at
            for twin in result.twins
            if (record := last.get(twin.control)) and (twin.cached or record.at >= self._began)
        }
