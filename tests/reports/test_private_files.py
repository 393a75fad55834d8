"""Reports overwrite no tracked file, and tell nothing of an ignored one beyond the mutated line."""

import os

import pytest

import twinhook

from project import replace

ENV = "PAYMENT_KEY=made-up-private-value\nMAX_RETRIES=3\n"
FEWER = replace(".env", "RETRIES=3", "RETRIES=0", exit=1)


@pytest.fixture
def shop(project):
    project.control("grep -q RETRIES=3 .env", FEWER)
    project.commit({".gitignore": ".env\n", ".env": ENV, "notes.md": "mine\n", "out/summary.md": ""})
    return project


def all_that_is_written(project):
    out = project.outside / "out"
    project.twinhook("run", "--out", out, "--html", out / "page", "--junit", out / "junit", "--sarif", out / "sarif")
    return b"".join(file.read_bytes() for file in [*out.iterdir(), project.root / ".git/twinhook/ledger.sqlite"])


@pytest.mark.parametrize(
    ("option", "place"), [("--junit", "notes.md"), ("--sarif", "out/../notes.md"), ("--out", "out")]
)
def test_a_tracked_file_is_refused_as_a_report(shop, option, place):
    assert "git tracks" in shop.twinhook("run", option, place, exit=2).text


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_to_a_tracked_file_is_refused_as_a_report(shop, link):
    link(shop.root / "notes.md", shop.root / "page.html")
    assert "git tracks" in shop.twinhook("run", "--html", "page.html", exit=2).text


def test_the_mutated_line_of_an_ignored_file_is_shown(shop):
    assert b"+MAX_RETRIES=0" in all_that_is_written(shop)


@pytest.mark.parametrize(
    "mutation",
    [
        FEWER,
        {"remove": {"file": ".env"}, "expect": {"exit": 1}},
        {"move": {"file": ".env", "to": "env.txt"}, "expect": {"exit": 1}},
    ],
)
def test_its_other_lines_are_in_no_diff_and_no_quoted_output(shop, mutation):
    shop.control("cat .env; grep -q RETRIES=3 .env || exit 1", mutation)
    assert b"made-up-private-value" not in all_that_is_written(shop)


def committable(project):
    return "".join(map(project.read, project.git("ls-files", "--cached", "--others", "--exclude-standard").split()))


@pytest.mark.parametrize("command", ["show check", "show check --json"])
def test_a_mutation_is_shown_without_the_other_lines(shop, command):
    said = shop.twinhook(*command.split()).text
    assert "+MAX_RETRIES=0" in said and "made-up-private-value" not in said


def test_a_dry_run_holds_none_of_the_other_lines(shop):
    (planned,) = twinhook.dry_run(twinhook.load(shop.root))
    assert planned.mutations[0].diff.endswith("@@\n-MAX_RETRIES=3\n+MAX_RETRIES=0\n")


def test_a_repair_is_shown_and_written_without_the_other_lines(shop):
    shop.control("grep -q 'RETRIES = 3' .env", replace(".env", "MAX_RETRIES=3", "MAX_RETRIES=0", exit=1))
    shop.write({".env": ENV.replace("=3", " = 3")})
    said = shop.twinhook("repair", "--json", writes=True).text
    assert "+MAX_RETRIES = 0" in said and "made-up-private-value" not in said + committable(shop)


def test_a_fix_of_a_file_that_is_now_ignored_is_mined_without_its_other_lines(project):
    project.registry({"c": {"run": "grep -q A=1 a.conf || { cat a.conf; echo A is wrong; exit 1; }"}})
    project.commit({"a.conf": "A=0\nx\nKEY=\ny\nB=0\n"})
    project.commit({"a.conf": "A=1\nx\nKEY=\ny\nB=1\n"}, "Fix the settings")
    project.git("rm", "--cached", "a.conf")
    project.commit({".gitignore": "a.conf\n", "a.conf": "A=1\nx\nKEY=made-up-private-value\ny\nB=1\n"})
    said = project.twinhook("mine", "--write", "--json", writes=True).text
    assert project.verdicts() == ["caught"] and "made-up-private-value" not in said + committable(project)


def test_an_ignored_file_is_refused_as_a_typed_defect(shop):
    assert "git ignores .env" in shop.twinhook("add", "check", "x", "--from-edit", ".env", exit=2).stderr


def test_nothing_is_suggested_in_an_ignored_file(shop):
    assert "made-up-private-value" not in shop.twinhook("suggest", "check", "--write", "--json", exit=1).text
