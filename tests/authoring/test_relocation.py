import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.authoring.edit_form import propose
from twinhook.authoring.proposal import slug
from twinhook.mutations.changes import Blob, FileChange
from twinhook.mutations.relocate import relocate
from twinhook.registry.model import Control, Position, Registry

SELL = "def sell(left):\n    if left < 1:\n        raise SoldOut('none')\n    return left - 1\n"
UNGUARDED = "def sell(left):\n    return left - 1\n"
OFF_BY_ONE = SELL.replace("< 1", "< 0")


def indented(text):
    return "class Shop:\n" + "".join(f"    {line}" for line in text.splitlines(keepends=True))


@pytest.mark.parametrize("after", [UNGUARDED, OFF_BY_ONE, SELL.replace("    return", "    left += 1\n    return")])
@pytest.mark.parametrize(
    "moved",
    [indented, lambda text: "\ufeff" + indented(text).replace("\n", "\r\n"), lambda text: text.replace("'", '"')],
    ids=["indented", "crlf-and-bom", "requoted"],
)
def test_an_edit_follows_its_code(moved, after):
    assert relocate(SELL, after, moved(SELL)) == moved(after)


def test_an_edit_follows_a_call_that_a_formatter_has_split():
    today = "x = f(\n    a,\n    strict=True,\n)\n"
    assert relocate("x = f(a, strict=True)\n", "x = f(a, strict=False)\n", today) == today.replace("True", "False")


@pytest.mark.parametrize("row", ["", "    'tar',\n"], ids=["taken out", "changed"])
@pytest.mark.parametrize("below", ["", "    'xz',\n"], ids=["still last", "followed by another"])
def test_an_edit_follows_the_last_row_of_a_table(row, below):
    table = "KINDS = [\n    'git',\n{}]\n"
    before, after, today = (table.format(rows) for rows in ("    'zip',\n", row, f"    'zip',\n{below}"))
    assert relocate(before, after, f"import os\n{today}") == "import os\n" + table.format(row + below)


def test_of_two_likes_the_one_with_the_same_neighbours_is_taken():
    other = SELL.replace("sell", "lend")
    assert relocate(SELL, OFF_BY_ONE, other + SELL) == other + OFF_BY_ONE


def test_two_places_that_cannot_be_told_apart_are_no_place():
    assert relocate(SELL, OFF_BY_ONE, SELL + SELL) is None


def test_a_lookalike_does_not_pass_for_code_that_is_gone():
    other = "def lend(n, left):\n    log(n)\n    if left < 1:\n        return None\n"
    assert relocate(other + SELL, other + OFF_BY_ONE, other, loosely=True) is None


def test_a_reworded_line_is_taken_only_loosely():
    today = SELL.replace("left", "stock")
    assert relocate(SELL, OFF_BY_ONE, today) is None
    assert relocate(SELL, OFF_BY_ONE, today, loosely=True) == OFF_BY_ONE.replace("left", "stock")


def test_a_few_common_tokens_do_not_show_that_code_has_moved():
    assert relocate("a()\nreturn None\n", "a()\nreturn 1\n", "b()\nreturn None\n", elsewhere=True) is None


LINES = st.lists(st.sampled_from(["a = 1\n", "  b(x,\n", ")\n", "\n", "\té = '2'\r\n", "c", ",\n", "\r"]), max_size=14)


@given(LINES, LINES, LINES)
def test_any_text_gives_a_place_or_none(before, after, today):
    found = relocate("".join(before), "".join(after), "".join(today), loosely=True)
    assert found != "".join(today)


def worded(tmp_path, before, after, registry="twinhook.yaml"):
    control, changes = Control("c", position=Position(registry)), (FileChange("src/a.py", before, after),)
    arguments = Registry(tmp_path, (registry,), (control,)), control
    proposal = propose(*arguments, "m", changes, {"src/a.py": before}.get)
    assert proposal.changes(*arguments, {"src/a.py": before}.get) == changes
    return proposal.entry


FILES = st.none() | st.builds(Blob, LINES.map("".join).map(str.encode) | st.binary(max_size=20))


@given(before=FILES, after=FILES, registry=st.sampled_from(["twinhook.yaml", "src/twinhook.yaml", "b/twinhook.yaml"]))
def test_any_change_is_worded_so_that_it_makes_the_same_bytes(tmp_path_factory, before, after, registry):
    if before != after:
        assert worded(tmp_path_factory.getbasetemp(), before, after, registry)


@pytest.mark.parametrize(
    ("before", "after", "old", "new"),
    [
        (SELL, OFF_BY_ONE, "if left < 1:", "if left < 0:"),
        (SELL.replace("\n", "\r\n"), OFF_BY_ONE.replace("\n", "\r\n"), "if left < 1:", "if left < 0:"),
        ("a\nx\nb\nx\n", "a\nx\nb\ny\n", "b\nx\n", "b\ny\n"),
    ],
)
def test_a_small_edit_is_a_replace_with_just_enough_context(tmp_path, before, after, old, new):
    entry = worded(tmp_path, Blob(before.encode()), Blob(after.encode()))
    assert entry == {"replace": {"file": "src/a.py", "old": old, "new": new}}


def test_an_edit_in_two_far_places_is_a_patch(tmp_path):
    middle = b"".join(b"%d\n" % number for number in range(20))
    assert worded(tmp_path, Blob(b"a\n" + middle + b"b\n"), Blob(middle)) == {"patch": "twins/m.patch"}


def test_a_slug_is_whole_plain_words():
    assert slug("Don't sell the café's last item: twice!", 24) == "don-t-sell-the-cafe-s"
