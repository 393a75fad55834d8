"""A test that is deleted, skipped, deselected or loosened is judged by the defects that it no longer stops."""

import pytest

from twinhook.change.candidates.touched_tests import choosing_lines

from shop import NO_DISCOUNT, PRICE_TESTS, PRICES, PYTEST, PYTHON_SHOP

BULK = 'assert price(10) == 90, "no bulk discount"'
WAYS = {
    "deleted": ({"test_prices.py": PRICE_TESTS.partition("    def test_bulk")[0]}, "deleted"),
    "loosened": ({"test_prices.py": PRICE_TESTS.replace(BULK, "assert price(10) > 0")}, "altered"),
    "skipped by its module": (
        {"test_prices.py": PRICE_TESTS + "    import pytest\n    pytestmark = pytest.mark.skip\n"},
        "not-run",
    ),
    "deselected": ({"pytest.ini": "[pytest]\naddopts =\n    -k 'not bulk'\n"}, "not-run"),
    "deleted with the code changed under it": (
        {"test_prices.py": PRICE_TESTS.partition("    def test_bulk")[0], "prices.py": PRICES.replace("* 9", "* 8")},
        "deleted",
    ),
}


@pytest.fixture
def shop(project):
    project.commit(PYTHON_SHOP)
    return project


@pytest.mark.parametrize("way", WAYS)
def test_a_test_that_alone_caught_a_defect_must_go_on_catching_it(shop, way):
    files, fate = WAYS[way]
    shop.write(files)
    weakened = {each["id"]: each["fate"] for each in shop.json("review", "HEAD", exit=1)["weakened_tests"]}
    assert weakened["test_prices.py::test_bulk"] == fate


def test_a_test_may_be_written_in_another_way(shop):
    shop.write({"test_prices.py": PRICE_TESTS.replace(BULK, "assert [price(10), price(11)] == [90, 99]")})
    assert "verified: 1 altered test in 1 changed file" in shop.twinhook("review", "HEAD").text


def test_the_neighbours_of_a_test_that_keeps_its_assertions_are_not_run(shop):
    counted = "\ndef test_apart():\n    import os\n    print(file=open(os.environ['OUTSIDE'] + '/apart', 'a'))\n"
    tests = "from prices import price\n\ndef test_many():\n    assert price(20) == 180\n"
    shop.commit({"test_more.py": tests + counted})
    shop.write({"test_more.py": tests.replace("    assert", "    price(1)\n    assert") + counted})
    assert "verified: 1 altered test" in shop.twinhook("review", "HEAD").text
    assert not (shop.outside / "apart").exists()


def test_a_test_may_go_with_its_function(shop):
    tip = "\ndef test_tip():\n    from prices import tip\n    assert tip() == 10\n"
    shop.commit({"prices.py": shop.read("prices.py") + "def tip():\n    return price(1)\n"})
    shop.commit({"test_prices.py": shop.read("test_prices.py") + tip})
    shop.write(PYTHON_SHOP)
    assert shop.json("review", "HEAD")["errors"] == []


def test_a_changed_expectation_is_named_and_does_not_block(shop):
    shop.write({"prices.py": PRICES.replace("* 9", "* 8"), "test_prices.py": PRICE_TESTS.replace("90", "80")})
    assert [each["id"] for each in shop.json("review", "HEAD")["changed_expectations"]] == ["test_prices.py::test_bulk"]


@pytest.mark.parametrize("message", ["Drop it\n\nNo-Twin: the discount ends", 'Revert "Test the discount"'])
def test_a_trailer_or_a_revert_may_take_a_test_away(shop, message):
    shop.commit(WAYS["deleted"][0], message)
    assert shop.json("review", "HEAD~")["weakened_tests"] == []


def test_only_the_lines_of_a_runners_settings_that_choose_tests_count():
    settings = b"[tool.ruff]\nexclude = ['a']\n[tool.pytest]\nminversion = '8'\ntestpaths = [\n  'unit',\n]\n"
    assert list(choosing_lines(settings)) == ["testpaths = [", "'unit',"]


def test_a_test_that_is_red_now_is_not_taken_for_one_that_no_longer_runs(shop):
    shop.write({"test_prices.py": PRICE_TESTS.replace("90", "80")})
    assert shop.json("review", "HEAD")["weakened_tests"] == []


