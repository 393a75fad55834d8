import json
import sys

import pytest

from twinhook import tools
from twinhook.commands.resolve import resolve
from twinhook.registry.definition import RUNNERS
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles

SCRIPTS = {
    "test": "cross-env NODE_OPTIONS=--no-warnings jest --ci",
    "unit": "npm run test",
    "all": "tsc && eslint . && vitest run",
    "lint": "eslint .",
    "prelint": "./generate",
    "loop": "npm run loop",
}


@pytest.fixture
def found(tmp_path):
    (tmp_path / "web").mkdir()
    (tmp_path / "package.json").write_bytes(b"\xef\xbb\xbf" + json.dumps({"scripts": SCRIPTS}).encode())
    (tmp_path / "web/package.json").write_text('{"scripts": {"test": "ava"}}')
    return lambda command, **keys: resolve(Control("c", command, **keys), ProjectFiles(tmp_path))


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        (("python3.12", "-X", "dev", "-m", "pytest"), "pytest"),
        ("uv run --with pytest-cov -p 3.12 pytest -q", "pytest"),
        ("poetry run coverage run --source src -m unittest discover", "unittest"),
        ("CI=1 env -u HOME A='b c' .venv/bin/mypy src/*.py 2>&1", "mypy"),
        ("uvx ruff@0.6 check .", "ruff"),
        ("npm test", "jest"),
        ("npm t -- --silent", "jest"),
        ("npm run -s unit", "jest"),
        ("yarn test", "jest"),
        ("pnpm vitest run", "vitest"),
        ("pnpm exec tsc --noEmit", "tsc"),
        ("npx -y eslint@9 .", "eslint"),
        ("npm --prefix web test", "tap"),
        ("cd web && npm test", "tap"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("c8 node --test 'test/**/*.js'", "node-test"),
        ("go -C api test $(go list ./... | grep -v vendor)", "go-test"),
        ("cargo +stable test  # the fast ones", "cargo-test"),
        (("bash", "-c", "shellcheck *.sh"), "shellcheck"),
    ],
)
def test_a_tool_is_found_behind_its_wrappers(found, command, runner):
    detected = found(command)
    assert (detected.tool.name, detected.direct) == (runner, True)


@pytest.mark.parametrize(
    ("command", "others"),
    [
        ("./check.sh pytest", []),
        ("node jest.js", []),
        ("echo ruff check", []),
        ("ruff format --check", []),
        ("go vet ./...", []),
        ("npm run loop", []),
        ("npm test --workspace web", []),
        ("pytest || true", []),
        ("ruff check | grep F", []),
        ("go test > log", []),
        ("mypy . | tee log", ["mypy"]),
        ("git ls-files '*.sh' | xargs shellcheck", ["shellcheck"]),
        ("npm run lint", ["eslint"]),
        ("npm run all", ["tsc", "eslint", "vitest"]),
    ],
)
def test_anything_more_than_one_tool_is_a_script_whose_tools_are_still_read(found, command, others):
    detected = found(command)
    assert (detected.tool, detected.direct) == (None, False)
    assert [tool.name for tool in detected.tools if tool.name in RUNNERS] == [
        "pytest",
        "unittest",
        "node-test",
        *others,
    ]


def test_runner_overrides_the_command(found):
    assert found("pytest", runner="script").tools == ()
    chosen = found("./ci.sh", runner="jest")
    assert (chosen.tool.name, chosen.direct) == ("jest", False)


@pytest.mark.parametrize("text", ["{", "[]", '{"scripts": ["test"]}', "[" * 100_000], ids=lambda text: text[:20])
def test_a_package_json_that_cannot_be_read_has_no_scripts(found, tmp_path, text):
    (tmp_path / "package.json").write_text(text)
    assert found("npm test").tool is None


def test_every_runner_of_the_registry_has_an_adapter():
    assert {tool.name for tool in tools.all_tools()} == set(RUNNERS) - {"script"}


def test_each_test_runner_is_listed_under_its_own_language():
    assert all(runner in tools.runners_for(runner.language) for runner in tools.test_runners())


def test_a_script_imports_only_the_tools_that_are_always_prepared(project):
    program = """
        import pathlib, sys
        from twinhook import tools
        from twinhook.commands.resolve import resolve
        from twinhook.registry.model import Control
        from twinhook.tools.project import ProjectFiles

        resolve(Control("c", "./check.sh"), ProjectFiles(pathlib.Path()))
        print(*(name for name in tools.RUNNERS if f".{name.replace('-', '_')}.adapter" in " ".join(sys.modules)))
    """
    project.write({"program.py": program})
    assert project.run(sys.executable, "program.py").text == "pytest unittest node-test\n"
