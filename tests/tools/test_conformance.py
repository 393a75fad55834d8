"""One table, run against every real tool: only an assertion or a finding is ever caught."""

import re
from dataclasses import dataclass, field

import pytest
from builds import pom, with_googletest, with_gradle, with_maven

from twinhook.tools import RUNNERS

from project import CHECKOUT, require

ROWS = {
    "assertion": ("failure", "caught"),
    "exception": ("crash", "unattributed/crash"),
    "signal": ("crash", "unattributed/crash"),
    "setup": ("crash", "unattributed/crash"),
    "usage": ("broken", "unattributed/broken"),
    "syntax": ("broken", "unattributed/broken"),
    "hang": ("timeout", "inconclusive/timeout"),
}


@dataclass
class Tool:
    runner: str
    command: str
    files: dict
    source: str
    edits: dict
    """For each row, what becomes what in the source; or a command to run in place of the usual one."""
    nothing: str
    """A command that selects nothing."""
    witness: str
    needs: tuple = ()
    control: dict = field(default_factory=dict)
    set_up: object = None


PYTHON = """
    import os, time
    READY = True

    def take(left, wanted):
        return left if wanted > left else left - wanted

    def hang():
        open(os.environ["OUTSIDE"] + "/hanging", "w").close()
        time.sleep(300)
"""
PYTHON_EDITS = {
    "assertion": ("> left", "> 99"),
    "exception": ("> left", "> lfet"),
    "setup": ("READY = True", "READY = False"),
    "syntax": ("> left", "> > left"),
    "hang": ("> left", "> hang()"),
}
PYTEST = {
    "stock.py": PYTHON,
    "test_stock.py": """
        import pytest, stock

        @pytest.fixture
        def ready():
            assert stock.READY

        def test_oversells(ready):
            assert stock.take(1, 2) == 1
    """,
}
UNITTEST = {
    "stock.py": PYTHON,
    "test_stock.py": """
        import unittest, stock

        class Stock(unittest.TestCase):
            def setUp(self):
                self.assertTrue(stock.READY)

            def test_oversells(self):
                self.assertEqual(stock.take(1, 2), 1)
    """,
}
JS = """
    exports.READY = true;
    exports.take = (left, wanted) => (wanted > left ? left : left - wanted);

    function hang() {
      require("fs").writeFileSync(process.env.OUTSIDE + "/hanging", "");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300000);
    }
"""
JS_EDITS = PYTHON_EDITS | {"setup": ("READY = true", "READY = false")}


def javascript(name, head, equal):
    test = f"""
        {head}
        describe("stock", () => {{
          beforeEach(async () => {{ await null; {equal.format("stock.READY", "true")}; }});
          it("oversells", () => {{ {equal.format("stock.take(1, 2)", 1)}; }});
        }});
    """
    return {"package.json": "{}", "stock.js": JS, name: test}


