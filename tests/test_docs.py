"""The examples in the README and the manual work, and the manual's lists agree with the source."""

import ast
import functools
import re
import shlex
import sys
import tomllib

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


def test_the_readmes_audit_gives_the_output_that_it_shows(project):
    project.write({file.name: file.read_bytes() for file in (CHECKOUT / "examples/audit").glob("*.py")})
    assert project.twinhook("audit", exit=1).stdout == blocks(PAGES[0], "console")[0].partition("\n")[2]


def test_the_readmes_hollow_test_is_blocked_in_the_words_that_it_shows(project):
    project.commit(PYTHON_SHOP)
    project.twinhook("install")
    feature = (CHECKOUT / "examples/feature/shipping.py").read_text()
    project.stage({"shipping.py": feature, "test_shipping.py": blocks(PAGES[0], "python")[0]})
    command, _, shown = blocks(PAGES[0], "console")[1].partition("\n")
    done = project.run(*shlex.split(command.removeprefix("$ ")))
    assert (done.returncode, done.text) == (1, shown)


def test_the_readmes_first_twin_gives_the_output_that_it_shows(first_screen):
    command, _, shown = blocks(PAGES[0], "console")[2].partition("\n")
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


def test_the_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in CHECKOUT.glob("docs/*.md")} <= {file for file, _ in links(PAGES[0])}


@functools.cache
def modules():
    return {path: ast.parse(path.read_text()) for path in CHECKOUT.glob("twinhook/**/*.py")}


def strings(tree):
    """List the string literals, and the fixed pieces of f-strings. Docstrings are left out."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


@functools.cache
def wording():
    return ["\0".join(strings(tree)) for tree in modules().values()]


def messages(page):
    return re.findall(r"^### (.*)", page.read_text(), re.MULTILINE) if page.name == "troubleshooting.md" else []


@from_every_page(messages)
def test_every_message_under_troubleshooting_is_in_the_source(page, item):
    pieces = [piece.strip() for piece in item.split("…")]
    assert any(all(piece in module for piece in pieces) for module in wording()), item


# twinhook sets these for its own probes and helpers.
INTERNAL = {
    f"TWINHOOK_{name}"
    for name in (
        *("AVA", "ESLINT", "JEST", "MOCHA", "NODE_TEST", "PLAYWRIGHT", "PYTEST", "PYTEST_OWNER", "RSPEC", "UNITTEST"),
        *("VITEST", "COMMAND", "COPY", "MAIN_CHECKOUT", "NOTING", "ORIGIN", "RELAY", "RUN_"),
    )
}


def variables_read(tree):
    """Find the names that a module looks up in its own environment, also through one of its constants."""
    constants = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name("map"), args=[place, key]) | ast.Call(func=place, args=[key, *_]):
                pass
            case ast.Subscript(value=place, slice=key) | ast.Compare(left=key, comparators=[place]):
                pass
            case _:
                continue
        if isinstance(place, ast.Attribute) and ast.unparse(place) in ("os.environ", "os.environ.get", "os.getenv"):
            yield from strings(constants.get(ast.unparse(key), key))


def test_the_list_of_environment_variables_is_what_the_source_reads():
    found = set()
    for path, tree in modules().items():
        found.update(re.findall(r"\bTWINHOOK_[A-Z_]+", " ".join(strings(tree))))
        if not any(folder.startswith("probe") for folder in path.relative_to(CHECKOUT).parent.parts):
            found.update(variables_read(tree))  # A probe reads the control's environment, not twinhook's.
    for template in filter(lambda path: path.is_file(), CHECKOUT.glob("hooks/**/*")):
        found.update(re.findall(r"\bTWINHOOK_[A-Z_]+", template.read_text()))
    table = (CHECKOUT / "docs/environment.md").read_text().partition("## Environment variables")[2]
    first_column = " ".join(re.findall(r"^\| ([^|]+)", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_column)) == found - INTERNAL


def test_the_list_of_versions_has_the_python_that_the_package_requires():
    oldest = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["requires-python"].removeprefix(">=")
    assert f"| Python, for twinhook | {oldest} or later |" in (CHECKOUT / "docs/environment.md").read_text()
