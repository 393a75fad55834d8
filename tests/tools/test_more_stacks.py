"""With no registry, each of these stacks gets its fix proved, and its tests and functions judged."""

import json
import os
from dataclasses import dataclass, field

import psutil
import pytest
from builds import KOTLIN, pom, with_googletest, with_gradle, with_maven

from twinhook.languages import language_of
from twinhook.workspace.sharing import MOST_BYTES_COPIED

from project import NODE_PACKAGES, TWINHOOK, link_node_packages, replace, require, require_files


@dataclass
class Stack:
    """`fee(n)` is 5 from 10 on. It calls `note`, which no test needs. In `tests`, `ten` is exact and `some` hollow."""

    needs: tuple
    source: tuple
    tests: tuple
    files: dict = field(default_factory=dict)
    set_up: object = None


def with_vue(project):
    require_files(NODE_PACKAGES / "vue", NODE_PACKAGES / "@vitejs/plugin-vue")
    link_node_packages(project.root)


def with_svelte(project):
    require_files(NODE_PACKAGES / "svelte", NODE_PACKAGES / "@sveltejs/vite-plugin-svelte")
    link_node_packages(project.root)


RUBY = """
    def note(n)
      ($notes ||= []).push(n)
    end

    def fee(n)
      note(n)
      n >= 10 ? 5 : 9
    end
"""
STACKS = {
    "minitest": Stack(
        ("ruby",),
        ("lib/fee.rb", RUBY),
        (
            "test/fee_test.rb",
            """
            require "minitest/autorun"
            require "fee"
            describe "fee" do
              it "is 5 for ten" do
                _(fee(10)).must_equal 5
              end
              def test_some
                refute_nil fee(1)
              end
            end
            """,
        ),
    ),
    "rspec": Stack(
        ("rspec",),
        ("lib/fee.rb", RUBY),
        (
            "spec/fee_spec.rb",
            """
            require "fee"
            RSpec.describe "fee" do
              it("is 5 for ten") { expect(fee(10)).to eq 5 }
              it "is some" do
                expect(fee(1)).not_to be_nil
              end
            end
            """,
        ),
    ),
    "phpunit": Stack(
        ("phpunit",),
        (
            "src/fee.php",
            """
            <?php
            declare(strict_types=1);
            namespace Shop;
            function note(int $n): void { $GLOBALS["notes"][] = $n; }
            function fee(int $n): int { note($n); return $n >= 10 ? 5 : 9; }
            """,
        ),
        (
            "tests/FeeTest.php",
            """
            <?php
            namespace Shop;
            require_once __DIR__ . "/../src/fee.php";
            class FeeTest extends \\PHPUnit\\Framework\\TestCase {
                /**
                 * @testWith [10]
                 *           [11]
                 */
                public function testTen(int $n): void { $this->assertSame(5, fee($n)); }
                public function testSome(): void { fee(1); }
            }
            """,
        ),
    ),
    "bats": Stack(
        ("bats",),
        (
            "fee.sh",
            """
            #!/bin/bash
            set -eu
            note() { export NOTED=$1; }
            fee() {
              note "$1"
              if (( $1 >= 10 )); then echo 5; else echo 9; fi
            }
            fee "$1"
            """,
        ),
        (
            "test/fee.bats",
            """
            @test "is 5 for ten" {
              run ./fee.sh 10
              [ "$output" = 5 ]
            }
            @test "is some" {
              run ./fee.sh 1
            }
            """,
        ),
    ),
    "maven, with two modules": Stack(
        (),
        (
            "core/src/main/java/shop/Fee.java",
            """
            package shop;
            public class Fee {
                static int noted;
                static void note(int n) { noted = n; }
                public static int fee(int n) { note(n); return n >= 10 ? 5 : 9; }
            }
            """,
        ),
        (
            "core/src/test/java/shop/FeeTest.java",
            """
            package shop;
            import static org.junit.jupiter.api.Assertions.*;
            import org.junit.jupiter.api.Test;
            class FeeTest {
                @Test void ten() { assertEquals(5, Fee.fee(10)); }
                @Test void some() { assertNotNull(Fee.fee(1)); }
            }
            """,
        ),
        {
            "pom.xml": pom(modules=["base", "core"]),
            "base/pom.xml": pom("base"),
            "base/src/main/java/Base.java": "class Base {}\n",
            "core/pom.xml": pom("core", needs=["base"]),
        },
        with_maven,
    ),
    "ctest": Stack(
        (),
        (
            "src/fee.cpp",
            """
            static int noted;
            static void note(int n) { noted = n; }
            int fee(int n) { note(n); return n >= 10 ? 5 : 9; }
            """,
        ),
        (
            "tests/fee_test.cpp",
            """
            #include <gtest/gtest.h>
            int fee(int n);
            TEST(Fee, Ten) { EXPECT_EQ(5, fee(10)); }
            TEST(Fee, Some) { EXPECT_GE(fee(1), 0); }
            """,
        ),
        set_up=with_googletest,
    ),
    "vue": Stack(
        ("vitest",),
        (
            "src/Fee.vue",
            """
            <template><b>{{ fee(props.n) }}</b></template>
            <script setup>
            const props = defineProps(["n"]), notes = [];
            function note(n) { notes.push(n); }
            function fee(n) { note(n); return n >= 10 ? 5 : 9; }
            </script>
            """,
        ),
        (
            "src/Fee.test.js",
            """
            import { expect, test } from "vitest";
            import { createSSRApp } from "vue";
            import { renderToString } from "vue/server-renderer";
            import Fee from "./Fee.vue";
            const shown = (n) => renderToString(createSSRApp(Fee, { n }));
            test("ten", async () => { expect(await shown(10)).toBe("<b>5</b>"); });
            test("some", async () => { expect(await shown(1)).toBeDefined(); });
            """,
        ),
        {
            "package.json": '{"type": "module", "scripts": {"test": "vitest run"}}',
            "vite.config.js": 'import vue from "@vitejs/plugin-vue";\nexport default { plugins: [vue()] };\n',
        },
        with_vue,
    ),
    "svelte": Stack(
        ("vitest",),
        (
            "src/Fee.svelte",
            """
            <script>
              const { n } = $props(), notes = $state([]), shown = $derived(fee(n));
              function note(n) { notes.push(n); }
              function fee(n) { note(n); return n >= 10 ? 5 : 9; }
            </script>
            <b>{shown}</b>
            """,
        ),
        (
            "src/Fee.test.js",
            """
            import { expect, test } from "vitest";
            import { render } from "svelte/server";
            import Fee from "./Fee.svelte";
            const shown = (n) => render(Fee, { props: { n } }).body;
            test("ten", () => { expect(shown(10)).toContain("<b>5</b>"); });
            test("some", () => { expect(shown(1)).toBeDefined(); });
            """,
        ),
        {
            "package.json": '{"type": "module", "scripts": {"test": "vitest run"}}',
            "vite.config.js": 'import { svelte } from "@sveltejs/vite-plugin-svelte";\n'
            "export default { plugins: [svelte()] };\n",
        },
        with_svelte,
    ),
    "bun": Stack(
        ("bun",),
        (
            "fee.ts",
            """
            const notes: number[] = [];
            function note(n: number) { notes.push(n); }
            export function fee(n: number) { note(n); return n >= 10 ? 5 : 9; }
            """,
        ),
        (
            "fee.test.ts",
            """
            import { describe, expect, test } from "bun:test";
            import { fee } from "./fee";
            describe("fee", () => {
              test.each([10, 11])("ten (%i)", (n) => { expect(fee(n)).toBe(5); });
              test("some", () => { expect(fee(1)).toBeDefined(); });
            });
            """,
        ),
        {"package.json": "{}", "bun.lock": ""},
    ),
}
JAVA = STACKS["maven, with two modules"]
UNDER_GRADLE = {}
UNDER_GRADLE["java"] = Stack(
    (),
    (JAVA.source[0], "package shop;\nclass Fee { static int fee(int n) { return n / 2; } }\n"),
    JAVA.tests,
    set_up=lambda project: with_gradle(project, "core"),
)
UNDER_GRADLE["kotlin"] = Stack(
    (),
    (
        "src/main/kotlin/Fees.kt",
        """
        package shop
        fun fee(n: Int): Int = n / 2
        """,
    ),
    (
        "src/test/kotlin/FeesTest.kt",
        """
        package shop
        import org.junit.jupiter.api.*
        import org.junit.jupiter.api.Assertions.*
        class FeeTest {
            @Test @DisplayName("Five") fun `is 5 for ten`() = assertEquals(5, fee(10))
            @Test fun some() { assertNotNull(fee(1)) }
        }
        """,
    ),
    set_up=lambda project: with_gradle(project, more=KOTLIN),
)


