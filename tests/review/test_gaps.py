"""Changed code that no test defends."""

import pytest

from twinhook.change.runs.only_speed import is_about_speed
from twinhook.change.runs.trivia import is_trivial
from twinhook.engine.suggestions import suggestions_in
from twinhook.mutations.changes import Blob

from project import require
from shop import PRICES, PYTHON_SHOP

RETURNS = """
    def refund(days, paid):
        if days > 30:
            return 0
        return paid
"""
IN_TIME = "from returns import refund\n\ndef test_in_time():\n    assert refund(30, 8) == 8\n"
TOO_LATE = "\ndef test_too_late():\n    assert refund(31, 8) == 0\n"
UNLESS_MISSING = "def big(NAME):\n    if not NAME:\n        return None\n    return NAME or None\n"
IF_OF_A_TYPE = "def big(box):\n    if isinstance(box, TYPE):\n        return box + box\n"
UNLESS_EITHER = (
    "def big(NAME):\n    if not NAME or not isinstance(NAME, str):\n        return None\n    return NAME or None\n"
)
ONLY_RETURNS = "class Box:\n    def keys(self):\n        return [\n  VALUE\n        ]\n\ndef big():\n    return 1\n"
COUNTED = "import os\n\ndef test_apart():\n    print(file=open(os.environ['OUTSIDE'] + '/apart', 'a'))\n"


@pytest.fixture
def shop(project):
    project.commit(PYTHON_SHOP)
    return project


def gaps(project, **how):
    return [
        (gap["kind"], gap["file"], gap["line"], gap["test"]) for gap in project.json("review", "HEAD", **how)["gaps"]
    ]


def gaps_by_the_map(project):
    """Once a file that holds no tests has changed, the map is all that is left of the last review."""
    project.write({"notes.txt": "Another file has changed.\n"})
    return gaps(project)


def test_a_branch_that_no_test_takes_is_a_gap_until_one_does(shop):
    shop.write({"returns.py": RETURNS, "test_returns.py": IN_TIME})
    assert ("returns.py", 2, "test_returns.py::test_in_time") in [gap[1:] for gap in gaps(shop)]
    shop.write({"test_returns.py": IN_TIME + TOO_LATE})
    assert gaps(shop) == []


WIDTHS = "def width(text):\n    if text == 'ab':\n        return 2\n    return len(text)\n"
OF_WIDTHS = "from widths import width\n\ndef test_both():\n    assert [width('ab'), width('a')] == [2, 1]\n"


def test_a_branch_that_gives_the_same_as_the_code_after_it_gets_one_line(shop):
    shop.write({"widths.py": WIDTHS, "test_widths.py": OF_WIDTHS})
    said = shop.twinhook("review", "HEAD").text
    assert "get the same without it, at widths.py:2." in said and "if False" not in said
    assert gaps(shop) == [("survived", "widths.py", 2, "test_widths.py::test_both")]


def test_such_a_branch_is_shown_whole_where_gaps_block(shop):
    shop.registry({}, fixes={"gaps": "block"})
    shop.write({"widths.py": WIDTHS, "test_widths.py": OF_WIDTHS})
    assert "+ if False:" in shop.twinhook("review", "HEAD", exit=1).text


def test_a_branch_whose_value_no_test_checks_is_shown_whole(shop):
    source = "def order(is_big):\n    return {'id': 1, **({'big': is_big} if is_big else {})}\n"
    tests = "from orders import order\n\ndef test_id():\n    assert order(True)['id'] == order(False)['id'] == 1\n"
    shop.write({"orders.py": source, "test_orders.py": tests})
    assert "if False else" in shop.twinhook("review", "HEAD").text


def test_code_that_a_test_only_runs_through_is_a_gap(shop):
    shop.commit(
        {"returns.py": "def refund(days, paid):\n    return 8\n", "test_returns.py": IN_TIME.replace("==", "or")}
    )
    shop.write({"returns.py": "def refund(days, paid):\n    return paid\n"})
    assert gaps(shop) == [("survived", "returns.py", 2, "test_returns.py::test_in_time")]


