"""Coverage, as JSON and for a terminal."""

import math
from dataclasses import asdict
from typing import Any

from twinhook import tools
from twinhook.commands.coverage import STATUSES, Coverage, Covered
from twinhook.commands.identity import FILE
from twinhook.reports import text
from twinhook.reports.document import SCHEMA
from twinhook.reports.text import printable, styled

_COLOURS = {"twinned": "green", "exempt": None, "bare": "yellow", "unregistered": "yellow"}

_ACTIONS = {
    "bare": "Give a bare control a twin with `twinhook suggest NAME --write`, or say why it needs none with `exempt`.",
    "unregistered": "`twinhook suggest NAME --write` declares an unregistered control too. Or add it under `controls`.",
}
_MOST_FOLDERS = 10


def document(coverage: Coverage, shortfalls: tuple[str, ...] = ()) -> dict[str, Any]:
    totals = {
        "controls": len(coverage.controls),
        **{str(status): len(coverage.having(status)) for status in STATUSES},
        "mutations": sum(control.mutations for control in coverage.controls),
    }
    controls = [asdict(control) for control in coverage.controls]
    return {
        "schema": SCHEMA,
        "controls": controls,
        "totals": totals,
        "untouched_folders": [asdict(folder) for folder in coverage.untouched_folders],
        "shortfalls": list(shortfalls),
    }


def terminal(coverage: Coverage, shortfalls: tuple[str, ...] = ()) -> str:
    if not coverage.controls:
        return "\n".join(["No control is declared or discovered. Add one under `controls`.", *shortfalls])
    width = max(len(printable(control.id)) for control in coverage.controls)
    lines = [line for control in coverage.controls for line in _rows(control, width)]
    lines += _folders(coverage)
    actions = [action for status in STATUSES if coverage.having(status) and (action := _ACTIONS.get(status))]
    return "\n".join([*lines, "", _tally(coverage), *actions, *(styled(printable(one), "red") for one in shortfalls)])


def _folders(coverage: Coverage) -> list[str]:
    if not coverage.untouched_folders:
        return []
    shown, rest = coverage.untouched_folders[:_MOST_FOLDERS], coverage.untouched_folders[_MOST_FOLDERS:]
    names = [printable(f"{folder.path}/") for folder in shown]
    width = max(map(len, names))
    rows = [f"  {name:{width}}  {text.count(folder.files, 'file')}" for name, folder in zip(names, shown, strict=True)]
    more = [f"  and {len(rest)} more, which --json lists"] if rest else []
    return ["", "Source folders that no mutation touches:", *rows, *more]


def _rows(control: Covered, width: int) -> list[str]:
    colour = "red" if control.critical and not control.mutations else _COLOURS[control.status]
    details = f"critical; {_detail(control)}" if control.critical else _detail(control)
    row = f"{printable(control.id):{width}}  {styled(control.status.ljust(12), colour)}  {details}"
    return [row, *(f"  No mutation touches its input {printable(glob)}" for glob in control.untouched)]


def _detail(control: Covered) -> str:
    if control.mutations:
        last = f"last {text.verdict(control.last)}" if control.last else "never run"
        return f"{text.count(control.mutations, 'mutation')}, {last}"
    if control.kind:
        return f"{_what(control.kind)} that no control names"
    return printable(" ".join(control.reason.split())) if control.reason else "no twin, and no reason"


def _tally(coverage: Coverage) -> str:
    twinned = f"{len(coverage.having('twinned'))} of {text.count(len(coverage.controls), 'control')} twinned"
    others = [f"{len(coverage.having(status))} {status}" for status in STATUSES[1:] if coverage.having(status)]
    return ", ".join([f"{twinned} ({math.floor(coverage.percent)}%)", *others]) + "."


def _what(kind: str) -> str:
    return {FILE: "a script", tools.CI: "a check of CI"}.get(kind) or tools.task_runner_named(kind).task_noun