@pytest.fixture(params=STACKS)
def stack(request, project):
    stack = STACKS[request.param]
    require(*stack.needs)
    if stack.set_up:
        stack.set_up(project)
    path, code = stack.source
    project.commit(
        {".gitignore": "node_modules\ntarget\nbuild\n.gradle\n", **stack.files, path: code.replace(">= 10", "> 10")}
    )
    project.commit(dict([stack.source, stack.tests]), "Fix the fee for ten")
    return stack


def by_last_word(tests):
    return {"ten" if "ten" in each["id"].lower().rpartition("fee")[2] else "some": each["verdict"] for each in tests}


def test_a_fix_is_proved_and_an_audit_judges_tests_and_functions(project, stack):
    assert by_last_word(project.json("check", "HEAD", "--attempts", "1")["tests"])["some"] == "survived"
    report = project.json("audit", exit=1)
    assert by_last_word(report["tests"]) == {"ten": "caught", "some": "survived"}
    assert {each["name"]: each["verdict"] for each in report["functions"]} == {"note": "survived", "fee": "caught"}
    project.twinhook("init", writes=True)
    assert project.json("coverage")["totals"]["controls"] >= 1


@pytest.mark.parametrize("language", UNDER_GRADLE)
def test_added_tests_are_judged_under_gradle_and_no_daemon_is_left(project, language):
    """Each run takes seconds, so the code is one line."""
    stack = UNDER_GRADLE[language]
    stack.set_up(project)
    project.commit({".gitignore": "build\n.gradle\n", "twinhook.yaml": "version: 1\nfixes: {gaps: 'off'}\n"})
    project.write(dict([stack.source, stack.tests]))
    done = project.run(*TWINHOOK, "review", "HEAD", "--json", timeout=600)
    assert by_last_word(json.loads(done.stdout)["tests"]) == {"ten": "caught", "some": "survived"}, done.text
    ours = (each for each in psutil.process_iter(["environ"]) if each.info["environ"] and each.pid != os.getpid())
    assert not [each for each in ours if each.info["environ"].get("OUTSIDE") == str(project.outside)]