def test_an_older_test_that_is_red_anyway_defends_nothing(shop):
    shop.commit(
        {"returns.py": "def refund(days, paid):\n    return 1\n", "test_returns.py": IN_TIME.replace("== 8", "== 9")}
    )
    shop.write({"returns.py": "def refund(days, paid):\n    return paid\n"})
    assert [gap[1:3] for gap in gaps(shop)] == [("returns.py", 2)]


def test_with_a_map_only_the_older_tests_that_execute_the_change_are_run(shop):
    shop.commit({"test_apart.py": COUNTED})
    shop.write({"prices.py": PRICES.replace("return count * 9", "unused = 5\n        return count * 9")})
    first = gaps(shop)
    (shop.outside / "apart").unlink()
    assert gaps_by_the_map(shop) == first and not (shop.outside / "apart").exists()


@pytest.mark.parametrize(
    ("code", "call", "lines"),
    [
        (
            "def big(items):\n    if not items:\n        return False\n    return any(items)\n",
            "not big([]) and big([1])",
            [],
        ),
        (
            "def big(items):\n    if not items:\n        return 0\n    return sum(items)\n",
            "not big([]) and big([1]) == 1",
            [2],
        ),
        (
            "class Box:\n    def kind(self):\n        return 'box'\n\ndef big():\n    return Box()\n",
            "type(big()) is Box",
            [],
        ),
        (
            UNLESS_MISSING.replace("NAME", "box"),
            "big(0) is None and big(1) == 1",
            [],
        ),
        (
            UNLESS_MISSING.replace("NAME", "ok"),
            "big(0) is None and big(1) == 1",
            [2],
        ),
        ("def big(size):\n    return size or 0\n", "big(2) == 2", []),
        (UNLESS_MISSING.replace("not NAME", "not NAME.strip()"), "big('') is None and big('a') == 'a'", []),
        (IF_OF_A_TYPE.replace("TYPE", "(list, tuple)"), "big([1]) == [1, 1]", []),
        ("class Admin(list): ...\n" + IF_OF_A_TYPE.replace("TYPE", "Admin"), "big(Admin([1])) == [1, 1]", [3]),
        (UNLESS_EITHER.replace("NAME", "box"), "big('') is None and big('a') == 'a'", []),
        (UNLESS_EITHER.replace("NAME", "is_open"), "big('') is None and big('a') == 'a'", [2]),
        ("class Box:\n    def size(self):\n        return 3\n\ndef big():\n    return 1\n", "big() == 1", [3]),
        (ONLY_RETURNS.replace("VALUE", "{'key': 'h', 'label': 'hide it'},"), "big() == 1", []),
        (ONLY_RETURNS.replace("VALUE", "'admin',"), "big() == 1", [3]),
    ],
    ids=[
        "a short cut",
        "another early result",
        "a label and a new object",
        "a precaution",
        "a flag",
        "a fallback",
        "a blank text",
        "a check of a built-in type",
        "a check of the project's own type",
        "two precautions",
        "a flag and a precaution",
        "a number",
        "a list of labels",
        "a list of roles",
    ],
)
def test_what_changes_nothing_or_only_labels_an_object_is_no_gap(shop, code, call, lines):
    shop.registry({}, fixes={"weak": "off"})
    shop.commit()
    shop.write({"box.py": code, "test_box.py": f"from box import *\n\ndef test_big():\n    assert {call}\n"})
    assert [gap[2] for gap in gaps(shop)] == lines


@pytest.mark.parametrize(("test", "is_left_out"), [("Boolean", True), ("isPublic", False)])
@pytest.mark.parametrize("space", ["", "\n    "])
def test_a_filter_that_only_drops_empty_values_is_no_gap(test, is_left_out, space):
    found = suggestions_in("a.js", Blob(f"function f(all) {{ return all{space}.filter({test}) }}".encode()))
    assert [is_trivial(each) for each in found if each.kind == "filter"] == [is_left_out]


