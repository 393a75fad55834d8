"""Put a patch's hunks into one file: wherever they have moved to, but never by guessing."""

from collections.abc import Sequence

from twinhook.mutations.changes import Stale
from twinhook.mutations.patchfile import Hunk
from twinhook.mutations.text import BOM, line_end, split_lines


def apply_hunks(hunks: Sequence[Hunk], saved: str, label: str) -> str:
    knows_bom = any(sign != "+" and text.startswith(BOM) for hunk in hunks for sign, text in hunk.lines)
    bom = BOM if saved.startswith(BOM) and not knows_bom else ""
    file = split_lines(saved.removeprefix(bom))
    result: list[str] = []
    done = drift = 0
    for number, hunk in enumerate(hunks, 1):
        at = _locate(hunk, file, done, drift, f"{label}: hunk {number}")
        result += file[done:at] + _rewritten(hunk, file, at)
        done, drift = at + len(hunk.side("-")), at - hunk.start
    result += file[done:]
    # A line that was the last, in the file or in a hunk, may have no line end.
    end = _usual_end(file, len(file))
    result[:-1] = [line if line.endswith("\n") else line + end for line in result[:-1]]
    patched = bom + "".join(result)
    return patched.removeprefix(BOM) if knows_bom and BOM not in saved else patched


def _bare(lines: Sequence[str]) -> list[str]:
    return [line.removeprefix(BOM).removesuffix("\n").removesuffix("\r") for line in lines]


def _locate(hunk: Hunk, file: list[str], first: int, drift: int, label: str) -> int:
    """A hunk goes to its own line, moved as far as the hunk before it was; else to the only place where it fits."""
    old, new = _bare(hunk.side("-")), _bare(hunk.side("+"))

    def fits(lines: list[str], at: int) -> bool:
        return 0 <= at <= len(file) and _bare(file[at : at + len(lines)]) == lines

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


def _places(lines: list[str], file: list[str], first: int) -> list[int]:
    """The first two places where `lines` stand. A string search keeps this linear on repetitive files."""
    if not lines or first >= len(file):
        return []
    whole, sought = ("\n".join(["", *each, ""]) for each in (_bare(file[first:]), lines))
    one = whole.find(sought)
    return [first + whole.count("\n", 0, at) for at in (one, whole.find(sought, one + 1)) if at >= 0]


def _rewritten(hunk: Hunk, file: list[str], at: int) -> list[str]:
    old, new = hunk.side("-"), hunk.side("+")
    found = file[at : at + len(old)]
    if found == old and (any(map(line_end, old)) or not _usual_end(file, 0, default="")):
        return new  # The patch knows this file's line ends, so it means its own.
    result = []
    for sign, text in hunk.lines:
        if sign == "+":
            end = line_end(text)
            result.append(text.removesuffix(end) + (end and _usual_end(file, max(at - 1, 0))))
        else:
            result += file[at : at + 1] if sign == " " else []
            at += 1
    if result and found and not line_end(found[-1]) and line_end(old[-1]):
        result[-1] = result[-1].removesuffix(line_end(result[-1]))
    return result


def _usual_end(file: list[str], near: int, default: str = "\n") -> str:
    """The end of the line at `near`; the last line may have none, and then the first line's serves."""
    return next(filter(None, map(line_end, file[near : near + 1] + file[:1])), default)