NODE = javascript(
    "stock.test.js",
    'const { describe, it, beforeEach } = require("node:test"), stock = require("./stock");',
    'require("assert").equal({}, {})',
)
JEST = javascript("stock.test.js", 'const stock = require("./stock");', "expect({}).toBe({})")
VITEST = javascript(
    "stock.test.mjs",
    'import { describe, it, beforeEach, expect } from "vitest"; import stock from "./stock.js";',
    "expect({}).toBe({})",
)
BUN = javascript(
    "stock.test.js",
    'import { describe, it, beforeEach, expect } from "bun:test"; import stock from "./stock.js";',
    "expect({}).toBe({})",
)
MOCHA = javascript("test/stock.js", 'const stock = require("../stock");', 'require("assert").equal({}, {})')
MOCHA_2 = "../node_modules/mocha-2/bin/mocha"
PLAYWRIGHT = javascript(
    "stock.spec.js",
    'const { test: it, expect } = require("@playwright/test"), { describe, beforeEach } = it;'
    'const stock = require("./stock");',
    "expect({}).toBe({})",
)
AVA = {
    "package.json": "{}",
    "stock.js": JS,
    "stock.test.js": """
        const test = require("ava").default ?? require("ava"), stock = require("./stock");
        test.beforeEach("open", (t) => t.true(stock.READY));
        test("oversells", (t) => t.is(stock.take(1, 2), 1));
    """,
}
GO = {
    "go.mod": "module shop\ngo 1.20\n",
    "stock.go": """
        package shop

        import ("os"; "time")

        var Ready = true

        func Take(left, wanted int) int {
            if wanted > left { return left }
            return left - wanted
        }

        func hang() int { os.Create(os.Getenv("OUTSIDE") + "/hanging"); time.Sleep(time.Hour); return 0 }
    """,
    "stock_test.go": """
        package shop

        import ("os"; "testing")

        func TestMain(m *testing.M) {
            if !Ready { os.Exit(1) }
            os.Exit(m.Run())
        }

        func TestTake(t *testing.T) {
            t.Run("oversells", func(t *testing.T) { if Take(1, 2) != 1 { t.Fatal("sold what is not there") } })
        }
    """,
}
GO_EDITS = PYTHON_EDITS | {"exception": ("> left", "> []int{}[left]"), "setup": ("Ready = true", "Ready = false")}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": """
        pub const READY: Option<()> = Some(());

        pub fn take(left: i32, wanted: i32) -> i32 {
            if wanted > left { left } else { left - wanted }
        }

        pub fn hang() -> i32 {
            std::fs::write(std::env::var("OUTSIDE").unwrap() + "/hanging", "").unwrap();
            loop { std::thread::park() }
        }

        #[test]
        fn oversells() {
            READY.expect("the shop is open");
            assert!(take(1, 2) == 1, "sold what is not there");
        }
    """,
}
RUST_EDITS = PYTHON_EDITS | {"exception": ("> left", "> vec![0][left as usize]"), "setup": ("Some(())", "None")}
RSPEC = {
    "lib/stock.rb": """
        READY = true

        def take(left, wanted)
          wanted > left ? left : left - wanted
        end

        def hang()
          File.write(ENV["OUTSIDE"] + "/hanging", "")
          sleep 300
        end
    """,
    "spec/stock_spec.rb": """
        require "stock"

        describe "stock" do
          before { expect(READY).to be true }
          it("oversells") { expect(take(1, 2)).to eq 1 }
        end
    """,
}
RSPEC_EDITS = JS_EDITS | {"exception": ("> left", "> self.lfet")}
MINITEST = {
    "lib/stock.rb": RSPEC["lib/stock.rb"],
    "Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n',
    "test/stock_test.rb": """
        require "minitest/autorun"
        require "stock"

        class StockTest < Minitest::Test
          def setup
            assert READY
          end

          def test_oversells
            assert_equal 1, take(1, 2)
          end
        end
    """,
}
PHPUNIT = {
    "stock.php": """
        <?php
        const READY = true;
        function take($left, $wanted) { return $wanted > $left ? $left : $left - $wanted; }
        function hang() { touch(getenv("OUTSIDE") . "/hanging"); sleep(300); }
    """,
    "tests/StockTest.php": """
        <?php
        require "stock.php";
        class StockTest extends PHPUnit\\Framework\\TestCase {
            protected function setUp(): void {
                $this->assertTrue(READY);
            }
            public function testOversells(): void {
                $this->assertSame(1, take(1, 2));
            }
        }
    """,
}
PHP_EDITS = {row: tuple(each.replace("left", "$left") for each in edit) for row, edit in JS_EDITS.items()}
MAVEN = {
    "pom.xml": pom(),
    "src/main/java/shop/Stock.java": """
        package shop;
        class Stock {
            static boolean READY = true;
            static int take(int left, int wanted) { return wanted > left ? left : left - wanted; }
        }
    """,
    "src/test/java/shop/StockTest.java": """
        package shop;
        import static org.junit.jupiter.api.Assertions.*;
        import org.junit.jupiter.api.*;
        class StockTest {
            @BeforeEach void open() { assertTrue(Stock.READY); }
            @Test void oversells() { assertEquals(1, Stock.take(1, 2)); }
        }
    """,
}
COMPILED_EDITS = {row: JS_EDITS[row] for row in ("assertion", "setup", "syntax")}
GOOGLETEST = {
    "src/stock.cpp": """
        bool READY = true;
        int take(int left, int wanted) { return wanted > left ? left : left - wanted; }
    """,
    "tests/stock_test.cpp": """
        #include <gtest/gtest.h>
        extern bool READY;
        int take(int left, int wanted);
        class Stock : public testing::Test {
            void SetUp() override {
                ASSERT_TRUE(READY);
            }
        };
        TEST_F(Stock, Oversells) {
            EXPECT_EQ(1, take(1, 2));
        }
    """,
}
CTEST = "cmake -S . -B build && cmake --build build && ctest --test-dir build"
BATS = {
    "stock.sh": """
        READY=yes
        take() { if [ "$2" -gt "$1" ]; then echo "$1"; else echo $(($1 - $2)); fi; }
    """,
    "stock.bats": """
        source ./stock.sh
        setup() {
          [ "$READY" = yes ]
        }
        @test "oversells" {
          [ "$(take 1 2)" = 1 ]
        }
    """,
}
BATS_EDITS = {
    "assertion": ('-gt "$1"', "-gt 99"),
    "exception": ('echo "$1"', 'ecko "$1"'),
    "setup": ("READY=yes", "READY=no"),
    "syntax": ("; fi;", ";"),
    "hang": ('echo "$1"', 'touch "$OUTSIDE/hanging"; sleep 300'),
}
HOOK = {
    "check.py": """
        import os, sys, time
        for name in sys.argv[1:]:
            word = open(name).read().strip()
            if word == "hang":
                open(os.environ["OUTSIDE"] + "/hanging", "w").close()
                time.sleep(300)
            if word == "syntax":
                compile("(", name, "exec")
            if word == "missing":
                os.execvp("sh", ["sh", "-c", "no-such-tool"])
            if int(word) > 10:
                sys.exit("the limit is too high")
    """,
    "limit.conf": "10\n",
    ".pre-commit-config.yaml": """
        repos:
        - repo: local
          hooks: [{id: limit, name: limit, language: system, entry: python check.py, files: conf$}]
    """,
}
HOOK_EDITS = {row: ("10", new) for row, new in zip(PYTHON_EDITS, ("99", "x", "missing", "syntax", "hang"), strict=True)}
TYPED = {"stock.py": "def take(left: int) -> int:\n    return left\n", "docs/a.txt": ""}
ESLINT = {
    "eslint.config.mjs": 'export default [{ rules: { "no-undef": "error", "no-var": "warn" } }];',
    "stock.js": "var take = (left) => left + 1;\n",
}
TSC = {
    "tsconfig.json": '{"compilerOptions": {"noEmit": true, "types": [], "lib": ["es5"], "skipLibCheck": true}}',
    "none/tsconfig.json": "{}",
    "stock.ts": "const take = (left: number) => left + 1;\n",
}


def linted(old, finding, broken, command):
    return {"assertion": (old, finding), "syntax": (old, broken), "usage": f"{command} --no-such-option", "hang": None}


def pytest_tool(options="", runner="pytest", witness="test_stock.py::test_oversells", **control):
    command = f"python -m pytest -q -p no:cacheprovider {options}"
    return Tool(runner, command, PYTEST, "stock.py", PYTHON_EDITS, f"{command} -k none", witness, (), control)


TOOLS = {
    "pytest": pytest_tool(),
    "xdist": pytest_tool("-p xdist -n 1"),
    "junit": pytest_tool("--junitxml=out.xml", "junit", "test_stock::test_oversells", report="out.xml"),
    "unittest": Tool(
        "unittest", "python -m unittest", UNITTEST, "stock.py", PYTHON_EDITS,
        "python -m unittest -k none", "test_stock.Stock.test_oversells",
    ),
    "node-test": Tool(
        "node-test", "node --test", NODE, "stock.js", JS_EDITS,
        "node --test --test-name-pattern=none", "stock.test.js::stock > oversells", ("node",),
    ),
    "jest": Tool(
        "jest", "jest --transform='{}'", JEST, "stock.js", JS_EDITS,
        "jest none", "stock.test.js::stock \u203a oversells", ("jest",),
    ),
    "vitest": Tool(
        "vitest", "vitest run --no-cache", VITEST, "stock.js", JS_EDITS,
        "vitest run none", "stock.test.mjs > stock > oversells", ("vitest",),
    ),
    "mocha": Tool(
        "mocha", "mocha", MOCHA, "stock.js", JS_EDITS, "mocha -g none", "test/stock.js::stock oversells", ("mocha",),
    ),
    "mocha-2": Tool(
        "mocha", f"node {MOCHA_2}", MOCHA, "stock.js", JS_EDITS,
        f"node {MOCHA_2} -g none", "test/stock.js::stock oversells", ("mocha",),
    ),
    "playwright": Tool(
        "playwright", "playwright test", PLAYWRIGHT, "stock.js", JS_EDITS,
        "playwright test none", "stock.spec.js \u203a stock \u203a oversells", ("playwright",),
    ),
    "ava": Tool("tap", "ava", AVA, "stock.js", JS_EDITS, "ava --match none", "oversells", ("ava",)),
    "bats": Tool("bats", "bats .", BATS, "stock.sh", BATS_EDITS, "bats -f none .", "oversells", ("bats",)),
    "minitest": Tool(
        "minitest", "rake test", MINITEST, "lib/stock.rb", RSPEC_EDITS, "rake test TESTOPTS=--name=none",
        "test/stock_test.rb::StockTest#test_oversells", ("rake",),
    ),
    "phpunit": Tool(
        "phpunit", "phpunit tests", PHPUNIT, "stock.php", PHP_EDITS | {"exception": ("> $left", "> lfet()")},
        "phpunit --filter none tests", "StockTest::testOversells", ("phpunit",),
    ),
    "maven": Tool(
        "maven", "mvn -q test", MAVEN, "src/main/java/shop/Stock.java",
        COMPILED_EDITS | {"exception": ("> left", "> left / (left - 1)")},
        "mvn -q test -Dtest=None -DfailIfNoTests=false", "shop.StockTest.oversells", set_up=with_maven,
    ),
    "gradle": Tool(
        "gradle", "gradle test", {name: text for name, text in MAVEN.items() if name != "pom.xml"},
        "src/main/java/shop/Stock.java", COMPILED_EDITS | {"exception": ("> left", "> left / (left - 1)")},
        "gradle test --dry-run", "shop.StockTest.oversells", set_up=with_gradle,
    ),
    "bun": Tool(
        "bun-test", "bun test", BUN, "stock.js", JS_EDITS, "bun test -t none", "stock.test.js > stock > oversells",
        ("bun",),
    ),
    "ctest": Tool(
        "ctest", CTEST, GOOGLETEST, "src/stock.cpp",
        COMPILED_EDITS | {"exception": ("{ ret", "{ throw 1; ret"), "signal": ("{ ret", "{ __builtin_trap(); ret")},
        f"{CTEST} -R none", "Stock.Oversells", set_up=with_googletest,
    ),
    "go": Tool(
        "go-test", "go test -vet=off ./...", GO, "stock.go", GO_EDITS,
        "go test -vet=off -run none", "shop::TestTake/oversells", ("go",),
    ),
    "cargo": Tool(
        "cargo-test", "cargo test --offline", RUST, "src/lib.rs", RUST_EDITS,
        "cargo test --offline none", "oversells", ("cargo",),
    ),
    "rspec": Tool(
        "rspec", "rspec", RSPEC, "lib/stock.rb", RSPEC_EDITS,
        "rspec -e none", "spec/stock_spec.rb::stock oversells", ("rspec",),
    ),
    "ruff": Tool(
        "ruff", "ruff check -n --select F,W", TYPED, "stock.py",
        linted("return left", "return lfet", "return ( ", "ruff check"), "ruff check docs", "stock.py: F821", ("ruff",),
    ),
    "mypy": Tool(
        "mypy", "mypy stock.py", TYPED, "stock.py", linted("return left", "return lfet", "return (", "mypy"),
        "mypy docs", "stock.py: name-defined", ("mypy",),
    ),
    "eslint": Tool(
        "eslint", "eslint stock.js", ESLINT, "stock.js", linted("left +", "lfet +", "left + *", "eslint"),
        "eslint --no-error-on-unmatched-pattern none", "stock.js: no-undef", ("eslint",),
    ),
    "tsc": Tool(
        "tsc", "tsc", TSC, "stock.ts", linted("left +", "lfet +", "lfet + *", "tsc"),
        "tsc -p none", "stock.ts: TS2304", ("tsc",),
    ),
    "shellcheck": Tool(
        "shellcheck", "shellcheck *.sh", {"a.sh": '#!/bin/sh\necho "$1"\n'}, "a.sh",
        linted('"$1"', "$1", "$1; if", "shellcheck"), "shellcheck", "a.sh: SC2086", ("shellcheck",),
    ),
    "pre-commit": Tool(
        "pre-commit", "pre-commit run limit --all-files", HOOK, "limit.conf", HOOK_EDITS,
        "SKIP=limit pre-commit run limit --all-files", "limit", ("pre-commit",),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TOOLS)
def test_only_an_assertion_or_a_finding_is_caught(bench, name):
    tool = TOOLS[name]
    require(*tool.needs)
    bench.with_node_modules()
    if tool.set_up:
        tool.set_up(bench.project)
    bench.project.stage(tool.files)
    baseline = bench.see(tool.command, **tool.control)
    assert (baseline.outcome, baseline.runner) == ("pass", tool.runner)
    assert [test.id for test in baseline.passed][:1] == ([tool.witness] if baseline.executed else [])

    seen = {row: _run(bench, tool, edit, baseline) for row, edit in tool.edits.items()}
    assert {row: (each.outcome, bench.verdict(each, baseline)) for row, each in seen.items()} == {
        row: ROWS[row] for row in seen
    }
    assert tool.witness in [problem.id for problem in seen.pop("assertion").problems]
    for accident in seen.values():
        assert bench.verdict(accident, baseline, exit=accident.exit) != "caught"
        assert bench.verdict(accident, baseline, test=tool.witness) != "caught"
    assert bench.see(tool.nothing, **tool.control).outcome == "empty"


def test_every_runner_is_in_this_table_and_in_the_manuals():
    table = (CHECKOUT / "docs/runners.md").read_text().partition("| Fixes by |")[2].partition("\n\n")[0]
    in_manual = set(re.findall(r"^\| `([\w-]+)`", table, re.MULTILINE))
    assert in_manual == {tool.runner for tool in TOOLS.values()} == set(RUNNERS)


def _run(bench, tool, edit, baseline):
    if not isinstance(edit, tuple):
        return bench.see(edit or tool.command, baseline=baseline, stop=edit is None, **tool.control)
    with bench.edited(tool.source, *edit):
        return bench.see(tool.command, baseline=baseline, **tool.control)
