"""Make an edit again in text that has since been moved, re-indented or reformatted. Pure."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise, product

from twinhook.mutations.diff import differing_lines
from twinhook.mutations.text import Span, Text, shared_ends, split_lines

_TOKEN = re.compile(r"\w+|(?!,\s*[)\]}])\S")
"""A comma before a closing bracket is a formatter's, and no token."""
_CONTEXTS = sorted(product((0, 1, 2, 3, 5, 8), repeat=2), key=sum)
"""How many lines before and after a place may help to tell it from its likes, fewest first."""
_SIMILAR = 0.6
_DISTINCTIVE = 5
"""Tokens. Fewer, such as `return None`, say nothing about where code has gone."""

Splice = tuple[Span, str]


@dataclass(frozen=True)
class LineEdit:
    """The lines from `start` up to `stop` become `new`."""

    start: int
    stop: int
    new: tuple[str, ...]


class _Tokens:
    """A text as a row of words, in which another can be found whatever its layout."""

    def __init__(self, text: str, next_line: str = "") -> None:
        """The `next_line` says whether a comma at the end of the text stands before a closing bracket."""
        self.text = text
        self.spans = [found.span() for found in _TOKEN.finditer(text + next_line) if found.start() < len(text)]
        self.words = [text[start:end].replace("'", '"') for start, end in self.spans]
        self._joined = "\n".join(["", *self.words, ""])

    def only_place(self, words: list[str]) -> int | None:
        sought = "\n".join(["", *words, ""])
        at = self._joined.find(sought)
        return self._joined.count("\n", 0, at) if at >= 0 and self._joined.find(sought, at + 1) < 0 else None

    def span(self, start: int, stop: int) -> Span:
        return self.spans[start][0], self.spans[stop - 1][1]


def blocks(before: list[str], after: list[str]) -> list[LineEdit]:
    return [
        LineEdit(start, stop, tuple(after[first:last])) for start, stop, first, last in differing_lines(before, after)
    ]


def applied(lines: list[str], chosen: list[LineEdit]) -> str:
    result = list(lines)
    for block in reversed(chosen):
        result[block.start : block.stop] = block.new
    return "".join(result)


def relocate(before: str, after: str, today: str, *, loosely: bool = False, elsewhere: bool = False) -> str | None:
    """`today` with the edit that made `after` of `before`, or None unless every part of it has one clear place.

    `loosely` accepts a line that was reworded around the edit. `elsewhere` says that `today` is another file.
    """
    then, lines, edit = _edit(before, after)
    removed = "".join(line for block in edit for line in lines[block.start : block.stop])
    if not loosely and not all(word in today for word in set(re.findall(r"\w+", removed))):
        return None
    now = Text(today)
    tokens, splices = _Tokens(now.plain), []
    for block in edit:
        if not "".join([*lines[block.start : block.stop], *block.new]).strip():
            continue
        found = next(_places(block, lines, then, tokens, _DISTINCTIVE if elsewhere else 1), None)
        if found is None and (not loosely or (found := _reworded(block, lines, now.plain)) is None):
            return None
        splices.append(found)
    splices.sort()
    if any(one[0][1] > following[0][0] for one, following in pairwise(splices)):
        return None
    return result if (result := now.splice(splices)) != today else None


@functools.lru_cache(1)
def _edit(before: str, after: str) -> tuple[_Tokens, list[str], list[LineEdit]]:
    """Kept, because one edit is looked for in many files."""
    then = _Tokens(Text(before).plain)
    lines = split_lines(then.text)
    return then, lines, blocks(lines, split_lines(Text(after).plain))


def _places(block: LineEdit, lines: list[str], then: _Tokens, now: _Tokens, fewest: int) -> Iterator[Splice]:
    """A place must have been the only one of its kind then too, or a lookalike could pass for code that is gone."""

    def tokens(own: Sequence[str], stop: int) -> _Tokens:
        return _Tokens("".join(own), "".join(lines[stop : stop + 1]))

    for anchored in _anchored(block, lines):
        start, stop = anchored.start, anchored.stop
        old = tokens(lines[start:stop], stop)
        for above, below in _CONTEXTS:
            lead = tokens(lines[max(start - above, 0) : start], start).words
            sought = tokens(lines[max(start - above, 0) : stop + below], stop + below).words
            if not old.words or len(sought) < fewest or sought[len(lead) : len(lead) + len(old.words)] != old.words:
                continue
            if then.only_place(sought) is not None and (at := now.only_place(sought)) is not None:
                if anchored is block:
                    yield _rewritten(old, tokens(block.new, stop), now, at + len(lead))
                else:
                    yield _inserted(old, block.new, now, at + len(lead), below=anchored.start < block.start)