@pytest.mark.parametrize(("first_line", "exit"), [("import a_missing_package\n", 3), ("", 0)])
def test_an_altered_test_has_to_run_on_the_branch_even_if_it_could_not_on_the_base(project, first_line, exit):
    test = "from prices import price\n\ndef test_bulk():\n    assert price(10) CHECK\n"
    on_base = "import a_missing_package\n" + test.replace("CHECK", "== 90")
    project.commit({"prices.py": PRICES, "test_prices.py": on_base})
    project.write({"test_prices.py": first_line + test.replace("CHECK", "> 0")})
    said = project.twinhook("review", "HEAD", exit=exit).text
    assert ("a_missing_package" if exit else "could not be compared with") in said


def test_a_defect_follows_its_file_through_a_rename_and_is_not_taken_for_its_like_in_another(project):
    rule = "def check(items):\n    found = [each for each in items if each > %d]\n    return found\n"
    test = "from %s.low import check\n\ndef test_low():\n    assert check([2]) == [2]\n"
    project.commit({"old/low.py": rule % 1, "old/top.py": rule % 9, "test_low.py": test % "old"})
    project.git("mv", "old", "new")
    project.write({"test_low.py": test % "new"})
    assert project.json("review", "HEAD")["weakened_tests"] == []


def test_a_mutation_that_is_marked_accepted_is_the_one_waiver_for_its_lost_witness(tested):
    tested.control(PYTEST, NO_DISCOUNT | {"accepted": {"why": "the discount ends"}})
    tested.write(WAYS["deleted"][0])
    assert [waiver["why"] for waiver in tested.json("review", "main")["waivers"]] == ["the discount ends"]


def test_a_hollowed_test_is_tried_until_the_one_defect_is_found_that_no_other_file_covers(project):
    source = "def rows():\n    found = []\n" + "".join(f"    found.append({n})\n" for n in range(9))
    test = "from rows import rows\n\ndef test_%s():\n    assert %s\n"
    whole, end = "rows() == list(range(9))", "rows()[2:] == list(range(2, 9))"
    files = {"test_whole.py": test % ("whole", whole), "test_end.py": test % ("end", end)}
    project.commit({"rows.py": source + "    return found\n", **files})
    project.write({"test_whole.py": test % ("whole", "rows() is not None")})
    assert [each["id"] for each in project.json("review", "HEAD", exit=1)["weakened_tests"]] == [
        "test_whole.py::test_whole"
    ]


OF_A_PAGE = "def test_page():\n    assert %s open('help.md').read()\n"
HOLLOW_NOW = {
    "another covers it": (PRICE_TESTS, PRICE_TESTS.replace(BULK, "assert price(10) is not None"), "test_bulk"),
    "it reads only a document": (OF_A_PAGE % "'Prices' in", OF_A_PAGE % "", "test_page"),
}


@pytest.mark.parametrize("way", HOLLOW_NOW)
def test_a_test_that_is_hollow_now_is_named_even_if_no_defect_is_lost(shop, way):
    before, after, name = HOLLOW_NOW[way]
    shop.commit({"test_again.py": before, "help.md": "# Prices\n"})
    shop.write({"test_again.py": after.replace("assert  open", "open")})
    said = shop.twinhook("review", "HEAD").text
    assert "warning: the change leaves 1 test with no check of a value" in said and f"  test_again.py::{name}\n" in said


def test_a_test_that_was_hollow_before_gets_no_such_warning(shop):
    hollow = HOLLOW_NOW["another covers it"][1]
    shop.commit({"test_again.py": hollow})
    shop.write({"test_again.py": hollow.replace("is not None", ">= 0")})
    assert "verified: 1 altered test" in (said := shop.twinhook("review", "HEAD").text) and "warning" not in said


def test_far_tests_are_not_run_if_one_named_after_the_module_covers_what_is_lost(shop):
    far = "import os\n\ndef test_far():\n    print(file=open(os.environ['OUTSIDE'] + '/far', 'a'))\n"
    shop.commit({"test_far.py": far, "test_again.py": PRICE_TESTS})
    shop.write({"test_again.py": None})
    assert shop.json("review", "HEAD")["weakened_tests"] == [] and not (shop.outside / "far").exists()


@pytest.mark.parametrize(("folder", "is_reached"), [("shop", False), ("old", True)])
@pytest.mark.parametrize("file", ["app.toml", "plugins/other.txt"])
def test_the_files_of_a_new_sample_reach_no_test_that_only_uses_the_same_names(project, file, folder, is_reached):
    older = "import os\n\ndef test_older():\n    print('NAME', file=open(os.environ['OUTSIDE'] + '/older', 'a'))\n"
    older = older.replace("NAME", file.partition("/")[0])
    project.commit({"tests/test_a.py": older, "tests/test_b.py": older, "tests/samples/old/notes.txt": ""})
    added = f"import os\n\ndef test_sample():\n    assert os.listdir('tests/samples/{folder}')\n"
    project.write({"tests/test_c.py": added, f"tests/samples/{folder}/{file}": ""})
    project.twinhook("review", "HEAD")
    assert (project.outside / "older").exists() == is_reached


