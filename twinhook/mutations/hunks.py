"""Put a patch's hunks into one file: wherever they have moved to, but never by guessing."""

import io
from array import array
from collections.abc import Sequence
from itertools import accumulate

from twinhook.mutations.changes import Stale
from twinhook.mutations.content import BOM_BYTES, Span, spliced
from twinhook.mutations.patchfile import Hunk
from twinhook.mutations.text import BOM, decode, encode, line_end, split_lines


class _FileLines:
    """A file's lines, from the byte `start` on. Only those that are asked for are decoded."""

    def __init__(self, data: bytes, start: int) -> None:
        self.data = data
        stream = io.BytesIO(data)
        stream.seek(start)
        self.starts = array("I", accumulate(map(len, stream), initial=start))
        self.count = len(self.starts) - 1

    def span(self, first: int, count: int) -> Span:
        return self.starts[min(first, self.count)], self.starts[min(first + count, self.count)]

    def get(self, first: int, count: int) -> list[str]:
        start, end = self.span(first, count)
        return split_lines(decode(self.data[start:end]))


def apply_hunks(hunks: Sequence[Hunk], saved: bytes, label: str) -> bytes:
    knows_bom = any(sign != "+" and text.startswith(BOM) for hunk in hunks for sign, text in hunk.lines)
    file = _FileLines(saved, len(BOM_BYTES) if saved.startswith(BOM_BYTES) and not knows_bom else 0)
    replacements: list[tuple[Span, list[str]]] = []
    done = drift = 0
    for number, hunk in enumerate(hunks, 1):
        at = _locate(hunk, file, done, drift, f"{label}: hunk {number}")
        count = len(hunk.side("-"))
        if at > done:  # The line above is taken along, because it may need a line end.
            replacements.append((file.span(at - 1, 1), file.get(at - 1, 1)))
        replacements.append((file.span(at, count), _rewritten(hunk, file, at)))
        done, drift = at + count, at - hunk.start
    replacements.append((file.span(done, 1), file.get(done, 1)))
    _end_inner_lines([lines for _, lines in replacements], _usual_end(file, file.count))
    data = spliced(saved, ((span, encode("".join(lines))) for span, lines in replacements))
    return data.removeprefix(BOM_BYTES) if knows_bom and BOM_BYTES not in saved else data


def _end_inner_lines(groups: Sequence[list[str]], end: str) -> None:
    """Give a line end to each line that has none, except for the very last."""
    places = [(lines, number) for lines in groups for number in range(len(lines))]
    for lines, number in places[:-1]:
        if not line_end(lines[number]):
            lines[number] += end


def _bare(lines: Sequence[str]) -> list[str]:
    return [line.removeprefix(BOM).removesuffix("\n").removesuffix("\r") for line in lines]


def _locate(hunk: Hunk, file: _FileLines, first: int, drift: int, label: str) -> int:
    """A hunk goes to its own line, moved as far as the hunk before it was; else to the only place where it fits."""
    old, new = _bare(hunk.side("-")), _bare(hunk.side("+"))

    def fits(lines: list[str], at: int) -> bool:
        return 0 <= at <= file.count and _bare(file.get(at, len(lines))) == lines

    applied = Stale("no-change", f"{label} is already applied")
    at = hunk.start + drift
    if at < first or not fits(old, at):
        places = _places(old, file, first)
        # If the same lines stand elsewhere too, an applied hunk would fit a second time.
        if len(new) > 1 and fits(new, hunk.new_start + drift) and old != new:
            raise applied
        if not places and any(sign == "+" for sign, _ in hunk.lines) and _places(new, file, first):
            raise applied
        if not places:
            raise Stale("no-match", f"{label} does not fit: the lines that were at {hunk.start + 1} have changed")
        if len(places) > 1:
            raise Stale("ambiguous", f"{label} fits at both line {places[0] + 1} and line {places[1] + 1}")
        at = places[0]
    # Lines added at an end of the hunk leave its context whole, so it still fits once it is applied.
    if len(new) > len(old) and (
        (hunk.lines[-1][0] == "+" and fits(new, at))
        or (old and hunk.lines[0][0] == "+" and fits(new, at + len(old) - len(new)))
    ):
        raise applied
    return at


def _places(lines: list[str], file: _FileLines, first: int) -> list[int]:
    """The first two places where `lines` stand. A string search keeps this linear on repetitive files."""
    if not lines or first >= file.count:
        return []
    rest = memoryview(file.data)[file.starts[first] :]
    whole = b"".join([b"\n", rest, b"" if file.data.endswith(b"\n") else b"\n"])
    whole = whole.replace(b"\r\n", b"\n")
    whole = whole.replace(b"\n" + BOM_BYTES, b"\n")
    sought = encode("\n".join(["", *lines, ""]))
    one = whole.find(sought)
    return [first + whole.count(b"\n", 0, at) for at in (one, whole.find(sought, one + 1)) if at >= 0]


def _rewritten(hunk: Hunk, file: _FileLines, at: int) -> list[str]:
    old, new = hunk.side("-"), hunk.side("+")
    found = file.get(at, len(old))
    if found == old and (any(map(line_end, old)) or not _usual_end(file, 0, default="")):
        return new  # The patch knows this file's line ends, so it means its own.
    result = []
    for sign, text in hunk.lines:
        if sign == "+":
            end = line_end(text)
            result.append(text.removesuffix(end) + (end and _usual_end(file, max(at - 1, 0))))
        else:
            result += file.get(at, 1) if sign == " " else []
            at += 1
    if result and found and not line_end(found[-1]) and line_end(old[-1]):
        result[-1] = result[-1].removesuffix(line_end(result[-1]))
    return result


def _usual_end(file: _FileLines, near: int, default: str = "\n") -> str:
    """The end of the line at `near`; the last line may have none, and then the first line's serves."""
    return next(filter(None, map(line_end, file.get(near, 1) + file.get(0, 1))), default)
