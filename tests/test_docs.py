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

PAGES = [
    CHECKOUT / "README.md",
    CHECKOUT / "SECURITY.md",
    CHECKOUT / "CHANGELOG.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def without_times(text):
    return [re.sub(r"\s+[\d.]+s$", "", line) for line in text.splitlines() if not line.startswith("Logs:")]


@pytest.fixture
def first_screen(project):
    project.commit({**PYTHON_SHOP, "twinhook.yaml": blocks(PAGES[0], "yaml")[0]})
    return project


def test_the_readmes_hollow_test_is_blocked_in_the_words_that_it_shows(project):
    project.commit(PYTHON_SHOP)
    project.twinhook("install")
    feature = (CHECKOUT / "examples/feature/shipping.py").read_text()
    project.stage({"shipping.py": feature, "test_shipping.py": blocks(PAGES[0], "python")[0]})
    command, _, shown = blocks(PAGES[0], "console")[0].partition("\n")
    done = project.run(*shlex.split(command.removeprefix("$ ")))
    assert (done.returncode, done.text) == (1, shown)


def test_the_readmes_first_twin_gives_the_output_that_it_shows(first_screen):
    command, _, shown = blocks(PAGES[0], "console")[1].partition("\n")
    said = first_screen.twinhook(*command.removeprefix("$ twinhook").split()).stdout
    assert without_times(said) == without_times(shown)


def test_the_python_example_runs(first_screen):
    (example,) = blocks(CHECKOUT / "docs/running.md", "python")
    done = first_screen.run(sys.executable, "-c", example)
    assert (done.returncode, done.text) == (0, "tests verified ['caught']\n")


def from_every_page(find):
    """Make one case of each thing that is found, so that no case can pass for want of anything to look at."""
    cases = [pytest.param(page, item, id=f"{page.name}-{n}") for page in PAGES for n, item in enumerate(find(page))]
    assert cases, f"{find.__name__} finds nothing in the manual"
    return pytest.mark.parametrize(("page", "item"), cases)


def command_lines(page):
    text = "\n".join([*blocks(page, "sh"), *re.findall(r"`(twinhook [^`]+)`", page.read_text())])
    return dict.fromkeys(re.findall(r"(?:^|&& )twinhook ([a-z][^#&|>\n]*)", text, re.MULTILINE))


def registries(page):
    return [text for text in blocks(page, "yaml") if re.search(r"^(controls|fixes|wrap|share):", text, re.MULTILINE)]


def links(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    return dict.fromkeys(re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose))


@from_every_page(command_lines)
def test_every_command_and_option_that_is_shown_exists(page, item):
    name, *words = shlex.split(item.rstrip("\\ "))
    assert name in COMMANDS
    command = group.get_command(click.Context(group), name)
    known = {"--help", *(option for parameter in command.params for option in parameter.opts)}
    assert {word.partition("=")[0] for word in words if re.match(r"--\w", word)} <= known


@from_every_page(registries)
def test_every_whole_registry_loads(page, item, tmp_path):
    (tmp_path / "twinhook.yaml").write_text(item if "version: 1" in item else f"version: 1\n{item}")
    assert twinhook.load(tmp_path / "twinhook.yaml").files[0] == "twinhook.yaml"


@from_every_page(links)
def test_every_link_leads_somewhere(page, item):
    file, anchor = item
    target = page.parent / file if file else page
    assert target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
    assert anchor in ["", *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)]
