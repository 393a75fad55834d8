"""JUnit files as their real writers make them. A `?` is a failure that only an `expect` can credit."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from project import require, require_files, require_ruby_library

JARS = Path("/usr/share/java")
JUNIT_5 = ":".join(
    str(JARS / f"{name}.jar")
    for name in (
        *(f"junit-jupiter-{part}" for part in ("api", "engine")),
        *(f"junit-platform-{part}" for part in ("commons", "console", "engine", "launcher", "reporting")),
        *("opentest4j", "opentest4j-reporting-events", "opentest4j-reporting-schema", "apiguardian-api", "picocli"),
    )
)
JAVA = """
    import static org.junit.jupiter.api.Assertions.*;
    import org.junit.jupiter.api.*;

    class StockTest {
        @Test void passes() {}
        @Test void asserts() { assertEquals(1, 2); }
        @Test void assertsAll() { assertAll(() -> assertEquals(1, 2), () -> assertEquals(1, 3)); }
        @Test void crashesInAll() { assertAll(() -> ((String) null).length(), () -> ((String) null).length()); }
        @Test void crashes() { ((String) null).length(); }
        @Test @Disabled void skipped() {}
        @Test @Timeout(1) void slow() throws Exception { Thread.sleep(60000); }
    }

    class HookTest {
        @BeforeEach void open() { assertEquals(1, 2); }
        @Test void hooked() {}
    }
"""
POM = """
    <project>
      <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <dependencies><dependency>
        <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter-engine</artifactId><version>debian</version>
      </dependency></dependencies>
    </project>
"""
JAVASCRIPT = """
    test("passes", () => {});
    test("after(a hook) asserts", () => { EQUAL });
    test("crashes", () => null.left);
    test.skip("skipped", () => {});
    describe("suite", () => {
      beforeEach(() => {
        EQUAL
      });
      test("hooked", () => {});
    });
"""
EXPECTS = JAVASCRIPT.replace("EQUAL", "expect(1).toBe(2);")
ASSERTS = JAVASCRIPT.replace("EQUAL", 'require("assert").equal(1, 2);')
PLAYWRIGHT = 'const { test, expect } = require("@playwright/test"), { describe, beforeEach } = test;'
PYTHON = """
    import pytest

    @pytest.fixture
    def hook(): assert 1 == 2
    def test_passes(): pass
    def test_asserts(): assert 1 == 2
    def test_crashes(): None.left
    def test_skipped(): pytest.skip()
    def test_hooked(hook): pass
"""
RUBY = """
    describe "stock" do
      it("passes") { }
      it("asserts") { expect(1).to eq 2 }
      it("crashes") { nil.left }
      xit("skipped") { }
      context("suite") { before { expect(1).to eq 2 }; it("hooked") { } }
    end
"""
PHP = """
    <?php
    class StockTest extends PHPUnit\\Framework\\TestCase {
        protected function setUp(): void { $this->assertNotSame("test_hooked", $this->getName()); }
        function test_passes() { $this->assertTrue(true); }
        function test_asserts() { $this->assertSame(1, 2); }
        function test_crashes() { nothing(); }
        function test_skipped() { $this->markTestSkipped(); }
        function test_hooked() { $this->assertTrue(true); }
    }
"""
GO = """
    package shop

    import "testing"

    func Test_passes(t *testing.T) {}
    func Test_asserts(t *testing.T) { t.Error("is wrong") }
    func Test_skipped(t *testing.T) { t.Skip() }
    func Test_crashes(t *testing.T) { var left []int; _ = left[0] }
"""
BATS = "".join(
    f'@test "{name}" {{\n  {body}\n}}\n'
    for name, body in {"passes": "true", "asserts": "[ 1 = 2 ]", "crashes": "no-such-tool", "skipped": "skip"}.items()
)
CMAKE = """
    cmake_minimum_required(VERSION 3.21)
    project(shop NONE)
    enable_testing()
    add_test(passes true)
    add_test(asserts false)
    add_test(crashes sh -c "kill -SEGV $$")
    add_test(missing no-such-tool)
    add_test(skipped true)
    add_test(slow sleep 60)
    set_tests_properties(skipped PROPERTIES DISABLED ON)
    set_tests_properties(slow PROPERTIES TIMEOUT 1)
