"""Bring an edit up to date with lines in which a name or a value has changed since, and nothing else. Pure."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from twinhook.mutations.relocate import LineEdit, applied, blocks
from twinhook.mutations.text import Text, split_lines

_WORD = re.compile(r"""("[^"\n]*"|'[^'\n]*'|\d\w*(?:\.\d\w*)*|\w+)""")
"""A string, a number or a name. Splitting at it gives punctuation and words in turn."""
_NAME = re.compile(r"\b[^\W\d]\w*")
_MOST_PAIRS = 40_000
"""Of lines that are compared one by one. A larger stretch was rewritten, not retuned."""


def retuned(before: str, after: str, today: str) -> tuple[str, str]:
    """Give `before` and `after` with today's names and values. What the edit itself sets stays as it sets it."""
    then, now = split_lines(Text(before).plain), split_lines(Text(today).plain)
    updated = list(then)
    for at, line in _successors(then, now):
        updated[at] = _with_words(then[at], _words(line))
    renamed = _renamed(then, updated)
    edits = []
    for edit in blocks(then, split_lines(Text(after).plain)):
        old, current = "".join(then[edit.start : edit.stop]), "".join(updated[edit.start : edit.stop])
        new = _merged(old, "".join(edit.new), current, renamed)
        edits.append(LineEdit(edit.start, edit.stop, tuple(split_lines(new))))
    return "".join(updated), applied(updated, edits)


def _successors(then: list[str], now: list[str]) -> Iterator[tuple[int, str]]:
    """Pair each line that is gone with the new line in its place that has the same punctuation."""
    old, new = [line.strip() for line in then], [line.strip() for line in now]
    known = set(old)
    for edit in blocks(old, new):
        gone = range(edit.start, edit.stop)
        if len(gone) == len(edit.new) and all(map(_shared, old[edit.start : edit.stop], edit.new)):
            yield from zip(gone, edit.new, strict=True)
        elif len(gone) * len(edit.new) <= _MOST_PAIRS:
            fresh = [line for line in edit.new if line not in known]
            yield from ((at, line) for at in gone if (line := _most_alike(old[at], fresh)))


def _most_alike(line: str, others: list[str]) -> str | None:
    ranked = sorted(((_shared(line, other), other) for other in others), reverse=True)
    if not ranked or (ranked[1:] and ranked[0][0] == ranked[1][0]):
        return None
    shared, best = ranked[0]
    return best if shared and 2 * shared >= len(_words(line)) else None


def _renamed(then: list[str], updated: list[str]) -> dict[str, str]:
    """Find the names that have one and the same successor wherever they have changed."""
    successors: dict[str, set[str]] = {}
    for old_line, new_line in zip(then, updated, strict=True):
        for old, new in zip(_words(old_line), _words(new_line), strict=True):
            if old != new and _NAME.fullmatch(old) and _NAME.fullmatch(new):
                successors.setdefault(old, set()).add(new)
    # Where both names were and are in use, one was put in place of the other, and nothing was renamed.
    earlier, remaining = set(_NAME.findall("".join(then))), set(_NAME.findall("".join(updated)))
    only = {old: new.pop() for old, new in successors.items() if len(new) == 1}
    return {old: new for old, new in only.items() if old not in remaining or new not in earlier}


def _merged(old: str, new: str, current: str, renamed: Mapping[str, str]) -> str:
    """Give the edit's `new` text, with `current`'s version of each word that the edit keeps from `old`."""
    words = [renamed.get(word, word) for word in _words(new)]
    kept = SequenceMatcher(None, _words(old), _words(new), autojunk=False).get_matching_blocks()
    for in_old, in_new, size in kept:
        words[in_new : in_new + size] = _words(current)[in_old : in_old + size]
    return _with_words(new, words)


def _words(text: str) -> list[str]:
    return _WORD.findall(text)


def _with_words(text: str, words: list[str]) -> str:
    following = iter(words)
    return _WORD.sub(lambda _: next(following), text)


def _shape(line: str) -> list[str]:
    return ["".join(between.split()) for between in _WORD.split(line)[::2]]


def _shared(line: str, other: str) -> int:
    """Count the words that two lines of the same punctuation have in the same place."""
    if _shape(line) != _shape(other):
        return 0
    return sum(word == other_word for word, other_word in zip(_words(line), _words(other), strict=True))
