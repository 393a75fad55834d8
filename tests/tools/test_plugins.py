"""Another package adds a tool and a language by entry points."""

import os
import shutil
import subprocess
import sys

import pytest

from project import CHECKOUT, replace, require

LAYERED = {
    ".importlinter": """
        [importlinter]
        root_package = shop

        [importlinter:contract:layers]
        name = Layers
        type = layers
        layers =
            shop.web
            shop.stock
    """,
    ".gitignore": "__pycache__/\n.import_linter_cache/\n",
    "shop/__init__.py": "",
    "shop/web.py": "PAGE = 1\n",
    "shop/stock.py": "LEFT = 1\n",
}
SPEC = "from twinhook.tools.spec import ToolSpec\n"
LANGUAGE = """
from twinhook.languages.php import Php
from twinhook.languages.syntax import Grammar

class IT(Php):
    name = "acme"
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """A folder in which the example is installed. Its own build backend writes the metadata, without a network."""
    source = shutil.copytree(CHECKOUT / "examples/plugin", tmp_path_factory.mktemp("build") / "plugin")
    target = tmp_path_factory.mktemp("installed")
    steps = ["egg_info", "--egg-base", target, "build_py", "--build-lib", target]
    subprocess.run([sys.executable, "-c", "import setuptools; setuptools.setup()", *steps], cwd=source, check=True)
    return target


def use(project, folder):
    project.env["PYTHONPATH"] += f"{os.pathsep}{folder}"


def test_the_examples_linter_tells_a_finding_from_a_syntax_error(project, example):
    require("lint-imports")
    upwards = replace("shop/stock.py", "LEFT = 1", "from shop import web")
    unreadable = replace("shop/stock.py", "LEFT = 1", "from shop import (")
    project.control("lint-imports", upwards, unreadable)
    project.commit(LAYERED)
    use(project, example)
    caught, broken = project.json("run", exit=1)["twins"][0]["mutations"]
    assert (caught["verdict"], caught["by"]) == ("caught", ["import-linter: Layers"])
    assert (broken["verdict"], broken["reason"]) == ("unattributed", "broken")


def test_the_examples_name_is_a_runner_only_where_it_is_installed(project, example):
    project.control("true", replace("shop/stock.py", "1", "2"), runner="import-linter")
    project.commit(LAYERED)
    assert "import-linter" in project.twinhook("run", "--dry-run", exit=2).stderr
    use(project, example)
    project.twinhook("run", "--dry-run")


def test_the_examples_language_counts_as_source(project, example):
    project.control("true", replace("limit.conf", "1", "2"))
    project.commit({"limit.conf": "1\n", "rules/limits.bzl": "MOST = 1\n", "checks/limits_test.bzl": "LEAST = 0\n"})
    assert "rules" not in project.twinhook("coverage").stdout
    use(project, example)
    report = project.twinhook("coverage").stdout
    assert "rules" in report and "checks" not in report


def test_a_plugins_own_tests_can_import_it_before_twinhook(project, example):
    use(project, example)
    program = """
        from twinhook_example.starlark import Starlark
        from twinhook_example.adapter import ImportLinter
        from twinhook import languages, tools

        print(type(languages.language_of("a.bzl")) is Starlark, tools.tool_of(["lint-imports"]) is ImportLinter)
    """
    project.write({"program.py": program})
    assert project.run(sys.executable, "program.py").text == "True True\n"


FAULTS = {
    "import": ("tools", "import acme_helper", "No module named 'acme_helper'"),
    "exit": ("tools", "raise SystemExit(0)", "SystemExit"),
    "type": ("tools", "IT = 1", "must be a ToolSpec"),
    "regex": ("tools", SPEC + "IT = ToolSpec('acme', banner='(')", "unterminated"),
    "programs": ("tools", SPEC + "IT = ToolSpec('acme', 'acme')", "`programs` must be a tuple"),
    "adapter": ("tools", SPEC + "IT = ToolSpec('acme', ('acme',), 'acme_plugin:Gone')", "Gone"),
    "ending": ("languages", LANGUAGE, "'.php' belongs to another language"),
    "grammar": ("languages", LANGUAGE + "    endings = ('.ac',)\n    grammar = Grammar('no_grammar')", "no_grammar"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_plugin_that_cannot_be_loaded_is_named(project, fault):
    group, code, cause = FAULTS[fault]
    metadata = project.outside / "installed/acme_checks-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-checks\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[twinhook.{group}]\nacme = acme_plugin:IT\n")
    (metadata.parent / "acme_plugin.py").write_text(code)
    use(project, metadata.parent)
    project.control("acme", replace("limit.conf", "1", "2"))
    project.commit({"limit.conf": "1\n"})
    said = project.twinhook("run", exit=2).text
    assert "`acme = acme_plugin:IT`" in said and "the package acme-checks" in said
    assert cause in said and "Traceback" not in said
