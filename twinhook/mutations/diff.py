"""Changes as a patch that `git apply` and the `patch` edit both accept."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from twinhook.mutations.changes import Blob, Change, Changes
from twinhook.mutations.text import decode, encode, shared, shared_ends, split_lines

CONTEXT = 3
MAX_COMPARED = 250_000
"""Old lines times new lines. Past this, a stretch with no landmark is shown as replaced whole."""

Block = tuple[int, int, int, int]
"""Old lines [0]:[1] become new lines [2]:[3]."""


def unified(changes: Changes) -> str:
    """Bytes that are not UTF-8 come as surrogate escapes; encode with `errors="surrogateescape"`."""
    return "".join(line for change in changes for line in _section(change))


def place(changes: Changes) -> tuple[str, int]:
    """The file and line of the first difference, in a file that exists where there is one."""
    change = next((change for change in changes if change.before), changes[0])
    if not change.before or not change.after or change.before.data == change.after.data:
        return change.path, 1
    before = _lines(change.before)
    return change.path, max(1, min(shared(before, _lines(change.after)) + 1, len(before)))


def _section(change: Change) -> Iterator[str]:
    before, after = change.before, change.after
    if before and after and before.is_link != after.is_link:
        yield from _section(Change(change.path, before, None))
        yield from _section(Change(change.path, None, after))
        return
    old, new = _quote(f"a/{change.path}"), _quote(f"b/{change.path}")
    yield f"diff --git {old} {new}\n"
    if before and after and _mode(before) != _mode(after):
        yield f"old mode {_mode(before)}\nnew mode {_mode(after)}\n"
    elif before and after and before.is_link:
        yield "index 0000000..0000000 120000\n"
    elif before and not after:
        yield f"deleted file mode {_mode(before)}\n"
    elif after and not before:
        yield f"new file mode {_mode(after)}\n"
    if hunks := list(_hunks(_lines(before), _lines(after))):
        tab = "\t" if " " in change.path else ""
        yield f"--- {old + tab if before else '/dev/null'}\n+++ {new + tab if after else '/dev/null'}\n"
        yield from hunks


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    groups: list[list[Block]] = []
    for block in _blocks(old, new):
        if groups and block[0] - groups[-1][-1][1] <= 2 * CONTEXT:
            groups[-1].append(block)
        else:
            groups.append([block])
    for group in groups:
        lead, trail = min(CONTEXT, group[0][0]), min(CONTEXT, len(old) - group[-1][1])
        at, end = group[0][0] - lead, group[-1][1] + trail
        yield f"@@ -{_range(at, end)} +{_range(group[0][2] - lead, group[-1][3] + trail)} @@\n"
        for start, stop, new_start, new_stop in group:
            yield _signed(" ", old[at:start]) + _signed("-", old[start:stop]) + _signed("+", new[new_start:new_stop])
            at = stop
        yield _signed(" ", old[at:end])


def _blocks(old: list[str], new: list[str]) -> Iterator[Block]:
    """difflib is quadratic, so it only gets what lies between the landmarks of a long file."""
    from difflib import SequenceMatcher

    start = new_start = 0
    same = sum(shared_ends(old, new))
    landmarks = _landmarks(old, new) if (len(old) - same) * (len(new) - same) > MAX_COMPARED else []
    for stop, new_stop in [*landmarks, (len(old), len(new))]:
        before, after = old[start:stop], new[new_start:new_stop]
        head, tail = shared_ends(before, after)
        before, after = before[head : len(before) - tail], after[head : len(after) - tail]
        start, new_start = start + head, new_start + head
        if len(before) * len(after) > MAX_COMPARED:
            yield start, start + len(before), new_start, new_start + len(after)
        elif before or after:
            codes = SequenceMatcher(None, before, after).get_opcodes()
            yield from (
                (start + a, start + b, new_start + c, new_start + d) for tag, a, b, c, d in codes if tag != "equal"
            )
        start, new_start = stop + 1, new_stop + 1


def _landmarks(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run of lines that stand once in each file, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []
    previous = {}
    for at in (places[line] for line in old if line in places):
        length = bisect_left(ends, at)
        previous[at] = ends[length - 1] if length else -1
        ends[length : length + 1] = [at]
    run, at = set(), ends[-1] if ends else -1
    while at >= 0:
        run.add(at)
        at = previous[at]
    return [(at, places[line]) for at, line in enumerate(old) if places.get(line) in run]


def _signed(sign: str, lines: list[str]) -> str:
    return "".join(sign + line + ("" if line.endswith("\n") else "\n\\ No newline at end of file\n") for line in lines)


def _range(start: int, stop: int) -> str:
    return str(stop) if stop - start == 1 else f"{start + (stop > start)},{stop - start}"


def _lines(blob: Blob | None) -> list[str]:
    return split_lines(decode(blob.data)) if blob else []


def _mode(blob: Blob) -> str:
    return "120000" if blob.is_link else "100755" if blob.mode & 0o100 else "100644"


def _quote(name: str) -> str:
    escaped = re.sub('["\\\\\0-\x1f\x7f\udc80-\udcff]', lambda found: f"\\{encode(found[0])[0]:03o}", name)
    return name if escaped == name else f'"{escaped}"'
