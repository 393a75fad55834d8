"""`twinhook review`: what it lets through, what it compares with, and bad input."""

import sys

import pytest

from project import TWINHOOK, replace
from shop import NO_VAT, PRICE_TESTS, PRICES, SCRIPT_SHOP, runs

HOLLOW_SCRIPT = "#!/bin/sh\ntrue\n"
BUGGY = "def half(n):\n    return n / 3\n"
FIXED = BUGGY.replace("3", "2")
TEST = "from half import half\n\ndef test_half():\n    assert half(6) == 3\n"


def test_a_branch_of_words_runs_nothing(scripted):
    scripted.commit({"README.md": "Words"}, "Fix a typo")
    assert "nothing to prove" in scripted.twinhook("review", "main").text and runs(scripted) == 0


def test_work_on_the_base_since_the_branch_left_it_is_not_the_branchs(scripted):
    scripted.git("switch", "-q", "main")
    scripted.commit({"check.sh": HOLLOW_SCRIPT})
    scripted.git("switch", "-q", "work")
    assert "nothing has changed" in scripted.twinhook("review", "main").text


def test_a_renamed_control_and_mutation_bring_no_waiver(scripted):
    scripted.registry({"vat": {"run": "./check.sh", "twin": {"zero": NO_VAT}}})
    assert scripted.json("review", "main", "--no-waivers")["twins"][0]["verdict"] == "verified"


def test_a_dropped_mutation_that_is_still_caught_is_only_a_waiver(scripted):
    scripted.control("./check.sh")
    assert scripted.twinhook("review", "main").stdout.startswith("1 new waiver:\n  removed-mutation check:m1")


def test_no_waivers_refuses_a_new_waiver_and_not_an_old_one(scripted):
    scripted.control("./check.sh", NO_VAT, hook=False)
    scripted.twinhook("review", "main", "--no-waivers", exit=1)
    scripted.commit()
    scripted.write({"shop.conf": "vat = 20\n"})
    scripted.twinhook("review", "HEAD", "--no-waivers")


def test_a_defect_that_another_control_now_catches_is_not_a_weakening(scripted):
    scripted.registry({"check": {"run": "./check.sh"}, "other": {"run": "./other.sh"}})
    scripted.write({"check.sh": HOLLOW_SCRIPT, "other.sh": SCRIPT_SHOP["check.sh"]})
    assert scripted.json("review", "main")["weakened"] == []


def test_dropping_a_mutation_that_the_base_missed_too_does_not_block(scripted):
    scripted.control("./check.sh", NO_VAT, replace("shop.conf", "Rates", "Prices", exit=1))
    scripted.commit()
    scripted.control("./check.sh", NO_VAT)
    assert scripted.json("review", "HEAD")["weakened"] == []


def test_a_fix_that_a_later_commit_tests_is_verified(project):
    base = project.commit({"half.py": BUGGY})
    project.commit({"half.py": FIXED}, "Fix half")
    project.commit({"test_half.py": TEST}, "Test half")
    assert [fix["verdict"] for fix in project.json("review", base)["fixes"]] == ["verified"]


def test_a_title_makes_the_branch_one_claimed_fix(tested):
    more = PRICE_TESTS + "\n    def test_two():\n        assert price(2) == 20\n"
    tested.commit({"prices.py": PRICES.replace("count * 10", "10 * count"), "test_prices.py": more})
    report = tested.json("review", "main", "--title", "Fix the price", exit=1)
    assert [fix["verdict"] for fix in report["fixes"]] == ["rejected"]


def test_check_of_a_commit_keeps_the_verdict_that_its_trailer_waives(project):
    project.commit({"half.py": BUGGY})
    project.commit({"half.py": FIXED}, "Fix half\n\nNo-Twin: needs hardware")
    report = project.json("check", "HEAD")
    assert (report["verdict"], report["waiver"]) == ("rejected", "needs hardware")


