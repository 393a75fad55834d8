"""What an audit says of tests, functions and scripts."""

import shutil

import pytest

import twinhook

from project import link_node_packages, require

ALL_FUNCTIONS = {"shipping": "caught", "notify": "survived", "order": "caught", "refund": "unreached", "take": "caught"}
MORE_TESTS = """
    from unittest import mock
    import pytest
    import ship

    def same(one, other):
        assert one == one

    def test_loose():
        assert ship.shipping(100) is not None

    def test_loose_helper():
        same(ship.shipping(100), 0)

    def test_own_mock():
        with mock.patch("ship.refund", return_value=-1):
            assert ship.refund(1) == -1

    def test_constant():
        assert ship.LIMIT == 50

    @pytest.mark.skip
    def test_skipped():
        assert ship.shipping(1) == 5

    class Fees:
        def test_never_collected(self):
            assert ship.shipping(1) == 5

    def test_smoke():  # twinhook: accepted it only has to start
        ship.shipping(1)
"""


@pytest.mark.parametrize("options", [(), ("--no-shortcuts",), ("--jobs", "2")])
def test_each_test_and_each_function_gets_its_verdict(shop, audit, options):
    shop.write({"test_more.py": MORE_TESTS})
    found = audit(*options, exit=1)
    assert found.tests == {
        **dict.fromkeys(["test_free", "test_order", "test_take", "test_constant"], "caught"),
        **dict.fromkeys(["test_loose", "test_loose_helper", "test_own_mock", "test_smoke"], "survived"),
        "test_skipped": "untried",
        "test_never_collected": "not-run",
    }
    assert found.functions == ALL_FUNCTIONS


def test_it_needs_no_repository_and_an_undefended_function_rejects_nothing(shop, audit):
    shutil.rmtree(shop.root / ".git")
    found = audit()
    assert (found.document["verdict"], found.functions) == ("verified", ALL_FUNCTIONS)


def test_a_red_test_is_named_and_defends_nothing(shop, audit):
    shop.write({"test_ship.py": shop.read("test_ship.py") + "def test_red():\n    assert ship.refund(1) == 7\n"})
    found = audit(exit=3)
    assert (found.reasons["test_red"], found.tests["test_free"], found.functions) == ("red", "caught", ALL_FUNCTIONS)
    assert "test_ship.py::test_red" in shop.twinhook("audit", exit=3).stdout


def test_a_file_that_cannot_be_loaded_hides_no_other(shop, audit):
    shop.write({"test_broken.py": "import not_installed\ndef test_it():\n    assert not_installed.one() == 1\n"})
    found = audit(exit=3)
    assert list(found.reasons.values()).count("cannot-run") == 1 and found.functions == ALL_FUNCTIONS


def test_a_test_that_needs_an_earlier_one_is_not_called_red(project, audit):
    cart = "ITEMS = []\ndef add(item):\n    ITEMS.append(item)\ndef count():\n    return len(ITEMS)\n"
    same_file = "import cart\ndef test_add():\n    cart.add(1)\n    assert cart.ITEMS == [1]\n"
    same_file += "def test_count():\n    assert cart.count() == 1\n"
    other_file = "import cart\ndef test_later():\n    assert cart.count() == 1\n"
    project.commit({"cart.py": cart, "test_a.py": same_file, "test_b.py": other_file})
    found = audit()
    assert found.tests == {"test_add": "caught", "test_count": "caught", "test_later": "untried"}
    assert found.functions == {"add": "caught", "count": "caught"}


def test_what_a_defect_leaves_behind_credits_nothing(project, audit):
    source = """
        import os
        def lock():
            open("lock", "w").close()
        def unlock():
            os.remove("lock")
        def idle():
            os.getpid()
    """
    test = """
        import os
        import job
        def test_job():
            assert not os.path.exists("lock")
            job.lock(), job.idle(), job.unlock()
    """
    project.commit({"job.py": source, "test_job.py": test})
    assert audit("job.py").functions["idle"] != "caught"


def test_an_inherited_test_is_judged_in_each_class(project, audit):
    source = "class Post:\n    def fee(self):\n        return 5\nclass Van:\n    def fee(self):\n        return 9\n"
    base = "class Fees:\n    def test_fee(self):\n        assert self.carrier.fee() == self.fee\n"
    test = """
        from fees import Post, Van
        from base import Fees
        class TestPost(Fees):
            carrier, fee = Post(), 5
        class TestVan(Fees):
            carrier, fee = Van(), 9
    """
    project.commit({"fees.py": source, "tests/base.py": base, "tests/test_fees.py": test})
    assert [(each["verdict"], each["defect"]["line"]) for each in audit().document["tests"]] == [
        ("caught", 3),
        ("caught", 6),
    ]


def test_one_case_of_many_is_enough_even_if_it_is_in_no_sample(project, audit):
    source = "def is_free(total):\n    return total == 17\n"
    test = """
        import pytest
        from fees import is_free
        @pytest.mark.parametrize("total", range(40))
        def test_free(total):
            result = is_free(total)
            assert total != 17 or result is True
    """
    project.commit({"fees.py": source, "test_fees.py": test})
    found = audit()
    assert (found.tests, found.functions) == ({"test_free": "caught"}, {"is_free": "caught"})


