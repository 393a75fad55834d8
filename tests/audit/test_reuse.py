"""A verdict is reused only while all that it rests on is unchanged."""

import pytest

from project import replace

COUNTING = "import os\nopen(os.environ['OUTSIDE'] + '/runs', 'a').write('x')\n"
EVERY_TEST = {"test_free", "test_order", "test_take"}


def runs(project):
    return len((project.outside / "runs").read_text())


def test_nothing_runs_while_nothing_that_was_read_has_changed(shop, audit):
    shop.write({"conftest.py": COUNTING})
    first, before = audit(), runs(shop)
    shop.commit({"README.md": "A shop\n"})
    again = audit()
    assert (again.cached, again.functions, runs(shop)) == (EVERY_TEST, first.functions, before)
    assert audit("--no-shortcuts").cached == set()


def test_only_the_files_that_execute_a_changed_function_are_audited_again(shop, audit):
    shop.write({"test_stock.py": "import ship\n" + shop.read("test_stock.py")})
    audit()
    shop.write({"ship.py": shop.read("ship.py").replace("-total", "0 - total")})
    assert audit().cached == EVERY_TEST
    shop.write({"ship.py": shop.read("ship.py").replace("return 5", "return 6")})
    assert audit().cached == {"test_take"}
    shop.write({"ship.py": shop.read("ship.py").replace("LIMIT = 50", "LIMIT = 40")})
    assert audit().cached == set()


def test_a_function_is_tried_again_when_the_test_that_needed_it_is_gone(shop, audit):
    loose = "from stock import take\ndef test_loose():\n    take(1)\n    assert take.__name__ == 'take'\n"
    shop.write(
        {
            "test_a.py": "# The longer file goes first.\n" + loose,
            "test_stock.py": shop.read("test_stock.py") + "def test_again():\n    assert take(3) == 2\n",
        }
    )
    assert audit().functions["take"] == "caught"
    shop.write({"test_stock.py": None})
    assert audit().functions["take"] == "survived"


@pytest.mark.parametrize("file", ["limit.txt", "../packages/limits.py", ".env.test"])
def test_data_an_installed_package_and_an_ignored_file_count(shop, audit, file):
    (shop.outside / "packages").mkdir()
    shop.env["PYTHONPATH"] += f":{shop.outside / 'packages'}"
    files = {"limit.txt": "ON = True\n", "../packages/limits.py": "ON = True\n", ".env.test": "ON = True\n"}
    test = """
        import limits
        from stock import take
        def test_take():
            assert limits.ON and "True" in open("limit.txt").read() and "True" in open(".env.test").read()
            assert take(2) == 1
    """
    shop.write({**files, "test_stock.py": test, ".gitignore": shop.read(".gitignore") + ".env.test\n"})
    audit()
    shop.write({file: "ON = False\n"})
    found = audit(exit=3)
    assert (found.reasons["test_take"], found.cached) == ("red", {"test_free", "test_order"})


def test_a_new_set_up_file_counts(shop, audit):
    audit()
    shop.write({"conftest.py": "import stock\nstock.take = lambda left: 1\n"})
    found = audit()
    assert found.tests["test_take"] != "caught" and found.functions["take"] == "unreached"


def test_an_audit_that_is_cut_short_goes_on(shop, audit):
    slow = "import os, time\ntime.sleep(60 * os.path.exists(os.environ['OUTSIDE'] + '/slow'))\n"
    audit("test_ship.py")
    (shop.outside / "slow").touch()
    shop.write({"test_stock.py": slow + shop.read("test_stock.py")})
    cut = audit("--budget", "2", exit=4)
    assert (cut.document["complete"], cut.reasons["test_take"]) == (False, "time")
    assert "unreached" not in cut.functions.values()
    (shop.outside / "slow").unlink()
    assert audit().cached == {"test_free", "test_order"}


def test_changed_goes_by_what_a_control_with_no_inputs_has_read(shop):
    shop.write({"notes.txt": "one\n", "conftest.py": "open('limit.txt').close()\n", "limit.txt": "1\n"})
    shop.control(["python", "-m", "pytest"], replace("stock.py", "- 1", "- 2"))

    def is_cached_after(files):
        shop.write(files)
        return shop.json("run", "--changed")["twins"][0]["cached"]

    assert not is_cached_after({})
    assert is_cached_after({"notes.txt": "two\n"})
    assert not is_cached_after({"limit.txt": "2\n"})
    assert not is_cached_after({"ship.py": shop.read("ship.py") + "# It runs before the witness.\n"})
    assert not is_cached_after({"new.txt": ""})