@pytest.mark.parametrize(
    ("file", "code", "is_left_out"),
    [
        ("a.py", "def f(a):\n    took = time.time() - a\n    logger.info(f'{took}')\n", True),
        ("a.js", "function f(a) { const took = Number(a) / 1e6; log.debug('took', { took }) }", True),
        ("a.py", "def f(a):\n    total = a - 1\n    print(total)\n", False),
        ("a.py", "def f(a):\n    left = a - 1\n    logger.info(left)\n    keep(left)\n", False),
        ("a.py", "def f(a):\n    sent = send(a - 1)\n    logger.info(sent)\n", False),
    ],
    ids=["logged", "logged in JavaScript", "printed", "also kept", "with an effect"],
)
def test_a_value_that_is_only_logged_is_no_gap(file, code, is_left_out):
    found = suggestions_in(file, Blob(code.encode()))
    assert [is_trivial(each) for each in found if each.kind == "operator"] == [is_left_out]


CACHED = "def f(a):\n    if a in STORE:\n        return STORE[a]\n    STORE[a] = a\n"
SKIPS = "def f(a):\n    # %s\n    if '@' not in a:\n        return a\n"


@pytest.mark.parametrize(
    ("code", "kind", "is_speed"),
    [
        (CACHED.replace("STORE", "_cache"), "dropped", True),
        (CACHED.replace("STORE", "_cache"), "condition", True),
        ("def f(a):\n    if cache.is_stale(a):\n        return load(a)\n", "condition", False),
        (CACHED.replace("STORE", "orders"), "dropped", False),
        ("def f(a):\n    cache[a] = a\n", "dropped", False),
        (SKIPS % "Fast path: most lines have none.", "condition", True),
        (SKIPS % "A name is left as it is.", "condition", False),
        ("CHUNK_SIZE = 4096\n", "constant", True),
        ("def f(n):\n    max_workers = max(1, n - 1)\n", "operator", True),
        ("def f(n):\n    start(workers=2, price=n - 1)\n", "operator", False),
        ("def f(n):\n    batch_price = n - 1\n", "operator", False),
        ("FREE_FROM = 4096\n", "constant", False),
    ],
    ids=[
        "filling a cache",
        "a hit",
        "a stale entry",
        "another store",
        "a cache's own method",
        "a short cut",
        "a rule",
        "tuning",
        "tuning that is calculated",
        "the argument after it",
        "a price",
        "a limit",
    ],
)
def test_code_that_is_there_for_speed_is_told_from_its_like(code, kind, is_speed):
    assert (
        is_about_speed(next(each for each in suggestions_in("a.py", Blob(code.encode())) if each.kind == kind))
        == is_speed
    )


def test_a_gap_in_code_that_is_there_for_speed_gets_one_line(shop):
    shop.write({"sizes.py": "CHUNK_SIZE = 4096\n"})
    said = shop.twinhook("review", "HEAD").text
    assert "or a tuning number, at sizes.py:1." in said and "4097" not in said
    assert [gap["minor"] for gap in shop.json("review", "HEAD")["gaps"]] == ["speed"]


UNTESTED = (
    "def one(n):\n    return n + 1\n\n\ndef two(n):\n    n *= 2\n    if n > 9:\n        return 9\n    return n + 2\n"
)


@pytest.mark.parametrize(
    ("left", "new", "functions"),
    [("", UNTESTED, set()), ("", UNTESTED.replace("+ 2", "+ 3"), {"two"}), (UNTESTED, UNTESTED, {"one", "two"})],
    ids=["moved", "moved and altered", "copied"],
)
def test_code_that_has_only_moved_to_another_file_is_not_changed(shop, left, new, functions):
    shop.commit({"old.py": "import os\n" * 30 + UNTESTED})
    shop.write({"old.py": shop.read("old.py").replace(UNTESTED, left), "new.py": new})
    assert {gap["function"] for gap in shop.json("review", "HEAD")["gaps"]} == functions


TIPS = "RATE = %d\n\ndef tip(total):\n    return %s\n\ndef tax(total):\n    return %s\n"


