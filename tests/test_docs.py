"""The examples in the README and the manual work."""

import re
import shlex
import sys

import click
import pytest

import twinhook
from twinhook.cli.main import COMMANDS, group

from project import CHECKOUT
from shop import PYTHON_SHOP

PAGES = [CHECKOUT / "README.md", CHECKOUT / "SECURITY.md", *sorted(CHECKOUT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def without_times(text):
    return [re.sub(r"\s+[\d.]+s$", "", line) for line in text.splitlines() if not line.startswith("Logs:")]


@pytest.fixture
def first_screen(project):
    project.commit({**PYTHON_SHOP, "twinhook.yaml": blocks(PAGES[0], "yaml")[0]})
    return project


def test_the_readmes_first_twin_gives_the_output_that_it_shows(first_screen):
    command, _, shown = blocks(PAGES[0], "console")[0].partition("\n")
    said = first_screen.twinhook(*command.removeprefix("$ twinhook").split()).stdout
    assert without_times(said) == without_times(shown)


def test_the_python_example_runs(first_screen):
    (example,) = blocks(CHECKOUT / "docs/running.md", "python")
    done = first_screen.run(sys.executable, "-c", example)
    assert (done.returncode, done.text) == (0, "tests verified ['caught']\n")


@every_page
def test_every_command_and_option_that_is_shown_exists(page):
    text = "\n".join([*blocks(page, "sh"), *re.findall(r"`(twinhook [^`]+)`", page.read_text())])
    for line in re.findall(r"(?:^|&& )twinhook ([a-z][^#&|>\n]*)", text, re.MULTILINE):
        name, *words = shlex.split(line.rstrip("\\ "))
        assert name in COMMANDS
        command = group.get_command(click.Context(group), name)
        known = {"--help", *(option for parameter in command.params for option in parameter.opts)}
        assert {word.partition("=")[0] for word in words if re.match(r"--\w", word)} <= known, line


@every_page
def test_every_whole_registry_loads(page, tmp_path):
    for text in blocks(page, "yaml"):
        if re.search(r"^(controls|fixes|wrap):", text, re.MULTILINE):
            (tmp_path / "twinhook.yaml").write_text(text if "version: 1" in text else f"version: 1\n{text}")
            assert twinhook.load(tmp_path / "twinhook.yaml").files[0] == "twinhook.yaml"


@every_page
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
