"""The manifest as types. Its JSON Schema is derived from them, docstrings included."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from twinhook.evidence.stored import StoredAudit, StoredFixFacts, StoredTwinFacts

NAME: Literal["twinhook-manifest"] = "twinhook-manifest"
VERSION: Literal[3] = 3
StoredVerdict = Literal["verified", "accepted", "rejected", "inconclusive", "stale", "dead"]

Digest = Annotated[str, Meta(pattern="^sha256:[0-9a-f]{64}$")]
Moment = Annotated[datetime, Meta(tz=True)]
Ordinal = Annotated[int, Meta(ge=1, le=999_999)]


class Selection(Struct, frozen=True):
    """Which twins the call asked for. With no names, tags or revision, all of them.

    With `split`, the shards divide the mutations among them, and not the twins.
    """

    names: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: str | None = None
    shard: Ordinal = 1
    shards: Ordinal = 1
    split: bool = False


class Source(Struct, frozen=True):
    """What was judged. `modified` says that tracked files differed from the commit."""

    registry: Digest
    commit: str | None
    modified: bool


class ControlPolicy(Struct, frozen=True):
    """How the control was run. The command is for readers: nothing runs it from here."""

    command: str | tuple[str, ...]
    attempts: int
    timeout: float | None
    green_when: str | None


class Judged(Struct, frozen=True):
    """The verdict on one mutation, neutral or candidate test, and its witnesses."""

    id: str
    verdict: Literal[
        "caught", "survived", "unattributed", "inconclusive", "stale", "not-run", "green", "red", "timeout"
    ]
    reason: str | None = None
    by: tuple[str, ...] = ()


class Twin(Struct, frozen=True):
    """One twin's verdicts, and the facts that they are derived from. A cached one keeps its first time."""

    verdict: StoredVerdict
    at: Moment
    cached: bool
    policy: ControlPolicy
    mutations: tuple[Judged, ...]
    neutrals: tuple[Judged, ...]
    facts: StoredTwinFacts


class _Manifest(Struct, frozen=True, kw_only=True, tag_field="kind"):
    """The fields that every kind of manifest has."""

    format: Literal["twinhook-manifest"]
    schema: Literal[1, 2, 3]
    twinhook: str
    created: Moment
    verdict: StoredVerdict
    limits: tuple[str, ...]
    decision_digest: Digest
    artifact_digest: Digest


class RunManifest(_Manifest, frozen=True, kw_only=True, tag="run"):
    """Written by `twinhook run` and `twinhook merge`."""

    source: Source
    selection: Selection
    attention: tuple[str, ...]
    twins: tuple[Twin, ...]


class FixManifest(_Manifest, frozen=True, kw_only=True, tag="fix"):
    """Written by `twinhook check`."""

    tests: tuple[Judged, ...]
    facts: StoredFixFacts


class AuditManifest(_Manifest, frozen=True, kw_only=True, tag="audit"):
    """Written by `twinhook audit` and `twinhook merge`. The names of its selection are paths."""

    source: Source
    selection: Selection
    audit: StoredAudit


Manifest = RunManifest | FixManifest | AuditManifest


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "twinhook manifest", **msgspec.json.schema(Manifest)}