def _anchored(block: LineEdit, lines: list[str]) -> Iterator[LineEdit]:
    """Lines that are only added have no place of their own, so they take that of a neighbour."""
    if "".join(lines[block.start : block.stop]).strip():
        yield block
        return
    if (up := next((at for at in reversed(range(block.start)) if lines[at].strip()), None)) is not None:
        yield LineEdit(up, block.stop, block.new)
    if (down := next((at for at in range(block.stop, len(lines)) if lines[at].strip()), None)) is not None:
        yield LineEdit(block.start, down + 1, block.new)


def _rewritten(old: _Tokens, new: _Tokens, now: _Tokens, at: int) -> Splice:
    """The tokens of `old` stand in `now` from `at` on."""
    if old.text.count("\n") == new.text.count("\n") and _indents(old.text) == _indents(new.text):
        head, old_stop, new_stop = _difference(old.words, new.words)
        if old_stop > head and new_stop > head and "\n" not in (text := new.text[slice(*new.span(head, new_stop))]):
            return now.span(at + head, at + old_stop), text
    start, end = now.span(at, at + len(old.words))
    line_start = now.text.rfind("\n", 0, start) + 1
    rest = re.compile(r",?[ \t]*(\n|\Z)").match(now.text, end)
    if not rest or now.text[line_start:start].strip():
        return (start, end), new.text.strip()
    was, indent = _indents(old.text)[0], now.text[line_start:start]
    return (line_start, rest.end()), "".join(_shifted(line, was, indent) for line in split_lines(new.text))


def _inserted(anchor: _Tokens, new: tuple[str, ...], now: _Tokens, at: int, below: bool) -> Splice:
    start, end = now.span(at, at + len(anchor.words))
    line_start = now.text.rfind("\n", 0, start) + 1
    was, indent = _indents(anchor.text)[0], _indents(now.text[line_start:end])[0]
    text = "".join(_shifted(line, was, indent) for line in new)
    if not below:
        return (line_start, line_start), text
    if (line_end := now.text.find("\n", end)) < 0:
        return (len(now.text), len(now.text)), f"\n{text}"
    return (line_end + 1, line_end + 1), text


def _difference(old: list[str], new: list[str]) -> tuple[int, int, int]:
    """Where the tokens start to differ, and where they stop in each. Neither part is empty, if that can be helped."""
    head, tail = shared_ends(old, new)
    if head + tail == min(len(old), len(new)):
        head, tail = (head - 1, tail) if head else (head, max(tail - 1, 0))
    return head, len(old) - tail, len(new) - tail


def _indents(text: str) -> list[str]:
    return re.findall(r"^[^\S\n]*(?=\S)", text, re.MULTILINE)


def _shifted(line: str, was: str, now: str) -> str:
    if not line.strip():
        return line
    if line.startswith(was):
        return now + line.removeprefix(was)
    return now[: max(len(now) - len(was) + len(_indents(line)[0]), 0)] + line.lstrip()


def _reworded(block: LineEdit, lines: list[str], today: str) -> Splice | None:
    """An edit within one line, in the one new line that is like it and still has the tokens that the edit changes."""
    if block.stop - block.start != 1 or len(block.new) != 1:
        return None
    old, new, known = _Tokens(lines[block.start]), _Tokens(block.new[0]), {line.strip() for line in lines}
    head, old_stop, new_stop = _difference(old.words, new.words)
    if old_stop <= head or new_stop <= head:
        return None
    found = []
    for line in re.finditer(r"[^\n]+", today):
        if line[0].strip() in known:
            continue
        now = _Tokens(line[0])
        matcher = SequenceMatcher(None, old.words, now.words, autojunk=False)
        if matcher.quick_ratio() < _SIMILAR or matcher.ratio() < _SIMILAR:
            continue
        for a, b, size in matcher.get_matching_blocks():
            if a <= head and old_stop <= a + size:
                start, end = now.span(b + head - a, b + old_stop - a)
                found.append(((line.start() + start, line.start() + end), new.text[slice(*new.span(head, new_stop))]))
    return found[0] if len(found) == 1 else None
