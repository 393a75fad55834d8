"""The traps of node:test, jest, vitest, AVA and ESLint."""

import json

import pytest

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect
from twinhook.verdict.test_id import TestId

from project import require

NODE_HEAD = 'const { test, describe, before } = require("node:test"), assert = require("assert");\n'
ARROW = " \u203a "


@pytest.fixture
def bench(bench):
    require("node")
    bench.with_node_modules()
    bench.write({"package.json": "{}", "lib/stock.js": "exports.take = () => null.left;\n"})
    return bench


def test_node_reports_tests_and_not_what_holds_them(bench):
    tests = """
        test("todo", { todo: true }, () => assert.ok(false));
        test("skipped", { skip: true }, () => {});
        test("parent", async (t) => { await t.test("child", () => assert.doesNotThrow(() => null.x)); });
        test("throws", () => require("./lib/stock").take());
        test("slow", { timeout: 1 }, () => new Promise((done) => setTimeout(done, 200)));
        describe("suite", () => { before(() => assert.ok(false)); test("inner", () => {}); });
        test("nests", () => {
          const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
          assert.equal(require("child_process").spawnSync("node", ["--test", "inner.js"], { env }).status, 1);
        });
    """
    bench.write({"a.test.js": NODE_HEAD + tests, "empty.test.js": "", "Makefile": "t:\n\tnode --test\n"})
    bench.write({"inner.js": NODE_HEAD + 'test("inner", () => assert.ok(false));'})
    seen = bench.see("make")
    assert bench.results(seen) == {
        "a.test.js::parent / child": "failure",
        "a.test.js::throws": "crash",
        "a.test.js::slow": "timeout",
        "a.test.js::suite": "crash",
        "a.test.js::suite > inner": "crash",
        "a.test.js::nests": "pass",
    }
    assert (seen.problems[1].raises, seen.problems[1].frames) == (("TypeError", "Error"), ("a.test.js", "lib/stock.js"))


def test_node_keeps_the_users_reporter_and_options_and_plain_scripts_stay_scripts(bench):
    script = "NODE_OPTIONS=--no-warnings node --test --test-reporter=junit"
    bench.write({"package.json": json.dumps({"scripts": {"test": script}}), "plain.js": "console.log('hi')"})
    bench.write({"a.test.js": NODE_HEAD + 'test("a", () => {});'})
    seen = bench.see("npm test")
    assert (bench.results(seen), seen.direct) == ({"a.test.js::a": "pass"}, True)
    assert "<testsuites>" in bench.log(seen)
    plain = bench.see("node plain.js")
    assert (plain.outcome, plain.runner, plain.lines) == ("pass", "script", ("hi",))


FOCUSED = 'describe("s", () => { test("a > (1)", () => {}); test("b", () => null.x); });'


@pytest.mark.parametrize(
    ("command", "head", "test"),
    [
        ("node --test other.test.js", NODE_HEAD, "[id].test.js::s > a > (1)"),
        ("jest --transform={} --ci other", "", f"[id].test.js::s{ARROW}a > (1)"),
        ("vitest run --no-cache --globals other", "", "[id].test.js > s > a > (1)"),
    ],
)
def test_a_part_replaces_what_the_command_selects(bench, command, head, test):
    require(command.split()[0])
    bench.write({"[id].test.js": head + FOCUSED, "other.test.js": "("})
    part = Part.of_ids([TestId(test, "[id].test.js", ["s", "a > (1)"])])
    assert bench.results(bench.see(command, part=part)) == {test: "pass"}


EXPECTS = """
    test("rejects", () => expect(Promise.resolve()).rejects.toThrow());
    test("counts", () => { expect.assertions(1); });
    test("snapshot", () => expect(1).toMatchInlineSnapshot(`2`));
    test("asserts", () => require("assert").equal(1, 2));
    test("throws", () => require("./lib/stock.js").take());
    test("slow", () => new Promise(() => {}), 1);
    test.skip("skipped", () => {});
    describe("all", () => { beforeAll(() => { expect(1).toBe(2); }); test("t", () => {}); });
    describe("after", () => { afterEach(() => { expect(1).toBe(2); }); test("t", () => {}); });
    test("says", () => { "QUOTED";
      expect("S" + "AID").toBe(""); });
"""
FAILURES = ("rejects", "counts", "snapshot", "asserts", "says")