@pytest.mark.parametrize(
    ("later", "is_run"),
    [((1, "total + 2", "total"), False), ((1, "total + 2", "+total"), True), ((2, "total + 2", "total"), True)],
    ids=["another function", "its own function", "outside the functions"],
)
def test_the_map_spares_the_tests_of_a_files_other_functions_while_those_are_unchanged(shop, later, is_run):
    taxed = COUNTED + "    from tips import tax\n    assert tax(1) == 1\n"
    shop.commit({"tips.py": TIPS % (1, "total", "total"), "test_apart.py": taxed})
    shop.write({"tips.py": TIPS % (1, "total + 1", "total")})
    gaps(shop)
    (shop.outside / "apart").unlink()
    shop.write({"tips.py": TIPS % later})
    assert ("unreached", "tips.py", 4, "test_apart.py::test_apart" if is_run else None) in gaps(shop)
    assert (shop.outside / "apart").exists() == is_run


def test_the_map_spares_the_tests_that_take_another_branch(shop):
    in_time = COUNTED + "    from returns import refund\n    assert refund(30, 8) == 8\n"
    quick = "from returns import refund\n" + TOO_LATE
    shop.commit({"returns.py": RETURNS, "test_apart.py": in_time, "test_late.py": quick})
    shop.write({"returns.py": RETURNS.replace("return 0", "paid += days\n            return 0")})
    shop.write({"test_late.py": quick + IN_TIME})
    first = gaps(shop)
    (shop.outside / "apart").unlink()
    assert first and gaps_by_the_map(shop) == first and not (shop.outside / "apart").exists()


@pytest.mark.parametrize(("asserted", "runs"), [("is not None", 1), ("== 6", 3)])
def test_a_file_that_the_map_knows_is_traced_again_only_if_a_survivor_makes_it_red(shop, asserted, runs):
    older = COUNTED + f"    from fees import fee\n    assert fee(5) {asserted}\n"
    own = "from fees import fee\n\ndef test_number():\n    assert isinstance(fee(1), int)\n"
    shop.commit({"fees.py": "def fee(n):\n    return 6\n", "test_apart.py": older, "test_fees.py": own})
    shop.write({"fees.py": "def fee(n):\n    return abs(6)\n"})
    first = gaps(shop)
    (shop.outside / "apart").unlink()
    assert [gap[:3] for gap in gaps_by_the_map(shop)] == [gap[:3] for gap in first] and bool(first) == (runs == 1)
    assert min(len((shop.outside / "apart").read_text()), 3) == runs


NOTICES = "\ndef test_notices():\n    from fees import fee\n    assert fee(5) == 6\n"
OF_TAX = "\ndef test_tax():\n    from fees import tax\n    assert tax(5) == 7\n"
FEES = "def fee(n):\n    return 6\n\ndef tax(n):\n    return 7\n"


def gaps_with_a_map(shop, older, options=""):
    """Review twice a change that its own tests only run through."""
    own = "from fees import fee, tax\n\ndef test_numbers():\n    assert isinstance(fee(1) + tax(1), int)\n"
    settings = f"[pytest]\naddopts = {options}\n"
    shop.commit({"fees.py": FEES, "test_apart.py": older, "test_fees.py": own, "pytest.ini": settings})
    shop.write({"fees.py": FEES.replace("6", "abs(6)").replace("7", "abs(7)")})
    gaps(shop)
    (shop.outside / "apart").unlink(missing_ok=True)
    return [gap[2] for gap in gaps_by_the_map(shop)]


def test_of_a_file_that_the_map_knows_only_the_red_tests_are_traced_again(shop):
    runs_through = COUNTED + "    from fees import tax\n    tax(5)\n"
    assert gaps_with_a_map(shop, runs_through + NOTICES) == [5]
    assert len((shop.outside / "apart").read_text()) <= 2


def test_a_file_that_stops_at_its_first_red_test_is_traced_whole(shop):
    assert gaps_with_a_map(shop, NOTICES + OF_TAX, "-x") == []


def test_a_red_test_that_needs_an_earlier_one_is_no_cause_of_a_gap(shop):
    sets_up = "SEEN = []\n\ndef test_sets_up():\n    SEEN.append(1)\n"
    assert gaps_with_a_map(shop, sets_up + NOTICES + "    assert SEEN\n" + OF_TAX) == []