def test_the_python_api_reviews(scripted):
    scripted.write({"check.sh": HOLLOW_SCRIPT})
    done = scripted.run(sys.executable, "-c", "import twinhook; print(twinhook.review_branch('main').verdict)")
    assert done.text == "rejected\n"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        (None, None),
        ("GITHUB_BASE_REF", "next"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", None),
        ("CI_DEFAULT_BRANCH", "next"),
        ("CHANGE_TARGET", "next"),
        ("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/next"),
        ("BITBUCKET_PR_DESTINATION_BRANCH", "next"),
        ("BUILDKITE_PULL_REQUEST_BASE_BRANCH", "next"),
    ],
)
def test_the_default_base_is_the_requests_target_or_the_remotes_default(scripted, variable, value):
    default = scripted.git("rev-parse", "HEAD")
    target = scripted.commit({"a.txt": "a"})
    scripted.commit({"b.txt": "b"})
    scripted.git("update-ref", "refs/remotes/origin/main", default)
    scripted.git("update-ref", "refs/remotes/origin/next", target)
    scripted.env |= {variable: value or target} if variable else {}
    assert scripted.json("review")["base"] == (target if variable else default)


@pytest.mark.parametrize(("variable", "value", "exit"), [("CI", "true", 2), ("TF_BUILD", "True", 2), ("CI", "0", 0)])
def test_ci_that_knows_no_base_is_told_to_name_one(scripted, variable, value, exit):
    scripted.commit({"check.sh": HOLLOW_SCRIPT})
    scripted.env[variable] = value
    assert ("twinhook review origin/main" in scripted.twinhook("review", exit=exit).text) == bool(exit)


@pytest.mark.parametrize("depth", [1, 2])
def test_the_remedy_for_a_shallow_checkout_works(scripted, depth):
    """As GitHub checks a pull request out. At depth 2 the base is there, and the branch's first commit is not."""
    scripted.commit({"a.txt": "a"}, "Fix it\n\nNo-Twin: no time")
    scripted.commit({"b.txt": "b"})
    scripted.git("switch", "-q", "--detach", "main")
    scripted.git("merge", "-q", "--no-ff", "--no-edit", "work")
    scripted.git("update-ref", "refs/pull/1/merge", "HEAD")
    scripted.git("init", "-q", "../ci")
    scripted.git("-C", "../ci", "remote", "add", "origin", scripted.root.as_uri())
    scripted.git("-C", "../ci", "fetch", "-q", f"--depth={depth}", "origin", "refs/pull/1/merge")
    scripted.git("-C", "../ci", "switch", "-q", "--detach", "FETCH_HEAD")
    call = ["review", "origin/main" if depth == 1 else "HEAD^"]
    remedy = scripted.twinhook(*call, cwd="../ci", exit=2).stderr.partition("run:  ")[2]
    assert scripted.run("sh", "-c", remedy, cwd="../ci").returncode == 0
    assert "no time" in scripted.twinhook(*call, cwd="../ci").stdout


def test_an_unknown_base_gets_one_line(scripted):
    assert scripted.twinhook("review", "mian", exit=2).text.splitlines() == [
        "Unknown revision `mian`. Check the spelling with `git log`, or fetch it."
    ]


def test_unrelated_histories_get_one_line(scripted):
    scripted.git("checkout", "-q", "--orphan", "other")
    scripted.commit(message="Start again")
    (line,) = scripted.twinhook("review", "main", exit=2).text.splitlines()
    assert "no common ancestor" in line


def test_a_base_whose_registry_is_invalid_is_named_and_the_branch_is_still_judged(scripted):
    base = scripted.commit({"twinhook.yaml": "version: 1\ncontrls: {}\n"})
    scripted.control("./check.sh", NO_VAT)
    report = scripted.json("review", base)
    assert "twinhook.yaml:2" in report["warnings"][0]["text"] and report["twins"][0]["verdict"] == "verified"


def test_a_branch_that_breaks_the_registry_exits_2(scripted):
    scripted.write({"twinhook.yaml": "version: 1\ncontrls: {}\n"})
    assert "twinhook.yaml:2" in scripted.twinhook("review", "main", "--html", "../r.html", exit=2).text


def test_a_folder_outside_git_gets_one_line(project):
    done = project.run(*TWINHOOK, "review", cwd="..")
    assert (done.returncode, len(done.text.splitlines())) == (2, 1)
