"""Each thing has one owner. `make lint` checks the direction of imports, and these tests check the rest."""

import ast
import re
from collections import Counter

from twinhook import tools
from twinhook.languages import LANGUAGES

from project import CHECKOUT

PACKAGE = CHECKOUT / "twinhook"
MODULES = {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}
LISTED = tools.RUNNERS | tools.TASK_RUNNERS
# `pre-commit` is also the name of one of git's stages, and a key of the registry.
TOOL_WORDS = {*LISTED, *(program for programs in LISTED.values() for program in programs)} - {
    "pre-commit",
    "pre_commit",
}
TOOL_WORDS |= {"node_modules", "__pycache__", "pyvenv.cfg", "package.json", "Makefile", "PYTHONPATH", "NODE_OPTIONS"}
ENDINGS = tuple(ending for language in LANGUAGES for ending in language.endings)
MAY_NAME_THEM = (
    "tools/",
    "languages/",
    "demo.py",  # It names the files of its own examples.
    "evidence/format_1.py",  # Stored files rest on what it says of two runners.
)
OF_TWINHOOK_ITSELF = {("cli/reporting.py", "junit"), ("reports/html.py", "report.js"), ("__main__.py", "PYTHONPATH")}
"""Its own reports, and its own interpreter."""


def values(module):
    """List the texts that code could decide on. A sentence is for a person, and so is a docstring."""
    texts = (node.value for node in ast.walk(module) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return [text for text in texts if " " not in text.strip()]


def named_tools_and_endings(module):
    words = (word for text in values(module) for word in re.split(r"[|()]", text.replace("\\", "").rstrip("$")))
    return [word for word in words if word in TOOL_WORDS or word.endswith(ENDINGS)]


def test_the_search_finds_a_tools_name_and_a_file_ending():
    code = 'if runner == "pytest" or path.endswith(".rs") or re.match(r"a|(jest)", path): print("no pytest here")'
    assert sorted(named_tools_and_endings(ast.parse(code))) == [".rs", "jest", "pytest"]


def test_only_tools_and_languages_decide_on_a_tools_name_or_a_file_ending():
    outside = {name: module for name, module in MODULES.items() if not name.startswith(MAY_NAME_THEM)}
    found = {(name, word) for name, module in outside.items() for word in named_tools_and_endings(module)}
    assert len(outside) > 100 and found - OF_TWINHOOK_ITSELF == set()


def test_no_two_classes_have_one_name():
    classes = (node for module in MODULES.values() for node in module.body if isinstance(node, ast.ClassDef))
    counts = Counter(node.name for node in classes if not node.name.startswith("_"))
    assert len(counts) > 100 and [name for name, count in counts.items() if count > 1] == []


def test_only_the_trial_runs_a_world():
    def observes(module):
        return any(isinstance(node, ast.Attribute) and node.attr == "observe" for node in ast.walk(module))

    assert [name for name, module in MODULES.items() if observes(module)] == ["engine/trial.py"]


def test_each_class_says_its_job():
    classes = (node for module in MODULES.values() for node in ast.walk(module) if isinstance(node, ast.ClassDef))
    assert [node.name for node in classes if not ast.get_docstring(node)] == []
