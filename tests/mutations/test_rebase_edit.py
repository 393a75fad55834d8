import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.mutations.changes import Blob, Stale
from twinhook.mutations.edits import DeleteLine, Replace
from twinhook.mutations.plan import plan
from twinhook.mutations.rebase_edit import placed_loosely, rebased

SELL = """\
def sell(left, wanted):
    if left < 1:
        raise SoldOut(left)
    fee = price(wanted, 4.5)
    return left - wanted
"""


def mutant(edit, then, now):
    """The files that the edit changes, once it is carried from `then` over to `now`."""
    old, new = ({path: Blob(text.encode()) for path, text in files.items()} for files in (then, now))
    changes = plan(rebased([edit], old.get, new.get, {*old, *new}), new.get)
    return {change.path: change.after.data.decode() for change in changes}


def test_a_retuned_value_gives_way_to_the_edits():
    now = {"a.py": SELL.replace("4.5", "7")}
    assert mutant(Replace("a.py", "0.1", "4.5"), {"a.py": SELL}, now) == {"a.py": SELL.replace("4.5", "0.1")}


def test_a_retuned_value_beside_the_edit_stays():
    found = mutant(Replace("a.py", "f(1, 0)", "f(1, 1)"), {"a.py": "f(1, 1)\n"}, {"a.py": "f(2, 1)\n"})
    assert found == {"a.py": "f(2, 0)\n"}


def test_a_renamed_variable_is_renamed_in_what_the_edit_adds():
    now = SELL.replace("left", "stock")
    found = mutant(Replace("a.py", "price(wanted + left,", "price(wanted,"), {"a.py": SELL}, {"a.py": now})
    assert found == {"a.py": now.replace("(wanted,", "(wanted + stock,")}


def test_deleted_lines_are_found_under_a_new_name_in_a_moved_file():
    guard = "    if left < 1:\n        raise SoldOut(left)\n"
    rest = "".join(f"LIMIT_{number} = {number}\n" for number in range(5))
    now = {"shop/b.py": SELL.replace("left", "stock") + rest, "shop/c.py": "other = 1\n"}
    found = mutant(Replace("a.py", "", guard), {"a.py": SELL + rest}, now)
    assert found == {"shop/b.py": SELL.replace(guard, "").replace("left", "stock") + rest}


def test_line_ends_and_a_bom_stay():
    now = {"a.conf": "\ufeffa = 1\r\nlimit = 20\r\n"}
    found = mutant(DeleteLine("a.conf", "limit = 10"), {"a.conf": "a = 1\nlimit = 10\n"}, now)
    assert found == {"a.conf": "\ufeffa = 1\r\n"}


@pytest.mark.parametrize(
    "now",
    ["name = shop\n", "name = shop\ncolour = red\n", "name = shop\nlimit = 99\n", "limit = 20\nlimit = 30\n"],
    ids=["removed", "another-setting", "now-the-mutant", "two-heirs"],
)
def test_a_value_with_no_one_successor_is_stale(now):
    with pytest.raises(Stale):
        mutant(Replace("a.conf", "= 99", "= 10"), {"a.conf": "name = shop\nlimit = 10\n"}, {"a.conf": now})


PIECES = ["a = 1\n", "a = 2\n", "b = 1\n", "f('x',", "'\n", '"', " 4.5", ")\n", "\n", "é", "\r\n", "1", "."]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gives_another_or_none(before, after, today):
    assert placed_loosely(before, after, today) != today
