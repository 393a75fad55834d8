from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.change.candidates import changed_tests as candidates
from twinhook.change.candidates import changed_uses
from twinhook.languages import language_of
from twinhook.languages.files import FileKinds
from twinhook.languages.outline import ANY


def wanted(before, changes):
    after = {path: text for path, text in (before | changes).items() if text is not None}

    def file(tree, path):
        return changed_uses.TestFile(path, dedent(tree[path]).encode()) if path in tree else None

    files = {path: file(after, path) for path in after if language_of(path)}
    olds = {path: file(before, path) for path in changes if path in files}
    deleted = tuple(file(before, path) for path in changes if path not in after)
    data = {path: None for path in changes if not language_of(path)}
    return candidates.find(candidates.TestSide(files, olds, deleted, data))


def names(before, changes):
    return {"::".join((each.file, *each.names)) for each in wanted(before, changes) if each.expected}


def edited(files, path, old, new):
    assert old in files[path]
    return names(files, {path: files[path].replace(old, new)})


PYTHON = {
    "tests/conftest.py": """
        import pytest
        @pytest.fixture
        def size(): return 1
        @pytest.fixture
        def box(size): return [size]
        @pytest.fixture(autouse=True)
        def clock(): return "noon"
    """,
    "tests/__init__.py": "def helper(): return 'h'",
    "tests/mixins.py": """
        class Shared:
            def test_shared(self): assert self.kind != "shared"
    """,
    "tests/test_a.py": """
        import pytest
        from shop import take
        from . import helper
        from .mixins import Shared
        CASES = [(1, 1), (2, 2)]
        def load(): return open("tests/data/orders.json")
        def test_plain():
            '''Words.'''
            assert take(3)  # why
        def test_box(box): assert box
        def test_helper(): assert helper()
        def test_orders(): assert load()
        def test_pages(): assert list(HERE.glob("pages/*"))
        @pytest.mark.parametrize("given, left", CASES)
        def test_table(given, left): assert take(given) == left
        class TestOne(Shared):
            kind = "one"
            def test_own(self): assert take(9)
        class TestTwo(Shared):
            kind = "two"
            def setup_method(self): self.ready = True
    """,
}
A = "tests/test_a.py"


@pytest.mark.parametrize(
    ("path", "old", "new", "found"),
    [
        (A, "take(3)", "take(4)", ["test_plain"]),
        (A, "Words.", "Other words.", []),
        (A, "take(3)  # why", "take( 3, )", []),
        (A, "test_plain", "test_renamed", []),
        (A, "import take", "import give, take", []),
        (A, "(2, 2)]", "(2, 2), (3, 3)]", ["test_table"]),
        (A, "(1, 1), ", "", []),
        (A, 'kind = "one"', 'kind = "1"', ["TestOne::test_shared"]),
        (A, "ready = True", "ready = 1", ["TestTwo::test_shared"]),
        ("tests/conftest.py", "return 1", "return 2", ["test_box"]),
        ("tests/__init__.py", "'h'", "'i'", ["test_helper"]),
        ("tests/mixins.py", '"shared"', '"any"', ["TestOne::test_shared", "TestTwo::test_shared"]),
    ],
)
def test_a_python_test_is_a_candidate_when_something_that_it_uses_changes(path, old, new, found):
    assert edited(PYTHON, path, old, new) == {f"{A}::{name}" for name in found}


def test_a_data_file_reaches_the_tests_that_name_it_or_its_folder():
    assert names(PYTHON, {"tests/data/orders.json": "[]"}) == {f"{A}::test_orders"}
    assert names(PYTHON, {"tests/pages/new.html": ""}) == {f"{A}::test_pages"}
    assert names(PYTHON, {"tests/README.md": ""}) == set()


def test_only_the_new_rows_of_a_table_are_wanted():
    (found,) = wanted(PYTHON, {A: PYTHON[A].replace("(2, 2)]", "(5, 5), (2, 2)]")})
    assert (found.rows, found.added) == ((("given,left", (1,)),), True)


def test_a_moved_file_has_no_candidate():
    assert (
        wanted(
            {"test_a.py": "import os\ndef test_a(): os"},
            {"test_a.py": None, "test_b.py": "import os\ndef test_a(): os"},
        )
        == []
    )


def test_an_autouse_fixture_reaches_every_file_below_it():
    changes = {"tests/conftest.py": PYTHON["tests/conftest.py"].replace("noon", "dusk")}
    assert [(each.file, each.names) for each in wanted(PYTHON, changes)] == [(A, ())]


def test_a_file_that_cannot_be_parsed_is_wanted_whole():
    assert [(each.file, each.names) for each in wanted(PYTHON, {A: "def test_(:"})] == [(A, ())]