def test_a_gradle_that_a_script_starts_is_read_beside_the_users_own_daemon(project):
    """That daemon keeps the lock of the cache until it is asked for it."""
    stack = UNDER_GRADLE["java"]
    stack.set_up(project)
    project.env["GRADLE_USER_HOME"] = str(project.outside / "gradle")
    project.write({**dict([stack.source, stack.tests]), ".gitignore": "build\n.gradle\n"})
    project.write({"check.sh": "#!/bin/sh\ngradle test\n"})
    project.control("./check.sh", replace(stack.source[0], "n / 2", "n"))
    try:
        assert project.run("gradle", "--daemon", "help", timeout=600).returncode == 0
        done = project.run(*TWINHOOK, "run", "--json", timeout=600)
    finally:
        project.run("gradle", "--stop")
    assert json.loads(done.stdout)["twins"][0]["mutations"][0]["by"] == ["shop.FeeTest.ten"], done.text


@pytest.mark.parametrize("stack", ["minitest", "phpunit", "bats"], indirect=True)
def test_a_test_that_is_deleted_is_missed(project, stack):
    path = stack.tests[0]
    project.write({path: None})
    assert project.json("review", "HEAD", exit=1)["weakened_tests"][0]["file"] == path


@pytest.mark.parametrize("accident", ["if then", "no-such-command"])
def test_an_accident_under_run_is_no_catch(project, accident):
    require("bats")
    stack = STACKS["bats"]
    project.write(dict([stack.source, stack.tests]))
    project.control("bats test", replace("fee.sh", "echo 5", accident))
    assert project.verdicts(exit=1)[0].startswith("unattributed")


