"""The traps of go test and cargo test."""

from pathlib import Path

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect
from twinhook.verdict.test_id import TestId

from project import lacking, replace, require

DEBIANS_GO_PATH = "/usr/share/gocode"
GO = {
    "go.mod": "module shop\ngo 1.20\n",
    "a/a.go": 'package a\n\nfunc Take() int { return []int{}[len(""+Name)] }\n\nvar Name = ""\n',
    "a/a_test.go": """
        package a

        import "testing"

        func TestQuiet(t *testing.T) { t.Log("UNSEEN") }
        func TestSkipped(t *testing.T) { t.Skip() }
        func TestTable(t *testing.T) {
            t.Run("is wrong", func(t *testing.T) { t.Error("SAID") })
            t.Run("panics", func(t *testing.T) { t.Error("first"); Take() })
        }
    """,
    "b/b_test.go": """
        package b

        import ("log"; "testing"; "time")

        func TestExits(t *testing.T) { log.Fatal("no database") }
        func TestSlow(t *testing.T) { time.Sleep(time.Hour) }
    """,
}


def test_go_tells_a_panic_and_an_exit_from_a_failed_test_and_prints_what_it_always_does(bench):
    require("go")
    bench.write(GO)
    seen = bench.see(
        "go test -vet=off ./...",
        Expect(output="UNSEEN", matches=r"FAIL: \S+is_wrong.*\n.*:8: SAID[\s\S]*^FAIL\sshop/a"),
    )
    assert bench.results(seen) == {
        "shop/a::TestQuiet": "pass",
        "shop/a::TestTable/is_wrong": "failure",
        "shop/a::TestTable/panics": "crash",
        "shop/b::TestExits": "crash",
    }
    assert [sought.regex for sought in seen.found] == [True]
    assert [problem.frames for problem in seen.problems if problem.raises] == [("a/a_test.go", "a/a.go")]


def test_go_honours_a_focus_and_is_read_under_make(bench):
    require("go")
    bench.write(GO | {"Makefile": "test:\n\tgo test -vet=off -timeout 50ms -run Slow ./b\n"})
    quiet = TestId("shop/a::TestQuiet", names=["shop/a", "TestQuiet"])
    wrong = TestId("shop/a::TestTable/is_wrong", names=["shop/a", "TestTable"], case=["is_wrong"])
    part = Part(("a/a_test.go",), (quiet, wrong))
    assert bench.results(bench.see("go test -vet off -run Exits ./b", part=part)) == {
        "shop/a::TestQuiet": "pass",
        "shop/a::TestTable/is_wrong": "failure",
    }
    assert bench.results(bench.see("make", runner="go-test")) == {"shop/b::TestSlow": "timeout"}


def test_a_panic_that_a_testify_suite_recovers_is_a_crash(bench):
    require("go")
    if not Path(DEBIANS_GO_PATH, "src/github.com/stretchr/testify").exists():
        lacking("Debian's testify")
    tests = """
        package s

        import ("testing"; "github.com/stretchr/testify/suite")

        type S struct{ suite.Suite }

        func (s *S) TestAsserts() { s.Equal(1, 2) }
        func (s *S) TestPanics()  { _ = []int{}[len(s.T().Name())] }
        func TestS(t *testing.T)  { suite.Run(t, new(S)) }
    """
    bench.write({"s_test.go": tests})
    seen = bench.see(f"GO111MODULE=off GOPATH={DEBIANS_GO_PATH} CGO_ENABLED=0 go test -vet=off")
    assert [(each.id.case, each.outcome, each.frames) for each in seen.problems] == [
        (("TestAsserts",), "failure", ()),
        (("TestPanics",), "crash", ("s_test.go",)),
    ]


RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "/// ```\n/// assert_eq!(1, 2);\n/// ```\npub fn take() { panic!() }\n",
    "tests/stock.rs": """
        #[test] fn passes() {}
        #[test] #[ignore] fn ignored() {}
        #[test] fn equal() { assert_eq!(1, 2); }
        #[test] fn worded() { let _é = 1; assert!(false, "too many"); }
        #[test] fn unwraps() { "x".parse::<i32>().unwrap(); }
        #[test] fn misuses_the_library() { (1..2).step_by(0).count(); }
        #[test] fn panics() { panic!("no such variant"); }
        #[test] fn source_panics() { shop::take(); }
        macro_rules! verify { ($x:expr) => { if !$x { panic!("who knows") } } }
        #[track_caller] fn assert_small(n: u8) { assert!(n < 2, "too large") }
        #[test] fn helped() { assert_small(3); }
        #[test] fn hides() { verify!(false); }
        #[test] #[should_panic] fn stays_calm() {}
        #[test] fn errs() -> Result<(), String> { Err("no".into()) }
    """,
}


def test_cargo_reads_the_source_of_a_panic_and_says_when_it_cannot_tell(bench):
    require("cargo")
    bench.write(RUST)
    wanted = {
        "passes": "pass",
        **dict.fromkeys(("equal", "worded", "stays_calm", "panics", "helped"), "failure"),
        **dict.fromkeys(("unwraps", "errs", "misuses_the_library", "source_panics"), "crash"),
        "hides": "failure?",
    }
    doctest = {"src/lib.rs - take (line 1)": "failure"}
    assert bench.results(bench.see("cargo test -q --offline --no-fail-fast")) == wanted | doctest
    uncaptured = "RUST_BACKTRACE=1 cargo test --offline --test stock -- --nocapture --test-threads=1"
    assert bench.results(bench.see(uncaptured)) == wanted
    part = Part(("tests/stock.rs",), (TestId("equal"),))
    assert bench.results(bench.see("cargo test --offline", part=part)) == {"equal": "failure"}


def test_a_mutation_of_rusts_example_or_inline_test_proves_nothing(project):
    require("cargo")
    code = """
        /// ```
        /// assert_eq!(shop::FEE, 5);
        /// ```
        pub const FEE: u8 = 2 + 3;
        #[test] fn it() { assert!(true) }
    """
    project.write({"Cargo.toml": RUST["Cargo.toml"], "src/lib.rs": code})
    edits = [("5", "6"), ("true", "false"), ("2 +", "4 +")]
    project.control("cargo test --offline", *(replace("src/lib.rs", *edit) for edit in edits))
    assert project.verdicts(exit=1, writes=True) == ["unattributed/self", "unattributed/self", "caught"]


def test_a_test_program_that_dies_is_a_crash_also_when_cargo_goes_on(bench):
    require("cargo")
    tests = {"src/lib.rs": "#[test] fn dies() { std::process::abort() }", "tests/later.rs": "#[test] fn later() {}"}
    bench.write({"Cargo.toml": RUST["Cargo.toml"], **tests})
    seen = bench.see("cargo test --offline --no-fail-fast")
    assert (seen.outcome, bench.results(seen)) == ("crash", {"cargo test": "crash", "later": "pass"})
