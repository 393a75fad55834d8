"""A review as notes on lines: GitHub's annotations, and GitLab's Code Quality report."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from twinhook.change.result import ReviewResult
from twinhook.locate import NAME
from twinhook.reports.findings import waiver_line, worded
from twinhook.reports.markup import visible
from twinhook.reports.review import title_of

_LONGEST = 4000
_SEVERITIES = {"error": "major", "warning": "minor"}


@dataclass(frozen=True)
class Annotation:
    """One note of a review, at a line of a file if it has one."""

    level: Literal["error", "warning"]
    rule: str
    title: str
    text: str
    file: str | None = None
    line: int = 1


def annotations(result: ReviewResult) -> Iterator[Annotation]:
    """List the waivers first: GitHub shows only ten annotations of a level."""
    for waiver in result.waivers:
        title = f"New waiver: {waiver.what}"
        yield Annotation("warning", "waiver", title, waiver_line(waiver), waiver.file, waiver.line)
    for finding in (*result.errors, *result.warnings):
        level: Literal["error", "warning"] = "error" if finding.blocks else "warning"
        said = worded(finding)
        for remark in said.remarks:
            text = f"{remark.text}\n{said.way_round}".strip()
            title = f"{title_of(finding)}: {remark.about}"
            yield Annotation(level, finding.rule, title, text, remark.file, remark.line)
        if not said.remarks:
            yield Annotation(level, finding.rule, title_of(finding), said.whole_text)


def for_github(result: ReviewResult) -> Iterator[str]:
    """Give one workflow command a line."""
    for note in annotations(result):
        place = {"file": note.file, "line": str(note.line)} if note.file else {}
        properties = ",".join(f"{key}={_property(value)}" for key, value in (place | {"title": note.title}).items())
        yield f"::{note.level} {properties}::{_escaped(visible(note.text)[:_LONGEST])}"


def fingerprinted(notes: Iterable[Annotation]) -> Iterator[tuple[str, Annotation]]:
    """A service tells new notes from old by their fingerprints, so those hold no line and no message."""
    seen: Counter[str] = Counter()
    for note in notes:
        name = visible(f"{note.rule} {note.file} {note.title}")
        seen[name] += 1
        yield hashlib.sha256(f"{name} {seen[name]}".encode()).hexdigest(), note


def for_gitlab(result: ReviewResult) -> str:
    entries = [
        {
            "description": visible(note.text)[:_LONGEST],
            "check_name": f"twinhook/{note.rule}",
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[note.level],
            "location": {"path": visible(note.file or NAME), "lines": {"begin": note.line}},
        }
        for fingerprint, note in fingerprinted(annotations(result))
    ]
    return json.dumps(entries, indent=2) + "\n"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _escaped(visible(text)).replace(":", "%3A").replace(",", "%2C")