FEE = "export const fee = (n) => (n >= 10 ? 5 : 9);\n"
FEE_TESTS = """
    import { appendFileSync } from "node:fs";
    import { expect, test } from "vitest";
    import { fee } from "./fee.js";
    test("older", () => { appendFileSync(`${process.env.OUTSIDE}/older`, "."); });
"""
TEN = '    test.each([10])("ten (%i) > nine", (n) => { expect(fee(n)).toBe(5); });\n'


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"scripts": {"test": "bun test"}}'},
        {"package.json": "{}", ".github/workflows/ci.yml": "jobs: {test: {steps: [{run: bun test}]}}\n"},
    ],
    ids=["script", "ci"],
)
def test_tests_that_import_vitest_run_under_bun_where_the_project_runs_them_so(project, files):
    require("bun")
    project.commit({**files, "fee.js": FEE, "fee.test.js": FEE_TESTS})
    project.write({"fee.test.js": FEE_TESTS + TEN})
    assert [each["verdict"] for each in project.json("review", "HEAD")["tests"]] == ["caught"]
    assert not (project.outside / "older").exists()


@pytest.mark.parametrize(("options", "verdict"), [("", "caught"), (" -t older", "untried")])
def test_the_trace_of_an_added_test_spares_the_others_but_keeps_the_projects_own_filter(project, options, verdict):
    require("vitest")
    link_node_packages(project.root)
    package = json.dumps({"type": "module", "scripts": {"test": f"vitest run{options}"}})
    project.commit({".gitignore": "node_modules\n", "package.json": package, "fee.js": FEE, "fee.test.js": FEE_TESTS})
    project.write({"fee.test.js": FEE_TESTS + TEN})
    assert [each["verdict"] for each in project.json("review", "HEAD")["tests"]] == [verdict]
    assert (project.outside / "older").exists() == bool(options)


def test_an_added_test_that_needs_an_older_one_is_traced_with_it(project):
    require("vitest")
    link_node_packages(project.root)
    older = FEE_TESTS + '    let count;\n    test("counts", () => { count = 10; });\n'
    project.commit({".gitignore": "node_modules\n", "package.json": '{"type": "module"}', "fee.test.js": older})
    project.commit({"fee.js": FEE.replace(">= 10", "> 10")})
    project.stage({"fee.js": FEE, "fee.test.js": older + '    test("ten", () => { expect(fee(count)).toBe(5); });\n'})
    assert "None of them passes" not in project.twinhook("hook", "pre-commit").text


def test_vitest_projects_are_run_from_the_folder_that_lists_them(project):
    require("vitest")
    link_node_packages(project.root)
    source = "export const fee = (n) => (n > 10 ? 5 : 9);\n"
    test = 'import { expect, test } from "vitest";\nimport { fee } from "./fee.js";\n'
    project.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"type": "module", "scripts": {"test": "vitest run"}}',
            "vitest.config.js": 'export default { test: { projects: ["packages/*"] } };\n',
            "packages/post/package.json": '{"name": "post", "type": "module"}',
            "packages/post/fee.js": source,
        }
    )
    test += 'test("ten", () => { expect(fee(10)).toBe(5); });\n'
    project.stage({"packages/post/fee.js": source.replace("n >", "n >="), "packages/post/fee.test.js": test})
    assert project.json("check")["verdict"] == "verified"


