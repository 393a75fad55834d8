"""Every runner works inside the fence with no setting, from a home folder in which it has never run."""

import functools
import http.server
import os
import sys
import threading
import zipfile

import pytest
from tools.test_conformance import TOOLS

from twinhook.process.fence.rules import FenceRules
from twinhook.tools import caches

from project import link_node_packages, replace, require

LIMIT = {"app.conf": "limit = 5\n"}
IGNORED = "__pycache__\n.*_cache\nnode_modules\ntarget\nbuild\nCargo.lock\nout.xml\n.tox\n"


@pytest.mark.parametrize("name", [name for name in TOOLS if name != "mocha-2"])
def test_a_runner_catches_its_mutation_and_is_refused_nothing(user, name):
    tool = TOOLS[name]
    require(*tool.needs)
    if "package.json" in tool.files or name in ("eslint", "tsc"):
        link_node_packages(user.root)
    if tool.set_up:
        tool.set_up(user)
    user.commit({**tool.files, ".gitignore": IGNORED})
    user.control(tool.command, replace(tool.source, *tool.edits["assertion"]), **tool.control)
    (twin,) = user.json("run")["twins"]
    assert twin["fenced"] and [twin["baseline"]["refused"], twin["mutations"][0]["refused"]] == [None, None]


@pytest.fixture
def index(tmp_path):
    """A package index on the loopback with one wheel. Its `requests` are the paths that were asked for."""
    (tmp_path / "index/limits").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "index/limits/limits-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("limits.py", "LIMIT = 5\n")
        wheel.writestr("limits-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: limits\nVersion: 1\n")
        wheel.writestr("limits-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("limits-1.dist-info/RECORD", "")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "index")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.requests, server.url = requests, f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


def with_index(user, index):
    user.env = {name: value for name, value in user.env.items() if not name.startswith("PIP_")}
    user.env |= {"PIP_INDEX_URL": index.url, "PIP_CONFIG_FILE": os.devnull}


def test_tox_installs_its_packages_in_each_copy_with_no_setting(user, index):
    require("tox")
    with_index(user, index)
    tests = """
        import unittest, limits, shop

        class Shop(unittest.TestCase):
            def test_limit(self):
                self.assertEqual(shop.LIMIT, limits.LIMIT)
    """
    settings = "[testenv:unit]\nskip_install = true\ndeps = limits\ncommands = python -m unittest\n"
    user.commit({"shop.py": "LIMIT = 5\n", "test_shop.py": tests, "tox.ini": settings, ".gitignore": IGNORED})
    user.control("tox -e unit", replace("shop.py", "5", "8"), replace("shop.py", "5", "9"))
    assert user.verdicts("--jobs", "2") == ["caught"] * 2 and "/limits/" in index.requests


def test_pre_commit_installs_the_environment_of_a_hook_with_no_setting(user, index):
    require("pre-commit")
    with_index(user, index)
    backend = """
        import zipfile

        def build_wheel(folder, *_, **__):
            with zipfile.ZipFile(folder + "/hook-1-py3-none-any.whl", "w") as wheel:
                wheel.writestr("hook-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: hook\\nVersion: 1\\n")
                wheel.writestr("hook-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nTag: py3-none-any\\n")
                wheel.writestr("hook-1.dist-info/RECORD", "")
            return "hook-1-py3-none-any.whl"
    """
    entry = "python -c \"import limits; exit(str(limits.LIMIT) not in open('app.conf').read())\""
    hooks = type(user)(user.home, "hooks")
    revision = hooks.commit({
        "backend.py": backend,
        "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        ".pre-commit-hooks.yaml": f"- id: limit\n  name: limit\n  language: python\n  entry: {entry}\n",
    })  # fmt: skip
    config = f"""
        repos:
        - repo: {hooks.root}
          rev: {revision}
          hooks: [{{id: limit, additional_dependencies: [limits]}}]
    """
    user.commit({**LIMIT, ".pre-commit-config.yaml": config})
    user.control(None, replace("app.conf", "5", "9"), pre_commit="limit")
    assert user.verdicts() == ["caught"] and "/limits/" in index.requests


def test_the_network_is_open_to_the_fetcher_alone_and_its_tests_stay_fenced(user, index):
    with_index(user, index)
    fetch = f"[ -e got ] || {sys.executable} -m pip download -q --dest got limits"
    reach = f"echo 'GET /from-a-test' > /dev/tcp/127.0.0.1/{index.server_port}"
    user.commit(LIMIT)
    user.control(f"{fetch}; {reach}; [ -e got ] && grep -q 5 app.conf", replace("app.conf", "5", "9", exit=1))
    assert user.verdicts() == ["caught"] and "/from-a-test" not in index.requests


@pytest.mark.parametrize(
    ("line", "fetches"),
    [
        ("python3.12 -I -m pip install pytest ", True),
        ("python /x/pip/__pip-runner__.py install --ignore-installed setuptools ", True),
        ("python -mpip install . ", True),
        ("uv sync ", True),
        ("cargo test ", True),
        ("npm ci ", True),
        ("git-remote-https origin https://example.org/hooks ", True),
        ("python -m pytest -k install ", False),
        ("shop.test -test.v ", False),
        ("cargo publish ", False),
        ("npm publish ", False),
        ("node /p/node_modules/.bin/jest ", False),
    ],
)
def test_a_fetcher_is_known_by_its_command_line(line, fetches):
    assert FenceRules(fetchers=caches.FETCHERS).is_fetcher(line) == fetches


def test_a_cache_that_is_set_to_the_home_folder_does_not_open_it(tmp_path):
    found = caches.cache_folders({"HOME": str(tmp_path / "home"), "PIP_CACHE_DIR": str(tmp_path), "PATH": ""})
    assert str(tmp_path.resolve()) not in found
