"""With no registry, each of these stacks gets its fix proved, and its tests and functions judged."""

from dataclasses import dataclass, field

import pytest
from builds import pom, with_googletest, with_maven

from project import NODE_PACKAGES, link_node_packages, replace, require, require_files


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
}


@pytest.fixture(params=STACKS)
def stack(request, project):
    stack = STACKS[request.param]
    require(*stack.needs)
    if stack.set_up:
        stack.set_up(project)
    path, code = stack.source
    project.commit({".gitignore": "node_modules\ntarget\nbuild\n", **stack.files, path: code.replace(">= 10", "> 10")})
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
    project.twinhook("init", writes=True)
    registry = project.read("twinhook.yaml")
    assert "cwd: api" in registry and "cwd: worker" in registry
    assert "# test is left out, because it runs: docker compose down -v" in registry and "run: scripts" not in registry
