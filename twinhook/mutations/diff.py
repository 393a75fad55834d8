"""Write changes as a patch that `git apply` and the `patch` edit both accept."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator

from twinhook.mutations.changes import Blob, Changes, FileChange
from twinhook.mutations.stretches import shared_bytes
from twinhook.mutations.text import BOM, MAX_TEXT_BYTES, decode, encode, shared_ends, split_lines

CONTEXT = 3
MAX_COMPARED = 250_000
"""Old lines times new lines. Past this, a stretch with no unique line is shown as replaced whole."""

Block = tuple[int, int, int, int]
"""Old lines [0]:[1] become new lines [2]:[3]."""


def unified(changes: Changes, ignored: Collection[str] = ()) -> str:
    """The whole patch. Of the `ignored` files it shows only the lines that an edit changed.

    Bytes that are not UTF-8 come as surrogate escapes; encode with `errors="surrogateescape"`.
    """
    return "".join(_pieces(changes, ignored, None))


def for_reports(changes: Changes, most: int, ignored: Collection[str] = ()) -> str:
    """The patch's first `most` characters."""
    shown = ""
    for piece in _pieces(changes, ignored, MAX_TEXT_BYTES):
        shown += piece[:most]
        if len(shown) >= most:
            return shown[:most]
    return shown


def _pieces(changes: Changes, ignored: Collection[str], largest: int | None) -> Iterator[str]:
    # A file that is removed or moved has no mutated line, under its old name or its new one.
    hidden = any(change.path in ignored and change.after is None for change in changes)
    for change in changes:
        is_ignored = change.path in ignored
        is_whole = (change.before is None and hidden) or (change.after is None and is_ignored)
        yield from _section(change, None if is_whole else 0 if is_ignored else CONTEXT, largest)


def place(changes: Changes) -> tuple[str, int]:
    """The file and line of the first difference, in a file that exists where there is one."""
    change = next((change for change in changes if change.before), changes[0])
    if not change.before or not change.after or change.before.data == change.after.data:
        return change.path, 1
    before = change.before.data
    at = min(shared_bytes(before, change.after.data), len(before) - 1)
    return change.path, before.count(b"\n", 0, max(at, 0)) + 1


def new_lines(old: bytes, new: bytes) -> set[int]:
    """Number the lines of a file that are new or altered, from 1. One that was only moved or indented is not."""
    before, after = ([line.strip() for line in split_lines(decode(data))] for data in (old, new))
    added = Counter(after) - Counter(before)
    changed = (number for _, _, start, stop in differing_lines(before, after) for number in range(start, stop))
    return {number + 1 for number in changed if after[number] in added}


def _section(change: FileChange, context: int | None, largest: int | None) -> Iterator[str]:
    """One file's part of the patch. With no `context`, only its head. A file over `largest` bytes is only named."""
    before, after = change.before, change.after
    if before and after and before.is_link != after.is_link:
        yield from _section(FileChange(change.path, before, None), context or None, largest)
        yield from _section(FileChange(change.path, None, after), context, largest)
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
    old_data, new_data = (blob.data if blob else b"" for blob in (before, after))
    if context is None or old_data == new_data:
        return
    tab = "\t" if " " in change.path else ""
    yield f"--- {old + tab if before else '/dev/null'}\n+++ {new + tab if after else '/dev/null'}\n"
    if largest and max(len(old_data), len(new_data)) > largest:
        yield "@@ -1 +1 @@ too large to show\n"
    else:
        yield from _hunks(split_lines(decode(old_data)), split_lines(decode(new_data)), context)


def _hunks(old: list[str], new: list[str], context: int) -> Iterator[str]:
    groups: list[list[Block]] = []
    for block in differing_lines(old, new) if context else _blocks_of_text(old, new):
        if groups and block[0] - groups[-1][-1][1] <= 2 * context:
            groups[-1].append(block)
        else:
            groups.append([block])
    for group in groups:
        lead, trail = min(context, group[0][0]), min(context, len(old) - group[-1][1])
        at, end = group[0][0] - lead, group[-1][1] + trail
        yield f"@@ -{_range(at, end)} +{_range(group[0][2] - lead, group[-1][3] + trail)} @@\n"
        for start, stop, new_start, new_stop in group:
            yield _signed(" ", old[at:start]) + _signed("-", old[start:stop]) + _signed("+", new[new_start:new_stop])
            at = stop
        yield _signed(" ", old[at:end])


def _blocks_of_text(old: list[str], new: list[str]) -> Iterator[Block]:
    """The blocks that differ in more than line ends. A change of line ends alone would show every line."""
    return differing_lines(*([line.rstrip("\r\n").removeprefix(BOM) for line in lines] for lines in (old, new)))


def differing_lines(old: list[str], new: list[str]) -> Iterator[Block]:
    """Find the lines that differ. difflib is quadratic, so in a long file it gets what lies between unique lines."""
    from difflib import SequenceMatcher

    start = new_start = 0
    same = sum(shared_ends(old, new))
    unique = _unique_lines(old, new) if (len(old) - same) * (len(new) - same) > MAX_COMPARED else []
    for stop, new_stop in [*unique, (len(old), len(new))]:
        before, after = old[start:stop], new[new_start:new_stop]
        head, tail = shared_ends(before, after) if before and after else (0, 0)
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


def _unique_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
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


def _mode(blob: Blob) -> str:
    return "120000" if blob.is_link else "100755" if blob.mode & 0o100 else "100644"


def _quote(name: str) -> str:
    escaped = re.sub('["\\\\\0-\x1f\x7f\udc80-\udcff]', lambda found: f"\\{encode(found[0])[0]:03o}", name)
    return name if escaped == name else f'"{escaped}"'