def test_jest_tells_bodies_from_hooks_in_workers_and_under_the_users_own_report(bench):
    require("jest", "pnpm")
    retried = "jest.retryTimes(1); let n = 0; test('again', () => expect(n++).toBe(1));"
    script = "NODE_OPTIONS=--no-warnings jest --transform={} --workerIdleMemoryLimit=1G --json --outputFile=out.json"
    bench.write({"a.test.js": EXPECTS, "b.test.js": retried, "package.json": json.dumps({"scripts": {"test": script}})})
    seen = bench.see("pnpm test", Expect(output="QUOTED", matches="SAID"))
    assert bench.results(seen) == {
        **{f"a.test.js::{name}": "failure" for name in FAILURES},
        **{f"a.test.js::{name}": "crash" for name in ("throws", f"all{ARROW}t", f"after{ARROW}t")},
        "a.test.js::slow": "timeout",
        "b.test.js::again": "pass",
    }
    assert [sought.text for sought in seen.found] == ["SAID"]
    assert [problem.frames for problem in seen.problems if "TypeError" in problem.raises] == [
        ("a.test.js", "lib/stock.js")
    ]
    assert json.loads(bench.project.read("out.json"))["numPassedTests"] == 1


def test_vitest_tells_bodies_from_hooks_and_fixtures_under_a_wrapper_script(bench):
    require("vitest")
    fixture = "test.extend({ db: async ({}, use) => { await 0; expect(1).toBe(2); } })('fixture', ({ db }) => {});"
    compares = "test('compares', () => { throw Object.assign(new TypeError(), { actual: 1, expected: 2 }); });"
    bench.write({"a.test.js": EXPECTS + fixture + compares})
    bench.write({"ci.sh": "#!/bin/sh\nvitest run --no-cache --globals --reporter=verbose\n"})
    seen = bench.see("./ci.sh", Expect(output="QUOTED", matches="SAID"), runner="vitest")
    assert bench.results(seen) == {
        **{f"a.test.js > {name}": "failure" for name in FAILURES},
        **{f"a.test.js > {name}": "crash" for name in ("throws", "all", "after > t", "compares")},
        "a.test.js > fixture": "failure?",
        "a.test.js > slow": "timeout",
    }
    assert [sought.text for sought in seen.found] == ["SAID"]


def test_ava_calls_every_throw_an_assertion_error_and_is_not_believed(bench):
    require("ava")
    tests = """
        const test = require("ava").default ?? require("ava");
        test("throws", (t) => require("./lib/stock").take());
        test("node asserts", (t) => require("assert").ok(false));
        test("does not throw", (t) => { t.throws(() => {}); });
        test("asserts nothing", (t) => {});
        test("slow", (t) => { t.timeout(1); return new Promise((done) => setTimeout(done, 200)); });
    """
    bench.write({"a.test.js": tests, "other.test.js": "("})
    seen = bench.see("npx ava --verbose", part=Part(("a.test.js",)))
    assert bench.results(seen) == {
        "throws": "crash",
        "node asserts": "failure",
        "does not throw": "failure",
        "asserts nothing": "crash",
        "slow": "timeout",
    }
    assert [(problem.raises[0], problem.frames) for problem in seen.problems if problem.raises] == [
        ("TypeError", ("lib/stock.js",))
    ]


def test_eslint_prints_the_users_format_and_a_warning_counts_only_past_the_limit(bench):
    require("eslint")
    bench.write({"eslint.config.mjs": 'export default [{ rules: { "no-var": "warn" } }];', "a.js": "var a;\n"})
    seen = bench.see("eslint -f json-with-metadata --max-warnings 0 a.js")
    assert json.loads(bench.log(seen).splitlines()[0])["metadata"]["rulesMeta"].keys() == {"no-var"}
    assert bench.results(seen) == {"a.js: no-var": "failure"}
    assert bench.results(bench.see("eslint a.js && false")) == {"a.js: no-var": "failure?"}
