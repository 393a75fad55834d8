"""Each entry under "Cannot tell" in docs/runners.md, through the real command.

Such a red earns no credit by itself. `run` says which `expect` it needs.
"""

from dataclasses import dataclass, field

import pytest

from project import link_node_packages, replace, require, require_files


@dataclass
class Case:
    """A project that is green while the file `flag` holds 0, and red in a doubtful way when it holds 1."""

    run: str
    files: dict
    needs: str = ""
    keys: dict = field(default_factory=dict)
    flag: str = "flag"


PYTHON_FLAG = 'import pytest, unittest\nFLAG = open("flag").read() == "1"\n'
UNEXPECTED_SUCCESS = """
class Known(unittest.TestCase):
    def test_other(self): pass
    @unittest.expectedFailure
    def test_known(self): self.assertTrue(FLAG)
"""
STRICT_XFAIL = "def test_other(): pass\n@pytest.mark.xfail(strict=True)\ndef test_known(): assert FLAG\n"
MANAGE = """
    import sys
    from django.conf import settings
    from django.core.management import execute_from_command_line
    settings.configure()
    execute_from_command_line(sys.argv)
"""
NODE_FLAG = 'const flag = require("fs").readFileSync("flag", "utf8") === "1";\n'
PLAYWRIGHT = 'const { test, expect } = require("@playwright/test");\n' + NODE_FLAG
PROJECTS = """
    module.exports = { projects: [
      { name: "login", testMatch: "login.js" },
      { name: "shop", testMatch: "a.spec.js", dependencies: ["login"] },
    ] };
"""
FIXTURE = (
    "test.extend({ db: async ({}, use) => { await 0; expect(flag).toBe(false); await use(1); } })('t', ({ db }) => {});"
)
RECOVERS = """
    package shop

    import ("os"; "testing")

    func TestTake(t *testing.T) {
        defer func() {
            if cause := recover(); cause != nil {
                t.Error(cause)
            }
        }()
        if flag, _ := os.ReadFile("flag"); flag[0] == '1' { panic("sold out") }
    }
"""
CARGO = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
RUST_FLAG = 'std::fs::read("flag").unwrap() == b"1"'
OWN_MACRO = """
    macro_rules! check { ($bad:expr) => { if $bad { panic!("wrong") } } }

    #[test]
    fn takes() {
        check!(std::fs::read("flag").unwrap() == b"1");
    }
"""
NO_SOURCE = f'#[test]\nfn takes() {{\n    if {RUST_FLAG} {{ panic!("wrong") }}\n}}\n'
RUBY_FLAG = 'FLAG = File.read("flag") == "1"\n'
TAP = '#!/bin/sh\necho 1..1\ngrep -q 0 flag && echo "ok 1 limit" && exit\necho "not ok 1 limit"; exit 1\n'
JARS = ["junit-jupiter-api", "opentest4j", "apiguardian-api", "junit-platform-commons"]
JAVA = """
    import org.junit.jupiter.api.*;

    class StockTest {
        @BeforeEach void open() throws Exception {
            Assertions.assertEquals("0", java.nio.file.Files.readString(java.nio.file.Path.of("flag")));
        }
        @Test void takes() {}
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
SUREFIRE = "/usr/share/maven-repo/org/apache/maven/plugins/maven-surefire-plugin/2.22.3"
MAVEN = (
    f"javac -cp {':'.join(f'/usr/share/java/{jar}.jar' for jar in JARS)} -d target/test-classes *.java"
    ' && { [ -e "$OUTSIDE/m2" ] || cp -rL /usr/share/maven-repo "$OUTSIDE/m2"; true; }'
    ' && mvn -q -o -Dmaven.repo.local="$OUTSIDE/m2" org.apache.maven.plugins:maven-surefire-plugin:2.22.3:test'
)
HOOK = """
    repos:
    - repo: local
      hooks: [{id: limit, name: limit, language: system, entry: "sh -c 'grep -q 0 flag || exit 2'"}]
"""
NO_CODE = """
    from mypy.plugin import Plugin

    class Limit(Plugin):
        def get_function_hook(self, name):
            return check if name == "builtins.hex" else None

    def check(call):
        if call.args[0][0].value:
            print("a.py:1: error: the limit is wrong")
            call.api.fail("the limit is wrong", call.context)
        return call.default_return_type

    def plugin(version):
        return Limit