"""
USUAL = {"passes": "pass", "asserts": "failure", "crashes": "crash", "hooked": "crash"}
UNTYPED = {"passes": "pass", "asserts": "failure?", "crashes": "crash"}
OF_JAVA = USUAL | {"assertsAll": "failure", "crashesInAll": "crash", "slow": "timeout"}


@dataclass
class Writer:
    needs: str
    """The programs, with spaces between them."""
    command: str
    files: dict
    results: dict
    report: str = "out.xml"


WRITERS = {
    "junit-5": Writer(
        "javac",
        f"javac -cp {JUNIT_5} *.java && java -cp {JUNIT_5}:. org.junit.platform.console.ConsoleLauncher"
        " -c StockTest -c HookTest --reports-dir out",
        {"StockTest.java": JAVA}, OF_JAVA, "out",
    ),
    "surefire": Writer(
        "mvn javac",
        f"javac -cp {JUNIT_5} -d target/test-classes *.java && cp -rL /usr/share/maven-repo ../repository;"
        " mvn -q -o -Dmaven.repo.local=../repository org.apache.maven.plugins:maven-surefire-plugin:2.22.3:test",
        {"StockTest.java": JAVA, "pom.xml": POM}, OF_JAVA | {"hooked": "failure?"}, "target/surefire-reports",
    ),
    "pytest": Writer("python", "python -m pytest --junitxml=out.xml", {"test_a.py": PYTHON}, USUAL),
    "jest-junit": Writer(
        "jest", "jest --transform={} --reporters=jest-junit", {"a.test.js": EXPECTS}, USUAL, "junit.xml"
    ),
    "vitest": Writer(
        "vitest", "vitest run --no-cache --globals --reporter=junit --outputFile=out.xml", {"a.test.js": EXPECTS}, USUAL
    ),
    "mocha": Writer("mocha", "mocha -R xunit -O output=out.xml", {"test/a.js": f"const test = it;{ASSERTS}"}, USUAL),
    "node-test": Writer(
        "node", "node --test --test-reporter=junit --test-reporter-destination=out.xml",
        {"a.test.js": f'const {{ test, describe, beforeEach }} = require("node:test");{ASSERTS}'}, USUAL,
    ),
    "playwright": Writer(
        "playwright", "PLAYWRIGHT_JUNIT_OUTPUT_FILE=out.xml playwright test --reporter=junit",
        {"a.spec.js": PLAYWRIGHT + EXPECTS}, USUAL,
    ),
    "rspec": Writer("rspec", "rspec -f RspecJunitFormatter -o out.xml", {"spec/a_spec.rb": RUBY}, USUAL),
    "phpunit": Writer("phpunit", "phpunit --log-junit out.xml StockTest.php", {"StockTest.php": PHP}, USUAL),
    "gotestsum": Writer(
        "gotestsum go", "gotestsum --junitfile out.xml", {"go.mod": "module shop\n", "a_test.go": GO}, UNTYPED
    ),
    "bats": Writer("bats", "bats --formatter junit . > out.xml", {"a.bats": BATS}, UNTYPED),
    "ctest": Writer(
        "ctest", "cmake . && ctest --output-junit out.xml", {"CMakeLists.txt": CMAKE},
        {"passes": "pass", **dict.fromkeys(("asserts", "crashes", "slow"), "failure?")},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", WRITERS)
def test_only_an_assertion_is_a_failure(bench, name):
    writer = WRITERS[name]
    require(*writer.needs.split())
    if str(JARS) in writer.command:
        require_files(*JUNIT_5.split(":"))
    if name == "surefire":
        require_files("/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin/2.22.3")
    if name == "rspec":
        require_ruby_library("rspec_junit_formatter")
    bench.with_node_modules()
    bench.write({"package.json": "{}", **writer.files})
    seen = bench.see(writer.command, report=writer.report)
    last_words = {re.findall("[a-zA-Z]+", id)[-1]: outcome for id, outcome in bench.results(seen).items()}
    assert last_words == writer.results