def test_a_constant_is_no_gap_because_another_survivor_hides_its_use(shop):
    source = "RATE = 3\n\ndef fee(is_due):\n    if is_due:\n        int('3', RATE + 1) and divmod(1, RATE - 4)\n"
    near = "".join(f"def test_{n}():\n    assert fee(0) is None\n\n" for n in range(7))
    tests = "import fees\nfrom fees import fee\n\n" + near + "def test_last():\n    assert fee(1) is None\n"
    shop.registry({}, fixes={"weak": "off"})
    shop.commit({"test_all.py": tests})
    shop.write({"fees.py": source})
    lines = [gap[2] for gap in gaps(shop)]
    assert 4 in lines and 1 not in lines


def test_a_test_that_only_reads_a_constant_defends_it(shop):
    source = "LIMIT = 10\n\ndef is_allowed(count):\n    return count <= LIMIT\n"
    calls = "from limits import is_allowed\n\ndef test_far():\n    assert is_allowed(1) is True\n"
    reads = "import limits\n\ndef test_even():\n    assert limits.LIMIT % 2 == 0\n"
    shop.commit({"limits.py": source, "test_calls.py": calls, "test_reads.py": reads})
    shop.write({"limits.py": source.replace("10", "20")})
    assert gaps(shop) == gaps_by_the_map(shop) == []


def test_the_second_survivor_of_a_line_meets_the_older_tests_too(shop):
    older = "from fees import fee\n\ndef test_older():\n    assert fee(5) == 6\n"
    own = "from fees import fee\n\ndef test_number():\n    assert isinstance(fee(1), int)\n"
    shop.commit({"fees.py": "def fee(n):\n    return 6\n", "test_a.py": older, "test_fees.py": own})
    shop.write({"fees.py": "def fee(n):\n    return max(6, 2)\n"})
    for notes in ("with no map", "with the map", "with the map"):  # The last one also knows the search before it.
        shop.write({"notes.txt": notes})
        assert ["max(6, 3)" in gap["diff"] for gap in shop.json("review", "HEAD")["gaps"]] == [True]


def test_a_test_that_is_named_after_the_code_may_spare_all_others(shop):
    shop.commit({"returns.py": RETURNS, "test_returns.py": IN_TIME + TOO_LATE, "test_apart.py": COUNTED})
    shop.write({"returns.py": RETURNS.replace("return paid", "return +paid")})
    assert gaps(shop) == [] and not (shop.outside / "apart").exists()


def test_gaps_that_are_alike_or_only_precautions_come_last(shop):
    shop.registry({}, fixes={"weak": "off"})
    shop.commit()
    function = "def %s(box):\n    print()\n    print()\n    if %s:\n        return None\n    return 1\n\n"
    conditions = {"a": "not box", "b": "box == 5", "c": "box == 5", "d": "box == 6"}
    test = "from box import *\n\ndef test_all():\n    assert a(1) == b(1) == c(1) == d(1) == 1\n"
    shop.write({"box.py": "".join(function % each for each in conditions.items()), "test_box.py": test})
    assert [gap["function"] for gap in shop.json("review", "HEAD")["gaps"]] == ["b", "d", "a", "c"]
    said = shop.twinhook("review", "HEAD").text
    assert said.count("box == 5") == 1 and "The same edits are gaps at box.py:18." in said


def test_a_gap_is_no_repeat_of_one_that_is_accepted(shop):
    function = "def %s(n):\n    return n < 5\n"
    source = "# twinhook: accepted it is only a hint\n" + function % "few" + function % "cheap"
    test = "from box import *\n\ndef test_all():\n    assert [few(1), few(20), cheap(1), cheap(20)] == [1, 0, 1, 0]\n"
    shop.write({"box.py": source, "test_box.py": test})
    assert "box.py:5  - return n < 5" in shop.twinhook("review", "HEAD").text


def test_two_boundaries_that_only_share_their_sign_are_both_shown(shop):
    source = "def few(n):\n    return n < 5\n\ndef cheap(price):\n    return price < 9\n"
    test = "from box import *\n\ndef test_all():\n    assert [few(1), few(20), cheap(1), cheap(20)] == [1, 0, 1, 0]\n"
    shop.write({"box.py": source, "test_box.py": test})
    said = shop.twinhook("review", "HEAD").text
    assert "n <= 5" in said and "price <= 9" in said


