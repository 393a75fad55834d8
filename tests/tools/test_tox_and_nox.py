"""tox and nox: what their settings start, and the runners inside them."""

import shutil
import sys
from pathlib import Path

import pytest

from twinhook.commands.resolve import resolve
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles
from twinhook.tools.wrappers.nox.adapter import Nox
from twinhook.tools.wrappers.tox.adapter import Tox

from project import replace, require, search_path

STOCK = {
    "lib/stock.py": "def take(left, wanted):\n    return left if wanted > left else left - wanted\n",
    "test_stock.py": """
        import unittest, stock

        class Stock(unittest.TestCase):
            def test_oversells(self):
                self.assertEqual(stock.take(1, 2), 1)
    """,
    ".gitignore": "__pycache__/\n.*_cache/\n.tox/\n",
}
OVERSELLS = replace("lib/stock.py", "> left", "> 99")
MISSPELT = replace("lib/stock.py", "> left", "> lfet")
INI = """
    [tox]
    env_list = py3{11-12}-django{4, 5}, lint
    labels = static = lint
    [base]
    commands = pytest {posargs:tests}
    [testenv]
    commands =
        {[base]commands}
        django5: {envpython} manage.py \\
            check
        !django5: - mypy .
    [testenv:lint]
    change_dir = src
    commands = ruff check {toxinidir}
    [testenv:docs]
    commands = sphinx-build docs
"""
TOML = """
    [tool.tox]
    env_list = ["unit"]
    [tool.tox.env_run_base]
    commands = [["pytest", {replace = "posargs", default = ["tests"], extend = true}]]
    [tool.tox.env.types]
    commands = [["mypy", "{posargs:src}"]]
"""
NOXFILE = """
    import nox

    PLACES = ["src", "tests"]
    nox.options.sessions = ["tests"]

    def check(session):
        session.run("ruff", "check", *PLACES)

    @nox.session(python=["3.11", "3.12"])
    def tests(session):
        session.install(".")
        session.run("pytest", *session.posargs)
        session.notify("report")

    @nox.session(name="lint", tags=["static"])
    def style(session):
        check(session)

    @nox.session
    def report(session):
        session.run("coverage", "report")
"""


def tox_ini(runner):
    """An environment that uses this interpreter's packages, has its own `pass_env`, and sets its own PYTHONPATH."""
    return f"""
        [testenv:unit]
        skip_install = true
        allowlist_externals = *
        pass_env = PYTEST_DISABLE_PLUGIN_AUTOLOAD
        set_env = PYTHONPATH = lib
        commands = {sys.executable} -m {runner}
    """


def started(project, command):
    calls = resolve(Control("c", command), ProjectFiles(project.root)).calls
    return [" ".join(call.words) for call in calls if call.tool not in (Tox, Nox)]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_runner_inside_tox_is_read(project, runner):
    require("tox")
    project.write({**STOCK, "tox.ini": tox_ini(runner)})
    project.control("tox -e unit", OVERSELLS, MISSPELT)
    assert project.verdicts(exit=1, writes=True) == ["caught", "unattributed/crash"]


def test_a_tox_that_ignores_pythonpath_as_pipx_installs_it_is_read(bench):
    require("tox")
    interpreter = Path(shutil.which("tox", path=search_path())).resolve().with_name("python")
    bench.write(
        {**STOCK, "tox.ini": tox_ini("pytest"), "bin/tox": f"#!{interpreter} -E\nimport tox.run\ntox.run.run()\n"}
    )
    bench.project.env["PATH"] = f"{bench.project.root}/bin:{bench.project.env['PATH']}"
    assert bench.results(bench.see("tox -e unit")) == {"test_stock.py::Stock::test_oversells": "pass"}


def test_check_goes_through_the_registrys_tox(project):
    require("tox")
    project.registry({"tests": {"run": "tox -e unit"}})
    faulty = STOCK["lib/stock.py"].replace("> left", "> 99")
    project.commit({**STOCK, "tox.ini": tox_ini("pytest"), "lib/stock.py": faulty, "test_stock.py": ""})
    assert project.json("check", project.commit(STOCK), "--attempts", "1")["verdict"] == "verified"


def test_the_runner_inside_nox_is_read(project):
    noxfile = """
        import nox

        @nox.session(python=False)
        def unit(session):
            session.run("python", "-m", "pytest", env={"PYTHONPATH": "lib"})
    """
    project.write({**STOCK, "noxfile.py": noxfile})
    project.control("nox -s unit", OVERSELLS, MISSPELT)
    assert project.verdicts(exit=1) == ["caught", "unattributed/crash"]


def test_the_environments_are_those_that_tox_lists(project):
    require("tox")
    project.write({"tox.ini": INI})
    listed = project.run("tox", "list", "--no-desc", "-q").stdout.split()
    assert [task.name for task in Tox.tasks(".", ProjectFiles(project.root))] == listed


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("tox -e py312-django5", ["pytest tests", "python manage.py check"]),
        ("python -m tox run -epy312-django4 -- -k one", ["pytest -k one", "mypy ."]),
        ("tox -m static", ["ruff check ."]),
        ("tox -f py311 django5", ["pytest tests", "python manage.py check"]),
        ("tox -e lint,docs", ["ruff check .", "sphinx-build docs"]),
        ("tox list", []),
    ],
)
def test_a_call_of_tox_starts_the_commands_of_its_environments(project, command, calls):
    project.write({"tox.ini": INI})
    assert started(project, command) == calls


def test_toxs_settings_are_read_from_toml(project):
    project.write({"pyproject.toml": TOML})
    assert started(project, "tox") + started(project, "tox -e types") == ["pytest tests", "mypy src"]


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("nox", ["pytest", "coverage report"]),
        ("nox -s tests-3.12 -- -x", ["pytest -x", "coverage report"]),
        ("nox --sessions lint report", ["ruff check src tests", "coverage report"]),
        ("nox -t static", ["ruff check src tests"]),
        ("nox --list", []),
    ],
)
def test_a_call_of_nox_starts_the_commands_of_its_sessions(project, command, calls):
    project.write({"noxfile.py": NOXFILE})
    assert started(project, command) == calls


@pytest.mark.parametrize("name", ["tox.ini", "tox.toml", "noxfile.py"])
def test_settings_that_cannot_be_parsed_start_nothing(project, name):
    project.write({name: "[tox\n((("})
    assert started(project, "tox && nox") == []


def test_coverage_names_the_environments_and_sessions_that_no_control_runs(project):
    project.write({"pyproject.toml": TOML, "noxfile.py": NOXFILE})
    project.registry({"unit": {"run": "tox"}, "tests": {"run": "nox"}}, discover=["tox:*", "nox:*"])
    controls = project.json("coverage")["controls"]
    assert {each["id"] for each in controls if each["status"] == "unregistered"} == {"tox:types", "nox:lint"}
