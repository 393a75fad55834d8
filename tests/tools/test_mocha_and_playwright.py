"""The traps of mocha and Playwright."""

import http.server
import json
import shutil
import socket
import threading

import pytest

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect

from project import require

ARROW = " \u203a "
ASSERT = 'const assert = require("assert");\n'
PLAYWRIGHT = 'const { test, expect } = require("@playwright/test");\n'


@pytest.fixture
def bench(bench):
    require("mocha", "playwright")
    bench.with_node_modules()
    bench.write({"package.json": "{}", "lib/stock.js": "exports.take = () => null.left;\n"})
    return bench


@pytest.mark.parametrize("command", ["mocha", "mocha --parallel --jobs 2", "node ../node_modules/mocha-2/bin/mocha"])
def test_mocha_tells_bodies_from_hooks_and_timeouts(bench, command):
    tests = """
        it("asserts", () => assert.equal(1, 2));
        it("asserts late", (done) => { setTimeout(() => assert.equal(1, 2), 1); });
        it("hands over an error", (done) => done(new Error("no database")));
        it("throws", () => require("../lib/stock").take());
        it("slow", function (done) { this.timeout(5); });
        it("skips", function () { this.skip(); });
        describe("before", () => { before(() => assert.ok(false)); it("t", () => {}); });
        describe("after", () => { afterEach(() => assert.ok(false)); it("t", () => {}); });
    """
    bench.write({"test/a.js": ASSERT + tests, "test/b.js": 'it("passes", () => {});'})
    assert bench.results(bench.see(command)) == {
        **{f"test/a.js::{name}": "failure" for name in ("asserts", "asserts late")},
        **{f"test/a.js::{name}": "crash" for name in ("hands over an error", "throws", "before", "after")},
        "test/a.js::slow": "timeout",
        "test/a.js::after t": "pass",
        "test/b.js::passes": "pass",
    }


def test_a_mocha_that_notes_no_files_still_gives_whole_ids(bench):
    bench.write({"test/a.js": 'describe("s", () => it("t", () => {}));', "test/b.js": 'it("t", () => {});'})
    seen = bench.see("node ../node_modules/mocha-1/bin/_mocha", runner="mocha")
    assert bench.results(seen) == {"test/a.js::s t": "pass", "test/b.js::t": "pass"}


def test_mocha_counts_a_test_that_passes_on_a_retry_as_passed(bench):
    bench.write({"test/a.js": ASSERT + 'let n = 0; it("again", () => assert.equal(n++, 1));'})
    assert bench.results(bench.see("mocha --retries 1")) == {"test/a.js::again": "pass"}


def test_a_part_of_mocha_keeps_the_files_that_hold_root_hooks(bench):
    bench.write({"test/setup.js": "before(() => { global.ready = true; });", "test/other.js": 'it("x", () => null.x);'})
    bench.write({"test/a.js": ASSERT + 'it("ready", () => assert.ok(global.ready));'})
    assert bench.results(bench.see("mocha", part=Part(("test/a.js",)))) == {"test/a.js::ready": "pass"}


def test_a_test_that_exits_mocha_with_0_is_no_pass(bench):
    bench.write({"test/a.js": 'it("exits", () => process.exit(0)); it("never runs", () => {});'})
    assert bench.results(bench.see("mocha")) == {"test/a.js::exits": "crash"}


@pytest.mark.parametrize(
    ("command", "file", "head"),
    [("mocha", "test/a.js", "const test = it;"), ("playwright test --workers 1", "a.spec.js", PLAYWRIGHT)],
)
@pytest.mark.parametrize(
    ("stop_at", "ran"), [(Expect(), 2), (Expect(test="second"), 3), (Expect(raises="TypeError"), 1)]
)
def test_a_run_stops_at_the_first_failure_that_was_asked_for(bench, command, file, head, stop_at, ran):
    tests = """
        test("crashes", () => null.x);
        test("first", () => assert.ok(false));
        test("second", () => assert.ok(false));
        test("last", () => {});
    """
    bench.write({file: ASSERT + head + tests})
    seen = bench.see(command, part=Part(stop_at=stop_at))
    assert (seen.stopped, seen.executed, seen.exit > 0) == (True, ran, True)


def test_playwright_tells_bodies_from_hooks_fixtures_and_timeouts(bench):
    tests = """
        test("expects", () => expect(1).toBe(2));
        test("softly", () => { expect.soft(1).toBe(2); });
        test("in a step", () => test.step("step", () => expect(1).toBe(2)));
        test("throws", () => require("./lib/stock").take());
        test("retries a throw", () => expect(() => null.x).toPass({ timeout: 50 }));
        test("slow", () => { test.setTimeout(500); return new Promise(() => {}); });
        test.skip("skipped", () => {});
        test.extend({ db: async ({}, use) => { expect(1).toBe(2); } })("fixture", ({ db }) => {});
        test.describe("hook", () => { test.beforeEach(() => expect(1).toBe(2)); test("t", () => {}); });
    """
    bench.write({"a.spec.js": PLAYWRIGHT + tests})
    assert bench.results(bench.see("playwright test")) == {
        **{f"a.spec.js{ARROW}{name}": "failure" for name in ("expects", "softly", "in a step")},
        **{f"a.spec.js{ARROW}{name}": "crash" for name in ("throws", "retries a throw", "fixture", f"hook{ARROW}t")},
        f"a.spec.js{ARROW}slow": "timeout",
    }


def test_playwright_is_not_believed_when_it_tests_a_server_that_was_already_running(bench):
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        web_server = f"{{ command: 'false', port: {server.server_port}, reuseExistingServer: true }}"
        bench.write({"playwright.config.js": f"module.exports = {{ webServer: {web_server} }};"})
        bench.write({"a.spec.js": PLAYWRIGHT + 'test("t", () => {});'})
        seen = bench.see("playwright test")
        server.shutdown()
    assert seen.outcome == "broken" and "already running" in seen.detail


def test_playwright_judges_a_page_of_the_server_that_it_starts(bench):
    require("chromium")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {
        "webServer": {
            "command": f"python -m http.server {port} -b 127.0.0.1",
            "port": port,
            "reuseExistingServer": True,
        },
        "use": {"baseURL": f"http://127.0.0.1:{port}", "launchOptions": {"executablePath": shutil.which("chromium")}},
        "timeout": 120_000,
    }
    tests = """
        test.beforeEach(({ page }) => page.goto("/"));
        test("shows", ({ page }) => expect(page.getByText("Sold out")).toBeVisible());
        test("lacks", ({ page }) => expect(page.getByText("In stock")).toBeVisible({ timeout: 200 }));
        test("clicks", ({ page }) => page.getByText("Buy").click({ timeout: 200 }));
    """
    bench.write({"playwright.config.js": f"module.exports = {json.dumps(settings)};", "index.html": "<p>Sold out</p>"})
    bench.write({"a.spec.js": PLAYWRIGHT + tests})
    results = {id.names[0]: outcome for id, outcome in bench.results(bench.see("playwright test")).items()}
    assert results == {"shows": "pass", "lacks": "failure", "clicks": "crash"}