def test_gaps_in_examples_come_after_those_in_the_product(shop):
    shop.write({"examples/a.py": RETURNS, "sizes.py": "def size():\n    return 3\n"})
    assert [gap[1] for gap in gaps(shop)] == ["sizes.py", "examples/a.py"]


def test_a_function_that_javascript_returns_is_made_wrong_too(project):
    require("node")
    head = "import assert from 'node:assert'\nimport test from 'node:test'\nimport { adder } from './add.js'\n"
    project.commit({"package.json": '{"type": "module", "scripts": {"test": "node --test"}}'})
    source = "export function adder(n) {\n  return (m) => n + m\n}\n"
    project.write({"add.js": source, "add.test.js": head + "test('adds', () => { assert.equal(adder(3)(4), 7) })\n"})
    assert gaps(project) == []


def test_the_map_keeps_a_function_that_only_a_shared_set_up_executes(project):
    require("node")
    source = "export const tip = (n) => %s\nexport const tax = (n) => n + 1\n"
    head = "import assert from 'node:assert'\nimport test from 'node:test'\nimport { tip, tax } from './tip.js'\n"
    test = "const given = tip(3)\ntest('both', () => { assert.equal(tax(given), 10) })\n"
    package = '{"type": "module", "scripts": {"test": "node --test"}}'
    project.commit({"package.json": package, "tip.js": source % "n * 3", "tip.test.js": head + test})
    project.write({"tip.js": source % "n * n"})
    assert gaps(project) == gaps(project) == []


def test_the_older_rows_of_a_table_defend_the_code_too(shop):
    table = """
        import pytest
        from returns import refund

        @pytest.mark.parametrize("days, paid", [(30, 8), (31, 0)%s])
        def test_refund(days, paid):
            assert refund(days, 8) == paid
    """
    shop.commit({"returns.py": RETURNS.replace("days > 30", "30 < days"), "test_returns.py": table % ""})
    shop.write({"returns.py": RETURNS, "test_returns.py": table % ", (1, 8), (2, 8)"})
    assert gaps(shop) == []


def test_no_older_test_is_run_for_a_constant_that_has_no_defect(shop):
    shop.commit({"test_apart.py": COUNTED, "words.py": "import re\nWORD = re.compile('a b')\n"})
    shop.write({"words.py": "import re\nWORD = re.compile('a c')\n"})
    assert gaps(shop) == [] and not (shop.outside / "apart").exists()


def test_the_hook_runs_no_older_test_without_a_map_and_says_so(shop):
    shop.commit({"test_apart.py": COUNTED})
    shop.stage({"prices.py": PRICES.replace("count * 9", "9 * count")})
    assert "Only this change's own tests" in shop.twinhook("hook", "pre-commit").text
    assert not (shop.outside / "apart").exists()
    shop.twinhook("review", "HEAD")
    assert "prices.py:3" not in shop.twinhook("hook", "pre-commit").text


def test_gaps_can_block_and_a_comment_waives_one(shop):
    shop.registry({}, fixes={"gaps": "block"})
    shop.write({"returns.py": RETURNS})
    assert gaps(shop, exit=1) == [("unreached", "returns.py", 2, None)]
    shop.write({"returns.py": "# twinhook: accepted it is not in use yet\n" + shop.read("returns.py")})
    assert [waiver["why"] for waiver in shop.json("review", "HEAD")["waivers"]] == ["it is not in use yet"]


def test_a_review_in_which_no_test_can_run_is_not_green(shop):
    shop.commit({"conftest.py": "import a_missing_package\n"})
    shop.write({"prices.py": PRICES.replace("count * 9", "9 * count")})
    assert "no test was run on the changed code" in shop.twinhook("review", "HEAD", exit=3).text


def test_the_page_shows_tests_and_gaps(shop):
    shop.write({"returns.py": RETURNS, "test_returns.py": IN_TIME})
    shop.twinhook("review", "HEAD", "--html", "../page.html")
    page = (shop.outside / "page.html").read_text()
    assert all(words in page for words in ("Added tests", "test_in_time", "Gaps in the changed code", "returns.py:"))
