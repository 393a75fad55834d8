"""Reports overwrite no tracked file, and tell nothing of an ignored one beyond the mutated line."""

import os

import pytest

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
