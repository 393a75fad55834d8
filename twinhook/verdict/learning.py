"""Propose the `expect` that would credit a red run."""

import re

from twinhook.verdict.attribution import news
from twinhook.verdict.facts import Observation

_CHANGING = re.compile(
    r"""
      \d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?  # a date
    | \b\d\d?:\d\d:\d\d(?:[.,]\d+)?                                                  # a time
    | \b\d+(?:\.\d+)?\s?(?:[mnµu]?s|sec(?:ond)?s?|min(?:ute)?s?)\b                   # a duration
    | (?<![\w.])/[^\s:'"]+/[^\s:'"]*                                                 # an absolute path
    | \btmp\.?\w{6,} | \b0x[0-9a-f]{4,} | \b[0-9a-f]{12,}\b | \b\d{5,}(?:\.\d+)?     # a made-up name or number
    | \bpid[ =:]*\d+ | (?<=\w):\d+(?::\d+)?(?=:) | \bline\ \d+                       # a process, a line that may move
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ALARM = re.compile(r"fail|error|must|missing|not |invalid|below|above|expected|wrong|bad", re.IGNORECASE)
_LONGEST = 100


def expectation(seen: Observation, baseline: Observation) -> dict[str, str | int]:
    """In the registry's keys. `seen.lines` must be those that the baseline did not print."""
    if failed := [p for p in news(seen, baseline) if p.kind != "script" and p.outcome == "failure"]:
        return {"test": failed[0].id}
    texts = stable_texts(seen.lines)
    return {"output": texts[0]} if texts else {"exit": seen.exit or 1}


def stable_texts(lines: tuple[str, ...]) -> list[str]:
    """Of each line, the longest part that should be the same next time. The most telling comes first."""
    parts = (max((part.strip(" \t:,[]()") for part in _CHANGING.split(line)), key=len)[:_LONGEST] for line in lines)
    worded = [part for part in parts if re.search(r"[^\W\d]{2}", part) and len(part) > 2]
    return sorted(worded, key=lambda part: not _ALARM.search(part))
