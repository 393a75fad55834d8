"""`suggest` for linters and type checkers."""

import json

import pytest

from twinhook.tools import tool_named

from project import require

CODE = "def fee(total: int) -> int:\n    return total\n"
STRICT_TS = dict.fromkeys(("strict", "noUncheckedIndexedAccess", "noUnusedLocals", "noImplicitReturns", "noEmit"), True)
ESLINT_RULES = {defect.rule: "error" for defect in tool_named("eslint").defects if defect.fits("a.js")}


@pytest.mark.parametrize(
    ("tool", "file", "options", "settings"),
    [
        ("ruff", "a.py", "check --select ALL --output-format concise", {}),
        ("mypy", "a.py", "--strict --warn-unreachable", {}),
        ("shellcheck", "a.sh", "--shell bash", {}),
        ("tsc", "a.ts", "", {"tsconfig.json": json.dumps({"compilerOptions": STRICT_TS})}),
        ("eslint", "a.js", "", {"eslint.config.mjs": f"export default [{json.dumps({'rules': ESLINT_RULES})}]"}),
    ],
)
def test_each_ready_made_defect_breaks_its_rule(project, tool, file, options, settings):
    require(tool)
    own = [defect for defect in tool_named(tool).defects if defect.fits(file)]
    project.write({**settings, file: "".join(defect.text for defect in own).encode()})
    said = project.run(tool, *options.split(), *([] if settings else [file])).text
    assert own and [defect.rule for defect in own if defect.rule not in said] == [], said


def test_only_the_rules_that_are_switched_on_are_tried_and_each_is_guarded(project):
    project.registry({"lint": {"run": "ruff check ."}})
    project.commit({"shop.py": CODE.replace("\n", "\r\n").encode(), "ruff.toml": 'lint.select = ["B", "T20"]\n'})
    found = project.json("suggest", "lint", "--write", writes=True)["suggestions"]
    assert [(each["expect"], each["written"]) for each in found] == [({"test": "B006"}, True), ({"test": "T201"}, True)]
    project.write({"shop.py": "SIZE = 1", "ruff.toml": 'lint.select = ["B"]\n'})
    assert project.verdicts(exit=1) == ["caught", "survived/weak"]


def test_a_source_folder_that_the_linter_leaves_out_is_a_gap(project):
    project.registry({"lint": {"run": "ruff check --select F401 shop"}})
    project.commit({"shop/fee.py": CODE, "jobs/mail.py": CODE})
    found = project.json("suggest", "lint")["suggestions"]
    assert {each["file"]: each["verdict"] for each in found} == {"shop/fee.py": "caught", "jobs/mail.py": "survived"}


def test_a_linter_whose_exit_code_is_lost_gets_no_twin(project):
    project.registry({"lint": {"run": "ruff check --select F401 . || true"}})
    project.commit({"shop.py": CODE})
    assert "the exit code was lost" in project.twinhook("suggest", "lint", "--write", exit=1).stdout


def test_a_checker_with_no_adapter_gets_ready_made_defects_too(project):
    project.registry({"format": {"run": "ruff format --check ."}})
    project.commit({"shop.py": CODE})
    project.twinhook("suggest", "format", "--write", writes=True)
    assert set(project.verdicts()) == {"caught"}
