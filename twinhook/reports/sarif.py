"""SARIF 2.1.0: a result for everything that keeps a twin from being verified."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from twinhook import __version__
from twinhook.locate import NAME
from twinhook.registry.model import Control, Position
from twinhook.reports.annotations import Annotation, fingerprinted
from twinhook.reports.cases import Case, cases, declared_at, place_of
from twinhook.reports.markup import visible
from twinhook.verdict.twin import RunResult

_RULES = {
    "survived": ("A control stayed green with a known defect", "Add an assertion that sees the defect."),
    "unattributed": ("A control went red, but not for this defect", "Declare an `expect`, or assert on the defect."),
    "red": ("A control went red under a harmless edit", "Make the control look at what matters."),
    "dead": ("A control is not green before any mutation", "Repair the control."),
    "stale": ("A declared edit no longer applies", "Update the edit, or try `twinhook repair`."),
    "inconclusive": ("A control gave no stable answer", "Fix the timeout or the flake."),
}


def render(result: RunResult, controls: Sequence[Control]) -> str:
    declared = {control.id: control for control in controls}
    rules = [
        {"id": id, "shortDescription": {"text": title}, "fullDescription": {"text": f"{title}."}, "help": {"text": act}}
        for id, (title, act) in _RULES.items()
    ]
    notifications = [{"level": "error", "message": _message(text)} for text in result.attention]
    run = {
        "tool": {"driver": {"name": "twinhook", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}],
        # GitHub ignores `suppressions`, so an accepted gap would stay an open alert there.
        "results": [
            _result(declared[twin.control], case)
            for twin in result.twins
            for case in cases(twin)
            if case.advice and not case.is_accepted_gap
        ],
    }
    return _log(run)


def of_notes(notes: Sequence[Annotation], titles: Mapping[str, str]) -> str:
    """`titles` has one for each rule."""
    rules = [{"id": id, "shortDescription": {"text": title}} for id, title in titles.items()]
    results = [
        {
            "ruleId": note.rule,
            "level": note.level,
            "message": _message(note.text),
            "locations": [_location(Position(note.file or NAME, note.line))],
            "partialFingerprints": {"twinhook/v1": fingerprint},
        }
        for fingerprint, note in fingerprinted(notes)
    ]
    return _log({"tool": {"driver": {"name": "twinhook", "version": __version__, "rules": rules}}, "results": results})


def _log(run: dict[str, Any]) -> str:
    schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(control: Control, case: Case) -> dict[str, Any]:
    rule = case.verdict if case.verdict in _RULES else "inconclusive"
    entry, place = declared_at(case, control), place_of(case, control)
    name = f"{control.id}:{case.label}"
    return {
        "ruleId": rule,
        "level": "warning" if rule == "inconclusive" else "error",
        "message": _message(f"{name} {case.verdict}: {case.advice}"),
        "locations": [_location(place)],
        "relatedLocations": [{"id": 1, **_location(entry), "message": {"text": "Declared here."}}],
        "partialFingerprints": {"twinhook/v1": hashlib.sha256(visible(name).encode()).hexdigest()},
    }


def _location(place: Position) -> dict[str, Any]:
    file = {"uri": quote(place.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": file, "region": {"startLine": place.line}}}


def _message(text: str) -> dict[str, str]:
    """Even plain SARIF text has links, `[a](b)`, and placeholders, `{0}`."""
    unlinked = visible(text).replace("](", "] (")
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", unlinked)}
