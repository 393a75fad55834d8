"""The two things that manifests of format 1 did in another way. Nothing here may change: stored files rest on it."""

import re

from twinhook.evidence.declaration import Declared
from twinhook.verdict.test_id import TestId

_BEFORE_A_PART = re.compile("(?=::| > | / | \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} |(?<! )/|\\.)")
_BEFORE_A_SUBTEST = {"node-test": " / ", "go-test": "/"}


def split_id(text: str, runners: str) -> TestId:
    """Give parts to an id that was stored as text alone. `runners` are the names of those that reported, with `+`."""
    start = max(text.find("::"), 0)
    marks = (mark for runner, mark in _BEFORE_A_SUBTEST.items() if runner in runners.split("+") and start)
    end = min((text.index(mark, start) for mark in marks if mark in text[start:]), default=len(text))
    names, case = (list(filter(None, _BEFORE_A_PART.split(piece))) for piece in (text[:end], text[end:]))
    return TestId(text, names=names, case=case)


def spelled(value: object) -> str:
    """Write a declaration as the text that the registry's digest was made from."""
    if isinstance(value, Declared):
        return f"{value.kind}({', '.join(f'{key}={spelled(item)}' for key, item in value.values.items())})"
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))}{',' if len(value) == 1 else ''})"
    return f"{value!r}"  # A literal of Python: text, a number, a flag or None.
