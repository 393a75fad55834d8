"""What the libraries around a JavaScript runner do to it: their own errors, coverage floors, mocks and workspaces."""

import json

import pytest

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect

from project import require

HEADS = {
    "jest --transform={}": "",
    "vitest run --no-cache --globals": "",
    "mocha a.test.js b.test.js": "const test = it;",
    "node --test": 'const test = require("node:test");',
}


@pytest.fixture
def bench(bench):
    require("jest", "vitest", "mocha")
    bench.with_node_modules()
    bench.write({"package.json": "{}"})
    return bench


def by_title(bench, seen):
    return {id.names[-1]: outcome for id, outcome in bench.results(seen).items()}


@pytest.mark.parametrize("command", HEADS)
def test_an_assertion_librarys_own_error_is_a_failure(bench, command):
    tests = """
        const sinon = require("sinon"), request = require("supertest"), { JSDOM } = require("jsdom");
        const { getByText } = require("@testing-library/dom");
        const answer = (how) => new Promise((ready) => {
          const server = require("http").createServer(how).listen(0, "127.0.0.1", () => ready(server.unref()));
        });
        test("query", () => { getByText(new JSDOM("<p>Sold out</p>").window.document.body, "In stock"); });
        test("spy", () => sinon.assert.called(sinon.spy()));
        test("mock", () => { const mock = sinon.mock({ save() {} }); mock.expects("save"); mock.verify(); });
        test("status", async () => request(await answer((_, response) => response.end())).get("/").expect(404));
        test("hang-up", async () => request(await answer(({ socket }) => socket.destroy())).get("/").expect(200));
    """
    bench.write({"a.test.js": HEADS[command] + tests, "b.test.js": HEADS[command] + 'test("b", () => {});'})
    failures = dict.fromkeys(("query", "spy", "mock", "status"), "failure")
    assert by_title(bench, bench.see(command)) == failures | {"hang-up": "crash", "b": "pass"}


def test_a_missed_plan_of_node_test_is_a_failure(bench):
    bench.write({"a.test.js": 'require("node:test")("plans", (t) => { t.plan(1); });'})
    assert by_title(bench, bench.see("node --test")) == {"plans": "failure"}


@pytest.mark.parametrize("command", HEADS)
def test_a_mocked_file_system_does_not_hide_the_report(bench, command):
    tests = 'const mock = require("mock-fs"); test("mocks", () => mock({})); test("restores", () => mock.restore());'
    bench.write({"a.test.js": HEADS[command] + tests, "b.test.js": HEADS[command] + 'test("b", () => {});'})
    assert by_title(bench, bench.see(command)) == dict.fromkeys(("mocks", "restores", "b"), "pass")


@pytest.mark.parametrize(
    ("command", "settings"),
    [
        ("jest --transform={}", {"jest": {"collectCoverage": True, "coverageThreshold": {"global": {"lines": 100}}}}),
        ("vitest run --no-cache --globals --coverage --coverage.include=lib.js --coverage.thresholds.100", {}),
        ("c8 --100 mocha *.test.js", {}),
        ("nyc mocha *.test.js", {"nyc": {"check-coverage": True, "lines": 100}}),
        ("nyc mocha *.test.js && nyc check-coverage --lines 100", {}),
    ],
)
def test_a_coverage_floor_holds_for_the_whole_and_is_lifted_for_a_part(bench, command, settings):
    bench.write({"package.json": json.dumps(settings), "lib.js": "exports.a = () => {\n  return 1;\n};\n"})
    bench.write({"a.test.js": 'it("a", () => { require("./lib.js"); });'})
    assert [bench.see(command, part=part).exit for part in (None, Part(("a.test.js",)))] == [1, 0]


def test_a_syntax_error_in_one_workspace_is_broken_and_its_quoted_source_is_no_output(bench):
    require("pnpm")
    bench.write({"pnpm-workspace.yaml": "packages: [libs/*]\n"})
    for name, code in {"a": "export const fee = (QUOTED 5\n", "b": "export const fee = 5\n"}.items():
        script = json.dumps({"name": name, "scripts": {"test": "vitest run --no-cache --globals"}})
        bench.write({f"libs/{name}/package.json": script, f"libs/{name}/fee.ts": code})
        bench.write({f"libs/{name}/fee.test.ts": 'import { fee } from "./fee"; it("fee", () => { fee });'})
    seen = bench.see("pnpm -r test", Expect(output="QUOTED"))
    assert (seen.outcome, seen.found) == ("broken", ())


def test_a_failed_satisfies_is_a_finding(bench):
    require("tsc")
    bench.write(
        {"a.ts": "export const a = 1 satisfies string;\n", "tsconfig.json": '{"compilerOptions": {"types": []}}'}
    )
    assert bench.results(bench.see("tsc --noEmit")) == {"a.ts: TS1360": "failure"}