def test_a_new_folder_in_a_sample_reaches_only_the_tests_that_name_the_sample(project):
    counted = "import os\n\ndef test_it():\n    print('NAME', file=open(os.environ['OUTSIDE'] + '/ran', 'a'))\n"
    names = {"a": "app.toml", "b": "app.toml", "c": "samples/old"}
    project.commit({f"tests/test_{test}.py": counted.replace("NAME", name) for test, name in names.items()})
    project.commit({"tests/samples/old/notes.txt": ""})
    project.write(
        {"tests/samples/old/new/app.toml": "", "tests/test_c.py": project.read("tests/test_c.py") + "N = 1\n"}
    )
    project.twinhook("review", "HEAD")
    assert set((project.outside / "ran").read_text().split()) == {"samples/old"}


def test_a_key_that_only_a_hollowed_test_spelled_out_is_lost_with_it(project):
    source = "KEY = 'glyph'\n\ndef sign(settings):\n    return settings.get(KEY, '-')\n"
    tests = "from signs import sign\n\ndef test_default():\n    assert sign({}) == '-'\n\ndef test_own():\n    CHECK\n"
    project.commit({"signs.py": source, "test_signs.py": tests.replace("CHECK", "assert sign({'glyph': 'x'}) == 'x'")})
    project.write({"test_signs.py": tests.replace("CHECK", "sign({'glyph': 'x'})")})
    (weakened,) = project.json("review", "HEAD", exit=1)["weakened_tests"]
    assert (weakened["id"], weakened["defect"]["line"]) == ("test_signs.py::test_own", 1)


def test_a_limit_that_only_a_hollowed_test_stood_on_is_lost_with_it(project):
    source = "LEAST = 16\n\ndef is_long(text):\n    return text.zfill(LEAST) == text\n"
    older = "from texts import is_long\n\ndef test_far():\n    assert is_long('x' * 99) and not is_long('')\n"
    project.commit({"texts.py": source, "test_texts.py": older})
    project.commit({"test_texts.py": older + "\ndef test_edge():\n    assert is_long('abcd' * 4)\n"})
    project.write({"test_texts.py": older + "\ndef test_edge():\n    is_long('abcd' * 4)\n"})
    (weakened,) = project.json("review", "HEAD", exit=1)["weakened_tests"]
    assert "+LEAST = 17" in weakened["defect"]["diff"]


def test_of_many_rows_that_a_commit_added_the_one_that_a_test_spells_out_is_put_back(project):
    def kinds(rows):
        return "KINDS = [\n" + "".join(f"    r'{row}',\n" for row in rows) + "]\n\nis_known = KINDS.__contains__\n"

    def tests(*groups):
        each = (f"def test_{rows[0]}():\n    assert all(map(is_known, {rows}))\n" for rows in groups)
        return "\n".join(["from kinds import is_known\n", *each])

    old, new = [f"old{n}" for n in range(6)], [f"new{n}" for n in range(6)]
    project.commit({"kinds.py": kinds(old), "test_kinds.py": tests(old)})
    in_turns = [row for pair in zip(old, new, strict=True) for row in pair]
    project.commit({"kinds.py": kinds(in_turns), "test_kinds.py": tests(old, new[:5], new[5:])})
    project.write({"test_kinds.py": tests(old, new[:5])})
    (weakened,) = project.json("review", "HEAD", exit=1)["weakened_tests"]
    assert "-    r'new5'," in weakened["defect"]["diff"]


LARGE = {f"store/part{n}.py": "# So much source is all that names may lead to.\n" * 2000 for n in range(3)}
BEHIND_A_FRONT = {
    "store/__init__.py": "from inner.sums import total\n",
    "inner/sums.py": "def total(count):\n    return count * 9\n",
}
OF_THE_FRONT = "from store import total\n\ndef test_two():\n    assert total(2) CHECK\n"


def test_in_a_large_project_a_test_is_judged_by_the_code_that_it_executes(project):
    project.commit({**LARGE, **BEHIND_A_FRONT, "test_front.py": OF_THE_FRONT.replace("CHECK", "== 18")})
    project.write({"test_front.py": OF_THE_FRONT.replace("CHECK", "is not None")})
    (weakened,) = project.json("review", "HEAD", exit=1)["weakened_tests"]
    assert weakened["defect"]["file"] == "inner/sums.py"


