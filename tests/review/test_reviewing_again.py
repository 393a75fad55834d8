"""A review repeats little of the one before it, and finds the same as a first review would."""

import pytest

FEES = "def fee(n):\n    return 6\n\ndef tax(n):\n    return 7\n"
IMPORTS = "import os\nfrom pathlib import Path\nfrom fees import fee, tax\n"
ONLY_TYPES = IMPORTS + "\ndef test_numbers():\n    assert isinstance(fee(1) + tax(1), int)\n"
RUNS_THROUGH = """
def both():
    return fee(5), tax(5)

def test_far():
    print(both(), file=open(os.environ["OUTSIDE"] + "/far", "a"))
"""
OF_FEE = "\ndef test_fee():\n    assert fee(5) == 6\n"
OF_TAX = "\ndef test_tax():\n    assert tax(5) == 7\n"
FEE, TAX = 2, 5


@pytest.fixture
def fees(project):
    """Both functions are changed. The test that is named after them only runs through."""
    project.registry({}, fixes={"weak": "off"})

    def changed(files):
        project.commit({"fees.py": FEES, "test_fees.py": ONLY_TYPES, **files})
        project.write({"fees.py": FEES.replace("6", "abs(6)").replace("7", "abs(7)")})
        return project

    return changed


def gaps(project):
    (project.outside / "far").unlink(missing_ok=True)
    return sorted((gap["kind"], gap["line"]) for gap in project.json("review", "HEAD")["gaps"])


def survived(*lines):
    return [("survived", line) for line in lines]


def test_after_a_further_test_the_older_ones_are_not_run_for_the_gap_that_is_left(fees):
    project = fees({"test_far.py": IMPORTS + RUNS_THROUGH})
    assert gaps(project) == survived(FEE, TAX) and (project.outside / "far").exists()
    project.write({"test_fees.py": ONLY_TYPES + OF_FEE})
    assert gaps(project) == survived(TAX) and not (project.outside / "far").exists()


def test_of_an_older_file_only_the_tests_that_noticed_are_run_again(fees):
    project = fees({"test_far.py": IMPORTS + RUNS_THROUGH + OF_FEE + OF_TAX})
    assert gaps(project) == gaps(project) == [] and not (project.outside / "far").exists()


def test_a_test_that_noticed_has_to_do_so_again(fees):
    project = fees({"test_far.py": IMPORTS + OF_FEE + OF_TAX})
    assert gaps(project) == []
    project.write({"test_far.py": IMPORTS + OF_FEE.replace("== 6", "is not None")})
    assert gaps(project) == survived(FEE, TAX)


def test_a_test_that_comes_back_as_it_was_on_the_base_is_asked(fees):
    project = fees({"test_far.py": IMPORTS + RUNS_THROUGH + OF_TAX})
    project.write({"test_far.py": IMPORTS + RUNS_THROUGH})
    assert gaps(project) == survived(FEE, TAX)
    project.write({"test_far.py": IMPORTS + RUNS_THROUGH + OF_TAX})
    assert gaps(project) == survived(FEE)


def test_older_tests_are_asked_again_once_their_data_has_changed(fees):
    reads = "\ndef test_table():\n    assert str(tax(5)) in Path('taxes' + '.csv').read_text()\n"
    project = fees({"test_far.py": IMPORTS + reads, "taxes.csv": "6,7,8"})
    assert gaps(project) == survived(FEE, TAX)
    project.write({"taxes.csv": "7"})
    assert gaps(project) == survived(FEE)


@pytest.mark.parametrize("ends", ["fail", "skip"])
def test_a_test_that_lacked_a_service_is_asked_once_it_passes(fees, ends):
    check = f"    os.path.exists(os.environ['OUTSIDE'] + '/service') or __import__('pytest').{ends}()\n"
    needs_it = OF_TAX.replace("    assert", check + "    assert")
    project = fees({"test_far.py": IMPORTS + needs_it + "\ndef test_green():\n    assert fee\n"})
    assert gaps(project) == gaps(project) == survived(FEE, TAX)
    assert "were not run" not in project.twinhook("review", "HEAD").text
    (project.outside / "service").touch()
    assert gaps(project) == survived(FEE)


def test_a_survivor_that_only_older_tests_come_to_is_not_taken_for_unreached_code(fees):
    project = fees({"test_fees.py": "", "test_far.py": IMPORTS + RUNS_THROUGH})
    assert gaps(project) == gaps(project) == survived(FEE, TAX)