JAVASCRIPT = {
    "test/help.js": "export const make = () => 1;\nexport const other = 2;",
    "test/a.test.ts": """
        import { take } from "../shop";
        import { make } from "./help.js";
        const cases: number[] = [1, 2];
        test("plain", () => { expect(take(3)).toBe("x"); });
        describe("box", () => {
          beforeEach(() => reset(1));
          it("is made", async (t) => make());
        });
        test.each(cases)("takes %i", (n) => take(n));
        for (const n of [7]) test(`loop ${n}`, () => take(n));
    """,
}
TS = "test/a.test.ts"


@pytest.mark.parametrize(
    ("path", "old", "new", "found"),
    [
        (TS, "take(3)", "take(4)", ["plain"]),
        (TS, '.toBe("x"); }', "\n.toBe('x',) /* why */ }", []),
        (TS, "async (t)", "async t", []),
        (TS, "{ take }", "{ take, give }", []),
        (TS, "reset(1)", "reset(2)", ["box::is made"]),
        (TS, "[1, 2]", "[1, 2, 3]", [f"takes {ANY}"]),
        (TS, "[7]", "[7, 8]", [f"loop {ANY}"]),
        ("test/help.js", "=> 1", "=> 3", ["box::is made"]),
    ],
)
def test_a_javascript_test_is_a_candidate_when_something_that_it_uses_changes(path, old, new, found):
    assert edited(JAVASCRIPT, path, old, new) == {f"{TS}::{name}" for name in found}


GO = {
    "a_test.go": """
        package shop
        func TestPlain(t *testing.T) { take(3) }
        func TestTable(t *testing.T) { run(cases) }
        func ExampleTake() {
            // Output: 1
        }
    """,
    "cases_test.go": "package shop\nvar cases = []int{1}\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "found"),
    [
        ("a_test.go", "take(3)", "take(4)", ["TestPlain"]),
        ("a_test.go", "take(3)", "\n// Why.\ntake(3)\n", []),
        ("a_test.go", "Output: 1", "Output: 2", ["ExampleTake"]),
        ("cases_test.go", "{1}", "{1, 2}", ["TestTable"]),
    ],
)
def test_a_go_test_is_a_candidate_when_something_that_it_uses_changes(path, old, new, found):
    assert edited(GO, path, old, new) == {f"a_test.go::{name}" for name in found}


@given(
    st.sampled_from([("a.py", "#", "x = %d"), ("a.js", "//", "let x = %d"), ("a.go", "//", "package a\nvar x = %d")]),
    st.text(st.characters(categories=["L", "N", "P"]), max_size=20),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_comments_line_ends_and_a_bom_are_no_change_and_a_number_is(spoken, comment, end, bom):
    path, mark, code = spoken

    def same(number):
        saved = f"{bom}{code % number}  {mark} {comment}\n\n".replace("\n", end)
        return language_of(path).same_code(path, f"{code % 1}\n".encode(), saved.encode())

    assert same(1) and not same(2)


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        *((path, "test") for path in ("tests.py", "a/test_b.py", "tests/d/e.json", "a/b.spec.tsx", "x/y_test.go")),
        *((path, "source") for path in ("src/latest.py", "shop/testing.py", "contest.js", "main.go")),
        *(
            (path, "other")
            for path in ("README.md", "docs/conf.py", "benchmarks/run.py", "setup.py", "vitest.config.ts", "py")
        ),
    ],
)
def test_files_are_told_apart_by_their_usual_names(path, kind):
    assert (FileKinds().is_test(path), FileKinds().is_source(path)) == (kind == "test", kind == "source")


def test_the_registry_can_say_what_is_a_test_and_what_is_source():
    kinds = FileKinds(tests=["checks/**"], source=["lib"])
    assert [kinds.is_test(path) for path in ("checks/a.py", "tests/a.py")] == [True, False]
    assert [kinds.is_source(path) for path in ("lib/a.sql", "a.py")] == [True, False]


@pytest.mark.parametrize(
    ("path", "text", "taken"),
    [
        ("test/fixtures/a.test.js", "test('a', () => {})", False),
        ("test/data/sample.js", "var a = 1", False),
        ("test/cases/broken.js", "var = ;", False),
        ("tests/__fixtures__/test_a.py", "def test_a(): pass", False),
        ("test/broken.js", "test('a', () => {", True),
        ("test/data/load.test.js", "test('a', () => {})", True),
        ("data/test/load.js", "test('a', () => {})", True),
        ("tests/data/test_load.py", "def test_a(): pass", True),
    ],
)
def test_test_data_is_no_candidate(path, text, taken):
    assert bool(wanted({}, {path: text})) == taken