def test_a_hang_gives_no_credit_and_a_function_that_loading_needs_has_it(project, audit):
    source = """
        def table():
            return {"step": 1}
        STEP = table()["step"]
        def advance(at):
            at[0] += STEP
        def run():
            at = [0]
            while at[0] < 3:
                advance(at)
            return at[0]
    """
    project.commit({"walk.py": source, "test_walk.py": "import walk\ndef test_run():\n    assert walk.run() == 3\n"})
    assert audit("walk.py").functions == {"table": "caught", "advance": "untried", "run": "caught"}


def test_a_path_keeps_its_tests_and_its_source_and_all_tests_defend_that(shop, audit):
    found = audit("stock.py", "test_ship.py")
    assert (set(found.tests), found.functions) == ({"test_free", "test_order"}, {"take": "caught"})


def test_an_audit_of_nothing_is_refused(project):
    project.commit({"README.md": "Soon\n"})
    assert "No test was found" in project.twinhook("audit", exit=2).text
    assert "Check the spelling" in project.twinhook("audit", "tets", exit=2).text
    assert "holds no test" in project.twinhook("audit", "README.md", exit=2).text
    with pytest.raises(twinhook.UsageError, match="leaves no time"):
        twinhook.audit_project(folder=project.root, budget=0)


def test_tests_that_run_another_copy_of_the_code_are_not_verified(shop, audit):
    (shop.outside / "installed").mkdir()
    shutil.copy(shop.root / "stock.py", shop.outside / "installed")
    conftest = "import os, sys\nsys.path.insert(0, os.environ['OUTSIDE'] + '/installed')\nimport stock\n"
    shop.write({"test_ship.py": None, "conftest.py": conftest})
    assert audit(exit=4).tests == {"test_take": "untried"}


def test_a_script_is_audited_and_its_rule_that_cannot_fire_is_named(project, audit):
    script = """
        #!/bin/sh
        if grep -q FIXME notes.txt; then echo "A FIXME is left"; exit 1; fi
        if grep -q PASSWORD notes.txt; then echo "A password is in it"; fi
    """
    project.commit({"notes.txt": "Buy tea\n", "check.sh": script, "blind.sh": "#!/bin/sh\n"})
    project.registry({"notes": {"run": "./check.sh"}, "blind": {"run": "./blind.sh"}, "gone": {"run": "./gone.sh"}})
    controls = audit(exit=3).document["controls"]
    assert [(each["verdict"], each["silent_rules"]) for each in controls] == [
        ("caught", ["PASSWORD"]),
        ("survived", []),
        ("dead", []),
    ]
    assert [each["cached"] for each in audit(exit=3).document["controls"]] == [True, True, False]


def test_write_gives_a_project_its_first_twin(shop):
    assert "Wrote" in shop.twinhook("audit", "--write", writes=True).stdout
    assert set(shop.verdicts()) == {"caught"}


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_javascript(project, audit, runner):
    require(runner)
    link_node_packages(project.root)
    source = "exports.tip = (n) => (n > 50 ? 5 : 0);\nexports.note = function note(list) { list.push(1); };\n"
    test = """
        const { note, tip } = require("./tip");
        test("good", () => { note([]); expect(tip(51)).toBe(5); });
        test("hollow", () => { expect(tip(51)).toBeDefined(); });
    """
    script = {"vitest": "vitest run --globals", "jest": "jest"}[runner]
    package = f'{{"scripts": {{"test": "{script}"}}}}'
    project.commit({".gitignore": "node_modules\n", "package.json": package, "tip.js": source, "tip.test.js": test})
    found = audit(exit=1)
    assert (found.tests, found.functions) == (
        {"good": "caught", "hollow": "survived"},
        {"tip": "caught", "note": "survived"},
    )


def test_go(project, audit):
    require("go")
    source = """
        package fees

        func Fee(n int) (int, error) {
        \tnote()
        \treturn n + 1, nil
        }

        var notes int

        func note() { notes++ }
    """
    test = """
        package fees

        import "testing"

        func TestFee(t *testing.T) {
        \tif got, _ := Fee(1); got != 2 {
        \t\tt.Errorf("got %d", got)
        \t}
        }
    """
    project.commit({"go.mod": "module fees\n\ngo 1.18\n", "fees.go": source, "fees_test.go": test})
    found = audit()
    assert (list(found.tests.values()), found.functions) == (["caught"], {"Fee": "caught", "note": "survived"})


def test_rust(project, audit):
    require("cargo")
    source = """
        pub fn fee(n: u32) -> u32 {
            n + 1
        }

        pub fn unused() -> bool {
            true
        }

        #[cfg(test)]
        mod tests {
            #[test]
            fn one() {
                assert_eq!(super::fee(1), 2);
            }
        }
    """
    manifest = '[package]\nname = "fees"\nversion = "0.1.0"\nedition = "2021"\n'
    project.commit({".gitignore": "target\nCargo.lock\n", "Cargo.toml": manifest, "src/lib.rs": source})
    found = audit()
    assert (found.tests, found.functions) == ({"one": "caught"}, {"fee": "caught", "unused": "unreached"})
