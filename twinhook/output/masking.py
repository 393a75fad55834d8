"""Take secrets out of what a control printed, before it is written anywhere."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

from twinhook.verdict.facts import MASKS
from twinhook.verdict.test_id import TestId

SECRET, IGNORED_LINE = MASKS

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|SALT|COOKIE|WEBHOOK|DSN)(_|$)|._PWD$",
    re.IGNORECASE,
)
_IN_URL = re.compile(r"://(?:([^/:@\s]*):)?([^/\s]+)@|[?&;](?:password|pwd|token|secret|api_?key)=([^&;\s]+)", re.I)
_SHORTEST = 6
"""Shorter values, such as `true` or `}`, stand in innocent output too."""
_SURELY_NO_WORD = 12
_ELLIPSES = ("...", "\N{HORIZONTAL ELLIPSIS}")


class Masker:
    """Knows the texts that must not be written. Threads share one, so each change replaces the table."""

    def __init__(self) -> None:
        self._masks: dict[str, str] = {}

    def add_variables(self, variables: Mapping[str, str | None]) -> None:
        """Hide the values that look like secrets by their names, and the credentials in URLs."""
        secrets = (secret for name, value in variables.items() if value for secret in _secrets(name, value))
        self._add((form for secret in secrets for form in _spellings(secret)), SECRET)

    def add_lines(self, lines: Iterable[str]) -> None:
        """Hide the lines of a file that git ignores."""
        self._add(lines, IGNORED_LINE)

    def mask(self, text: str) -> str:
        for hidden, mask in self._masks.items():
            text = _masked(text, hidden, mask)
        return text

    def mask_secrets(self, text: str) -> str:
        """Mask only the secrets, in text that is meant to show lines of an ignored file."""
        for hidden in (hidden for hidden, mask in self._masks.items() if mask == SECRET):
            text = _masked(text, hidden, SECRET)
        return text

    def mask_id(self, test: TestId) -> TestId:
        """Mask a test's parameters. In its name, a short secret is more likely a word that happens to be the same."""
        parameters = "\0".join(test.case)
        for hidden, mask in self._masks.items():
            if hidden in test and (hidden in parameters or len(hidden) >= _SURELY_NO_WORD):
                names, case = ([part.replace(hidden, mask) for part in parts] for parts in (test.names, test.case))
                test = TestId(test.replace(hidden, mask), test.file, names, case)
        return test

    def _add(self, texts: Iterable[str], mask: str) -> None:
        masks = dict.fromkeys((text for text in texts if len(text) >= _SHORTEST), mask) | self._masks
        self._masks = dict(sorted(masks.items(), key=lambda pair: -len(pair[0])))


def _secrets(name: str, value: str) -> Iterator[str]:
    for found in _IN_URL.finditer(value):
        user, password = found[1], found[2] or found[3]
        if user is not None:
            yield f"{user}:{password}"
        if password != user:  # In `postgres:postgres` it is no secret by itself.
            yield from (password, unquote(password))
    if _SECRET_NAME.search(name) and not (os.path.isabs(value) and os.path.exists(value)):
        yield from (line.strip() for line in value.splitlines())


def _spellings(secret: str) -> set[str]:
    return {secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(secret, safe="", errors="surrogateescape")}


def _masked(text: str, hidden: str, mask: str) -> str:
    if hidden in text:
        is_word = len(hidden) < _SURELY_NO_WORD and hidden.isalpha()
        text = re.sub(rf"\b{hidden}\b", mask, text) if is_word else text.replace(hidden, mask)
    # Test runners shorten long values, and leave their start and their end beside an ellipsis.
    if hidden[:_SHORTEST] in text:
        text = _without_starts(text, hidden, mask)
    if hidden[-_SHORTEST:] in text:
        text = _without_starts(text[::-1], hidden[::-1], mask[::-1])[::-1]
    return text


def _without_starts(text: str, hidden: str, mask: str) -> str:
    """Mask each start of the hidden text that an ellipsis cuts off."""

    def masked(found: re.Match[str]) -> str:
        length = max(size for size in range(len(found[0]) + 1) if hidden.startswith(found[0][:size]))
        is_cut_off = text.startswith(_ELLIPSES, found.start() + length)
        return mask + found[0][length:] if is_cut_off else found[0]

    start = re.escape(hidden[:_SHORTEST])
    return re.sub(f"{start}(?:(?!{start}).){{0,{len(hidden)}}}", masked, text)
