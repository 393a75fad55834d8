"""What the shared modules collect from the tools' declarations."""

import re
import sys
import tempfile

import pytest

from twinhook import tools
from twinhook.tools import caches

from project import CHECKOUT

SHARED = [
    *("pytest-of-ann", "pytest-of-ann/pytest-12", "pytest-of-ann/pytest-current", "pytest-of-ann/pytest-12/.lock"),
    *("pytest-of-ann/garbage-1f2e", "pytest-of-ann/garbage-1f2e/test_a0/db", "jest_rs", "jest_rs/haste-map-1"),
    *("node-compile-cache/v22/1f", "v8-compile-cache-1000/11.3", "tsx-1000/17-ab"),
    *("playwright-transform-cache-1000/ab/c.js", "hsperfdata_ann/4711"),
]
NOT_SHARED = [
    *("shop.lock", "pytest-of-ann/pytest-12/test_a0", "pytest-of-ann/pytest-12/test_a0/.lock"),
    *("pytest-of-ann/pytest-12/jest_rs", "pytest-of-ann/pytest-current/db", "shop/tsx-1000", "jest"),
]


@pytest.mark.parametrize("path", [*SHARED, *NOT_SHARED])
def test_only_the_tools_own_files_in_the_temp_folder_are_shared(path):
    assert bool(re.search(caches.shared_temp(), f"{tempfile.gettempdir()}/{path}")) == (path in SHARED)


def test_the_same_names_outside_the_temp_folder_are_not_shared():
    assert not re.search(caches.shared_temp(), "/srv/tmp/jest_rs")


def test_every_tools_folder_is_listed():
    folders = (CHECKOUT / "twinhook/tools").glob("*/*/adapter.py")
    assert {file.parent.name.replace("_", "-") for file in folders} == {*tools.RUNNERS, *tools.TASK_RUNNERS}


def test_collecting_the_facts_imports_no_adapter_and_no_package_metadata(project):
    program = """
        import sys
        from twinhook.tools import build_folders, caches, copy_environment, messages, toolchain

        print([name for name in sys.modules if name.endswith((".adapter", "importlib.metadata"))])
    """
    project.write({"program.py": program})
    assert project.run(sys.executable, "program.py").text == "[]\n"
