"""A new user's way through init, the hooks, check, mine and run, with each kind of runner."""

import json
from dataclasses import dataclass

import pytest

from project import CHECKOUT, replace, require


@dataclass
class Stack:
    needs: str
    files: dict
    source: tuple[str, str]
    """The path and the text of the code, in which OVER stands for the comparison."""
    spec: tuple[str, str]
    """The path and the text of the tests. NEW stands for the added one."""
    test: str
    """The added test, in which ORDER stands for the size of the order."""
    detected: str | None
    """The command that init writes."""

    def with_code(self, over):
        return {self.source[0]: self.source[1].replace("OVER", over)}

    def with_test(self, order=None):
        return {self.spec[0]: self.spec[1].replace("NEW", self.test.replace("ORDER", str(order)) if order else "")}


def package(**keys):
    return json.dumps({"name": "shop", **keys})


FEE = "exports.fee = (n) => (n OVER 10 ? 5 : 9);\n"
MOCHA = (
    'const assert = require("assert"), { fee } = require("../fee");\nit("one", () => assert.equal(fee(1), 9));\nNEW\n'
)
MOCHA_TEST = "it(`bulk at ${Date.now()}`, () => assert.equal(fee(ORDER), 5));"
WORKSPACES = {
    "libs/a/package.json": package(name="a", scripts={"test": "mocha"}),
    "libs/b/package.json": package(name="b", scripts={"test": "node --test"}),
    "libs/b/b.test.js": 'require("node:test")("b", () => {});\n',
}
IN_WORKSPACE = (("libs/a/fee.js", FEE), ("libs/a/test/fee.js", MOCHA), MOCHA_TEST)
PHP_CONTROL = {"run": "phpunit --log-junit out.xml tests", "report": "out.xml", "outputs": ["out.xml"]}
STACKS = {
    "mocha": Stack(
        "mocha", {"package.json": package(scripts={"test": "c8 --100 mocha"})},
        ("fee.js", FEE), ("test/fee.js", MOCHA), MOCHA_TEST, "npm test",
    ),
    "npm-workspaces": Stack(
        "mocha", {"package.json": package(workspaces=["libs/*"]), **WORKSPACES},
        *IN_WORKSPACE, "npm run test --workspaces --if-present",
    ),
    "pnpm-workspaces": Stack(
        "pnpm", {"package.json": package(), "pnpm-workspace.yaml": "packages: [libs/*]\n", **WORKSPACES},
        *IN_WORKSPACE, "pnpm -r run test",
    ),
    "playwright": Stack(
        "playwright", {"package.json": package(scripts={"e2e": "playwright test"})}, ("fee.js", FEE),
        (
            "e2e/fee.spec.js",
            'const { test, expect } = require("@playwright/test"), { fee } = require("../fee");\n'
            'test("one", () => expect(fee(1)).toBe(9));\nNEW\n',
        ),
        'test("bulk", () => expect(fee(ORDER)).toBe(5));', "npm run e2e",
    ),
    "rspec": Stack(
        "rspec", {}, ("lib/fee.rb", "def fee(n)\n  n OVER 10 ? 5 : 9\nend\n"),
        (
            "spec/fee_spec.rb",
            'require "fee"\ndescribe "fee" do\n  it("one #{rand}") { expect(fee(1)).to eq 9 }\nNEW\nend\n',
        ),
        '  it("bulk #{rand}") { expect(fee(ORDER)).to eq 5 }', "rspec",
    ),
    "junit": Stack(
        "phpunit", {"twinhook.yaml": f"version: 1\ncontrols:\n  tests: {json.dumps(PHP_CONTROL)}\n"},
        ("fee.php", "<?php\nfunction fee($n) { return $n OVER 10 ? 5 : 9; }\n"),
        (
            "tests/FeeTest.php",
            '<?php\nrequire "fee.php";\nclass FeeTest extends PHPUnit\\Framework\\TestCase {\n'
            "  function test_one() { $this->assertSame(9, fee(1)); }\nNEW\n}\n",
        ),
        "  function test_bulk() { $this->assertSame(5, fee(ORDER)); }", None,
    ),
}  # fmt: skip


@pytest.fixture(params=STACKS)
def stack(request, project):
    """A project with the bug, and a registry."""
    stack = STACKS[request.param]
    require(stack.needs)
    (project.root / "node_modules").symlink_to(CHECKOUT / ".tools/node_modules")
    ignored = "node_modules\ncoverage\ntest-results\n.phpunit.result.cache\n"
    project.commit({".gitignore": ignored, **stack.files, **stack.with_code(">"), **stack.with_test()})
    if stack.detected:
        project.twinhook("init", writes=True)
        assert f"run: {stack.detected}\n" in project.read("twinhook.yaml")
    registry = project.read("twinhook.yaml")
    project.commit({"twinhook.yaml": f"{registry}hook-budget: 600\n"})  # No case may depend on the machine's load.
    return stack


def test_the_hooks_block_a_fix_whose_test_passes_without_it(project, stack):
    project.twinhook("install", writes=True)
    project.stage(stack.with_code(">=") | stack.with_test(11))
    done = project.run("git", "commit", "-m", "Fix the fee")
    assert done.returncode == 1 and "bulk" in done.text and "survived" in done.text, done.text


def test_a_real_fix_passes_the_hooks_and_is_mined_as_a_twin(project, stack):
    project.twinhook("install", writes=True)
    project.stage(stack.with_code(">=") | stack.with_test(10))
    done = project.run("git", "commit", "-m", "Fix the fee", timeout=300)
    assert done.returncode == 0 and "verified" in done.text and "skipped" not in done.text, done.text
    project.twinhook("mine", "--write", writes=True)
    assert project.verdicts(writes=True) == ["caught"]


def test_an_id_that_changes_on_each_run_is_not_named_as_skipped(project):
    require("mocha")
    tests = MOCHA_TEST.replace("ORDER", "11") + 'it("gated", function () { if (fee(10) !== 5) this.skip(); });'
    project.commit({"fee.js": FEE.replace("OVER", ">="), "test/fee.js": MOCHA.replace("NEW", tests)})
    project.control("mocha", replace("fee.js", ">=", ">"))
    assert "did not run under it: test/fee.js::gated." in project.twinhook("run", exit=1).text