@pytest.mark.parametrize(("check", "verdict"), [("== 18", "caught"), ("is not None", "survived")])
@pytest.mark.parametrize("beside", [{}, {"notes.py": "def note():\n    return 1\n"}], ids=["alone", "beside source"])
def test_in_a_large_project_a_test_of_older_code_gets_a_verdict(project, check, verdict, beside):
    project.commit({**LARGE, **BEHIND_A_FRONT})
    project.write({"test_front.py": OF_THE_FRONT.replace("CHECK", check), **beside})
    (test,) = project.json("review", "HEAD", exit=int(verdict != "caught"))["tests"]
    assert test["verdict"] == verdict


@pytest.mark.parametrize(("cases", "waived", "named"), [(5, 0, 6), (600, 0, 2), (600, 2, 4)])
def test_in_a_large_suite_the_search_ends_with_the_step_that_blocks(project, cases, waived, named):
    def tests(check):
        above = ["# twinhook: accepted it is tested elsewhere\n" * (n < waived and not check) for n in range(6)]
        return "from sevens import *\n" + "".join(
            f"{above[n]}def test_{n}():\n    assert f{n}(){check}\n" for n in range(6)
        )

    many = f"import pytest\n@pytest.mark.parametrize('n', range({cases}))\ndef test_many(n):\n    assert n >= 0\n"
    source = "".join(f"def f{n}():\n    return 7\n" for n in range(6))
    project.commit({"sevens.py": source, "test_sevens.py": tests(" == 7"), "test_many.py": many})
    project.write({"test_sevens.py": tests("")})
    said = project.twinhook("review", "HEAD", exit=1).text
    assert f"weakens {named} tests" in said
    assert ("4 altered tests could not be compared" in said) == (named == 2)


LABELS = "def label(version):\n    known = {'version': CODE}\n    return known['version']\n"
OF_A_TEXT = "from labels import label\n\ndef test_text():\n    assert label('1') == '1'\n"
OF_A_NUMBER = "\ndef test_number():\n    assert label(1) == '1'\n"


@pytest.fixture
def fixed(project):
    project.commit({"labels.py": LABELS.replace("CODE", "version"), "test_labels.py": OF_A_TEXT})
    project.commit({"labels.py": LABELS.replace("CODE", "str(version)"), "test_labels.py": OF_A_TEXT + OF_A_NUMBER})
    return project


@pytest.mark.parametrize("above", ["", "NAME = 'labels'\n"], ids=["same source", "moved source"])
@pytest.mark.parametrize("left", [OF_A_NUMBER.replace("== '1'", "is not None"), ""], ids=["hollowed", "deleted"])
def test_the_bug_that_a_test_was_written_for_must_still_be_caught(fixed, left, above):
    fixed.write({"test_labels.py": OF_A_TEXT + left, "labels.py": above + fixed.read("labels.py")})
    (weakened,) = fixed.json("review", "HEAD", exit=1)["weakened_tests"]
    assert (weakened["id"], weakened["defect"]["line"]) == ("test_labels.py::test_number", 3 if above else 2)
    assert "+    known = {'version': version}" in weakened["defect"]["diff"]


def test_the_bug_is_found_in_a_file_whose_line_ends_have_changed_since(fixed):
    fixed.commit({"labels.py": fixed.read("labels.py").replace("\n", "\r\n").encode()})
    fixed.write({"test_labels.py": OF_A_TEXT})
    assert fixed.twinhook("review", "HEAD", exit=1).text.count("before the commit that brought the test") == 1


def test_a_shallow_clone_is_judged_without_its_history(fixed):
    (fixed.root / ".git/shallow").write_text(fixed.git("rev-parse", "HEAD") + "\n")
    fixed.write({"test_labels.py": OF_A_TEXT})
    assert "verified: 1 altered test" in fixed.twinhook("review", "HEAD").text


def test_a_bug_in_a_value_that_gets_no_suggestions_is_put_back_too(project):
    source = "def label(given):\n    return dict(version=CODE)['version']\n"
    project.commit({"labels.py": source.replace("CODE", "given"), "test_labels.py": OF_A_TEXT})
    project.commit({"labels.py": source.replace("CODE", "str(given)"), "test_labels.py": OF_A_TEXT + OF_A_NUMBER})
    project.write({"test_labels.py": OF_A_TEXT})
    (weakened,) = project.json("review", "HEAD", exit=1)["weakened_tests"]
    assert "+    return dict(version=given)" in weakened["defect"]["diff"]