def test_init_gives_each_package_a_control_and_leaves_out_what_deletes(project):
    package = {"pyproject.toml": "[tool.pytest.ini_options]\n", "test_app.py": "def test_it():\n    pass\n"}
    project.commit({f"{folder}/{name}": text for folder in ("api", "worker") for name, text in package.items()})
    project.commit({"scripts/test.sh": "#!/bin/sh\ndocker compose down -v\n"})
    project.commit({"worker/test_app.py": "import no_such_package\n"})
    said = project.twinhook("init", writes=True).text
    assert "worker-tests does not work yet" in said and "api-tests does not" not in said
    registry = project.read("twinhook.yaml")
    assert "cwd: api" in registry and "cwd: worker" in registry
    assert "# test is left out, because it runs: docker compose down -v" in registry and "run: scripts" not in registry


def test_a_new_row_of_a_data_provider_proves_a_fix_with_composers_own_loader(project):
    """`vendor` is too large to copy, and its loader finds the project from where it really lies."""
    require("phpunit")
    test = """
        <?php
        class FeeTest extends \\PHPUnit\\Framework\\TestCase {
            /** @dataProvider fees */
            public function testFee(int $n, int $fee): void { $this->assertSame($fee, Shop\\fee($n)); }
            public static function fees(): array { return [ROWS]; }
        }
    """
    path, code = STACKS["phpunit"].source
    loader = {"vendor/autoload.php": f"<?php require dirname(__DIR__) . '/{path}';", "vendor/big/package/blob": b""}
    settings = '<phpunit bootstrap="vendor/autoload.php"><testsuite name="all"><directory>tests</directory></testsuite>'
    project.write({".gitignore": "vendor\n.phpunit*\n", "phpunit.xml": f"{settings}</phpunit>", **loader})
    os.truncate(project.root / "vendor/big/package/blob", MOST_BYTES_COPIED + 1)
    project.commit({path: code.replace(">= 10", "> 10"), "tests/FeeTest.php": test.replace("ROWS", "[1, 9]")})
    project.commit({path: code, "tests/FeeTest.php": test.replace("ROWS", "[1, 9], [10, 5]")})
    assert project.run(*TWINHOOK, "check", "HEAD", "--attempts", "1").returncode == 0


KOTLIN_FORMS = b"""package shop
val RATE = 3
class Cart(val items: List<Int> = listOf(1)) {
    var seen = 0
    val isBig: Boolean get() = items.size > 3
    fun total(extra: Int?): Long {
        if (extra == null) return 0L
        for (item in items) { seen += item }
        val dear = items.filter { it > RATE }.map { price -> price * 2 }
        return if (isBig && seen >= 10) dear.sum().toLong() else extra.toLong()
    }
    fun label(thing: Any) = if (thing is String) thing.trim() else "none"
    fun find(n: Int): Int? = items.firstOrNull { it == n }
    inline fun each(action: (Int) -> Unit) { items.forEach(action) }
    companion object { fun names(): List<String> = listOf("a") }
}
"""


def test_every_defect_and_mark_of_kotlin_compiles(project):
    with_gradle(project, more=KOTLIN)
    suggester = language_of("Cart.kt").suggester("Cart.kt", KOTLIN_FORMS)
    defects = [*suggester.all_defects, *(each.defect for each in suggester.bodies)]
    assert {each.kind for each in defects} >= {"return", "condition", "dropped", "boundary", "constant", "body"}
    assert {each.name for each in suggester.bodies} >= {"Cart.total", "Cart.label", "Cart.isBig", "Cart.names"}
    marked = suggester.marked(list({each.mark for each in defects if each.mark}), 0, "/a $trace")
    forms = enumerate([marked, *(each.applied(KOTLIN_FORMS) for each in defects)])
    project.write({f"src/Cart{n}.kt": code.replace(b"package shop", b"package shop%d" % n) for n, code in forms})
    done = project.run("gradle", "--no-daemon", "compileKotlin", timeout=600)
    assert done.returncode == 0, [line for line in done.text.splitlines() if "error" in line]