"""
WARNINGS = 'export default [{ rules: { "no-magic-numbers": ["warn", { ignore: [0] }] } }];'
CMAKE = "project(shop NONE)\nenable_testing()\nadd_test(NAME limit COMMAND grep -q 0 ${CMAKE_SOURCE_DIR}/flag)\n"

CASES = {
    "pytest: a strict xfail that passes": Case("python -m pytest", {"test_a.py": PYTHON_FLAG + STRICT_XFAIL}),
    "pytest: an unexpected success": Case("python -m pytest", {"test_a.py": PYTHON_FLAG + UNEXPECTED_SUCCESS}),
    "unittest: an unexpected success": Case("python -m unittest", {"test_a.py": PYTHON_FLAG + UNEXPECTED_SUCCESS}),
    "django: an unexpected success": Case(
        "python manage.py test", {"manage.py": MANAGE, "test_a.py": PYTHON_FLAG + UNEXPECTED_SUCCESS}
    ),
    "vitest: an assertion in an async fixture": Case(
        "vitest run --no-cache --globals", {"a.test.js": NODE_FLAG + FIXTURE}, "vitest"
    ),
    "playwright: a project that others depend on": Case(
        "playwright test",
        {
            "playwright.config.js": PROJECTS,
            "login.js": PLAYWRIGHT + 'test("login", () => expect(flag).toBe(false));',
            "a.spec.js": PLAYWRIGHT + 'test("buys", () => {});',
        },
        "playwright",
    ),
    "playwright: a test.fail that passes": Case(
        "playwright test",
        {"a.spec.js": PLAYWRIGHT + 'test("other", () => {}); test.fail("known", () => expect(flag).toBe(true));'},
        "playwright",
    ),
    "go-test: a recovered panic": Case("go test", {"go.mod": "module shop\ngo 1.19\n", "a_test.go": RECOVERS}, "go"),
    "cargo-test: another macro": Case("cargo test --offline", {"Cargo.toml": CARGO, "src/lib.rs": OWN_MACRO}, "cargo"),
    "cargo-test: a panic whose source is not found": Case(
        "cargo test --offline", {"Cargo.toml": CARGO, "src/lib.rs": NO_SOURCE}, "cargo",
        {"env": {"RUSTFLAGS": "--remap-path-prefix=src=elsewhere"}},
    ),
    "rspec: a double's unexpected message": Case(
        "rspec", {"spec/a_spec.rb": RUBY_FLAG + 'describe("a") { it("b") { double.take if FLAG } }'}, "rspec"
    ),
    "rspec: a pending example that passes": Case(
        "rspec",
        {"spec/a_spec.rb": RUBY_FLAG + 'describe("a") { it("b") { }; it("c") { pending; expect(FLAG).to be true } }'},
        "rspec",
    ),
    "ctest: a program that is not GoogleTest's": Case(
        "cmake -B build && ctest --test-dir build", {"CMakeLists.txt": CMAKE}, "cmake ctest"
    ),
    "bats: any other failed command": Case("bats .", {"a.bats": '@test "limit" {\n  grep -q 0 flag\n}\n'}, "bats"),
    "tap: every other not ok": Case("./check", {"check": TAP}, keys={"runner": "tap"}),
    "junit: a failure with no type": Case(
        "bats --formatter junit . > out.xml", {"a.bats": '@test "limit" {\n  grep -q 0 flag\n}\n'}, "bats",
        {"report": "out.xml"},
    ),
    "junit: a hook that its trace does not show": Case(
        MAVEN, {"StockTest.java": JAVA, "pom.xml": POM}, "mvn javac", {"report": "target/surefire-reports/*.xml"}
    ),
    "mypy: an error with no code": Case(
        "mypy a.py 2>&1 | grep -v 'misc.$'",
        {"a.py": "hex(0)\n", "limit.py": NO_CODE, "mypy.ini": "[mypy]\nplugins = limit.py\n"}, "mypy",
        {"runner": "mypy"}, "a.py",
    ),
    "eslint: other warnings": Case(
        "eslint a.js && ! grep -q 1 a.js", {"a.js": "take(0);\n", "eslint.config.mjs": WARNINGS}, "eslint", flag="a.js"
    ),
    "pre-commit: a hook that exits 2": Case(
        None, {".pre-commit-config.yaml": HOOK}, "pre-commit", {"pre_commit": "limit"}
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_doubtful_red_gets_no_credit(project, name):
    case = CASES[name]
    require(*case.needs.split())
    if case.needs in ("vitest", "playwright", "eslint"):
        link_node_packages(project.outside)
    if case.run == MAVEN:
        require_files(SUREFIRE, *(f"/usr/share/java/{jar}.jar" for jar in JARS))
    project.commit({"flag": b"0", "package.json": "{}", **case.files})
    project.control(case.run, replace(case.flag, "0", "1"), **case.keys)
    (mutation,) = project.json("run", exit=1, writes=True)["twins"][0]["mutations"]
    assert (mutation["verdict"], mutation["reason"]) == ("unattributed", "unexpected")
    assert "expect" in mutation["advice"] and mutation["runner"] != "script"


def test_learn_writes_the_test_that_was_offered(project):
    project.commit({"flag": b"0", "test_a.py": PYTHON_FLAG + STRICT_XFAIL})
    project.control("python -m pytest", replace("flag", "0", "1"))
    said = project.twinhook("run", "--learn", writes=True).text
    assert 'expect: {test: "test_a.py::test_known"}' in said and "1 of 1 caught" in said


def test_a_go_test_that_misses_its_panic_has_asserted(project):
    require("go")
    tests = RECOVERS.replace("cause != nil", "cause == nil").replace("'1'", "'0'")
    project.commit({"flag": b"0", "go.mod": "module shop\ngo 1.19\n", "a_test.go": tests})
    project.control("go test", replace("flag", "0", "1"))
    assert project.verdicts() == ["caught"]