SIGNS = "import re\nSIGN = re.compile(r'PATTERN')\n\ndef is_sign(text):\n    return bool(SIGN.match(text))\n"
KINDS = "KINDS = [\n    'git',\nMORE]\n\ndef is_sign(text):\n    return text.strip('# ') in [*KINDS, '']\n"
STEPS = "def is_sign(text):\n" + "".join(f"    rest{n} = text[{n}:]\n" for n in range(13)) + "    return '#' in text\n"
EARLIER_AND_MENDED = {
    "a pattern": (SIGNS.replace("PATTERN", "#"), SIGNS.replace("PATTERN", " {0,3}#")),
    "a row of a table": (KINDS.replace("MORE", ""), KINDS.replace("MORE", "    'zip',\n")),
    "a function that was written anew": ("def is_sign(text):\n    return text[0] == '#'\n", STEPS),
    "two places that need each other": (
        "import re\nAT_START = '#'\n\ndef is_sign(text):\n    return bool(re.match(AT_START, text))\n",
        "import re\nANYWHERE = '#'\n\ndef is_sign(text):\n    return bool(re.search(ANYWHERE, text))\n",
    ),
    "a line that was taken out": (
        "def is_sign(text):\n    text = text[0]\n    return '#' in text\n",
        "def is_sign(text):\n    return '#' in text\n",
    ),
}


@pytest.mark.parametrize("place", EARLIER_AND_MENDED)
def test_a_bug_is_put_back_wherever_it_was(project, place):
    earlier, mended = EARLIER_AND_MENDED[place]
    older = (
        "from signs import is_sign\n\ndef test_plain():\n    assert is_sign('#') is True and is_sign('x') is False\n"
    )
    project.commit({"signs.py": earlier, "test_signs.py": older})
    project.commit(
        {"signs.py": mended, "test_signs.py": older + "\ndef test_more():\n    assert is_sign(' # z' + 'ip')\n"}
    )
    project.write({"test_signs.py": older, "signs.py": f"NAME = 'signs'\n{mended}"})
    (weakened,) = project.json("review", "HEAD", exit=1)["weakened_tests"]
    assert weakened["id"] == "test_signs.py::test_more"


def test_a_test_that_only_reads_a_constant_covers_for_one_that_goes(project):
    source = "LIMIT = 10\n\ndef is_allowed(count):\n    return count <= LIMIT\n"
    others = "from limits import is_allowed\n\ndef test_far():\n    assert is_allowed(1) is True\n"
    edge = "\ndef test_edge():\n    assert limits.LIMIT == 10\n"
    reads = "from settings import MOST\n\ndef test_most():\n    assert MOST == 10\n"
    project.commit(
        {"limits.py": source, "settings.py": "from limits import LIMIT as MOST\n", "test_settings.py": reads}
    )
    project.commit({"test_limits.py": f"import limits\n{others}{edge}"})
    project.write({"test_limits.py": f"import limits\n{others}"})
    for _ in ("with no map", "with the map of that review"):
        assert project.json("review", "HEAD")["weakened_tests"] == []


def test_an_earlier_message_is_no_bug_that_a_test_has_to_catch(project):
    source = "def check(age):\n    raise ValueError('WORDS')\n"
    test = "import pytest\nfrom ages import check\n"
    exact = "def test_it():\n    with pytest.raises(ValueError, match='young'):\n        check(1)\n"
    project.commit({"ages.py": source.replace("WORDS", "bad age"), "test_ages.py": test})
    project.commit({"ages.py": source.replace("WORDS", "too young"), "test_ages.py": test + exact})
    project.write({"test_ages.py": test + exact.replace(", match='young'", "")})
    assert project.json("review", "HEAD")["weakened_tests"] == []


def test_another_test_may_take_over_the_bug_that_a_test_was_written_for(fixed):
    fixed.commit({"test_other.py": "from labels import label\n\ndef test_two():\n    assert label(2) == '2'\n"})
    fixed.write({"test_labels.py": OF_A_TEXT})
    assert fixed.json("review", "HEAD")["weakened_tests"] == []


def test_a_test_may_go_with_the_fix_that_it_was_written_for(fixed):
    fixed.write({"labels.py": LABELS.replace("CODE", "version"), "test_labels.py": OF_A_TEXT})
    assert fixed.json("review", "HEAD")["weakened_tests"] == []
