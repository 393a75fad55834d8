"""What a script's output shows: accidents, and source code that it only quotes."""

import pytest

from twinhook.verdict.facts import Expect, Observation

from project import require

GREEN = Observation("pass", 0)


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("echo 'the limit is wrong'; exit 1", "failure"),
        ("echo 'coverage is under 90'; exit 2", "failure"),
        ("echo 'Error: page not found'; exit 1", "failure"),
        ("python -c 'assert 1 == 2'", "failure"),
        ("python -c 'try: 1/0\nexcept Exception: assert False'", "failure"),
        ("python -c '1/0'", "crash"),
        ("python -c 'import nothing_of_the_kind'", "broken"),
        ("python -c '('", "broken"),
        ("python missing.py", "broken"),
        ("node -e 'require(\"assert\").ok(false)'", "failure"),
        ("node -e 'null.x'", "crash"),
        ("node -e 'require(\"./gone\")'", "broken"),
        ("no-such-tool", "crash"),
        ("sh -c 'no-such-tool | grep x'", "crash"),
        ("printf 'a:\\n\\tno-such-tool' | make -f -", "crash"),
        ("make nothing", "broken"),
        ("set -u; echo $UNSET_NAME", "crash"),
        ("sh -uc 'echo $UNSET_NAME'", "crash"),
        ("bash -c '[ x -gt 1 ] || exit 1'", "crash"),
        ("bash -c 'if'", "broken"),
        ("timeout 5 no-such-tool || exit 1", "crash"),
        ("bash -c 'echo $((1/0))' || exit 1", "crash"),
        ("sh -c 'echo $((1/0))' || exit 1", "crash"),
        ("echo ': ${UNSET_NAME:?need it}' > a; bash a || exit 1", "crash"),
        ("echo ': ${UNSET_NAME:?need it}' > a; sh a || exit 1", "crash"),
        ("echo no-such-tool > a; sh a || exit 1", "crash"),
        ("echo : > a.sh; echo 'a.sh: line 1: TODO: remove it'; exit 1", "failure"),
        ("echo 'app.conf: 1: limit: not found'; exit 1", "failure"),
        ("python -c 'None.x' 2>&1 | sed 's/^/[lint] /'", "crash"),
        ("python -c 'try: 1/0\nexcept Exception: assert False' 2>&1 | sed 's/^/web | /'", "failure"),
        ("kill -SEGV $$", "crash"),
        ("yes | grep -q y", "crash"),
    ],
)
def test_a_scripts_own_red_is_told_from_an_accident(bench, command, outcome):
    require(*(["node"] if command.startswith("node") else []))
    assert bench.see(command).outcome == outcome


def test_a_rust_programs_panic_is_a_crash(bench):
    panic = "thread 'main' (7) panicked at src/main.rs:2:5:\nindex out of bounds\n"
    assert bench.hear("./check", panic, 101).outcome == "crash"


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("invalid-syntax: Expected `:`, found newline", "broken"),
        ("a.py:1:9: E999 SyntaxError: invalid syntax", "broken"),
        ("a.py:1: error: Expected ':'  [syntax]", "broken"),
        ("  1:5  error  Parsing error: Unexpected token", "broken"),
        ("a.ts(1,5): error TS1005: ';' expected.", "broken"),
        ("a.sh:1:1: error: Couldn't parse this if expression. [SC1073]", "broken"),
        ("a.py:1:7: F821 Undefined name `lfet`", "failure"),
        ("invalid settings: SyntaxError: Unexpected end of JSON input", "failure"),
    ],
)
def test_a_linter_that_cannot_parse_the_code_is_broken_under_a_script_too(bench, line, outcome):
    assert bench.hear("./lint.sh", line + "\n", 1).outcome == outcome


def test_source_in_a_traceback_behind_a_prefix_is_not_output(bench):
    lines = ('  File "a.py", line 1, in <module>', "    assert not 'QUOTED'", "AssertionError: SAID")
    seen = bench.hear("./check", "".join(f"[a] {line}\n" for line in lines), 1, Expect("QUOTED", "SAID"))
    assert [sought.text for sought in seen.found] == ["SAID"]


def test_an_accident_that_the_baseline_prints_too_is_no_news(bench):
    baseline = bench.see("optional-tool; true")
    assert bench.see("optional-tool; exit 1", baseline=baseline).outcome == "failure"


@pytest.mark.parametrize(
    ("command", "file", "source"),
    [
        ("python a.py", "a.py", "assert 1 == 2 and 'QUOTED', 'S' + 'AID'"),
        ("python -m pytest", "test_a.py", "def test():\n    'QUOTED'\n    assert False, 'S' + 'AID'"),
        ("node a.js", "a.js", "throw new Error('S' + 'AID'); // QUOTED"),
        ("bash a.sh", "a.sh", "echo S'AID'\necho QUOTED )"),
        ("bats a.bats", "a.bats", "@test a {\n  echo S'AID'\n  [ a = QUOTED ]\n}"),
        ("tsc --noEmit --pretty --lib es5 --types '' a.ts", "a.ts", "let a = SAID; // QUOTED"),
    ],
)
def test_quoted_source_is_not_output_and_a_message_is(bench, command, file, source):
    require(command.split()[0])
    bench.write({file: source + "\n"})
    seen = bench.see(command, Expect(output="QUOTED", matches="SAID"))
    assert "QUOTED" in bench.log(seen)
    assert [sought.text for sought in seen.found] == ["SAID"]


GO_FAILS = '{"Action":"run","Package":"p","Test":"T"}\n{"Action":"fail","Package":"p","Test":"T"}\n'


@pytest.mark.parametrize(
    ("command", "output"),
    [
        *((tool, "1 Test fehlgeschlagen\n") for tool in ("pytest", "python -m unittest", "node --test", "jest")),
        *((tool, "1 Test fehlgeschlagen\n") for tool in ("vitest", "go test", "cargo test", "bats .", "ava")),
        *((tool, "Fehler in Zeile 3\n") for tool in ("ruff check", "mypy", "eslint", "tsc", "shellcheck a")),
        ("pre-commit run a", "a.....Fehlgeschlagen\n"),
        ("ruff check", '{"filename": "a.py", "rule": {"code": "F821"}}\n'),
        ("ruff check", '{"code":"F821","filename":"a.py","locat'),
        ("shellcheck a", '{"comments":[{"file":"a","line":1,'),
        ("go test", GO_FAILS),
        ("go test", GO_FAILS + '{"Action":"fail","Paket":"p"}\n'),
        ("bats .", "1..3\nnot ok 1 a\n#   `[ 1 = 2 ]' failed\n"),
        ("cargo test", "running 1 test\nFehler:\n    a\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n"),
    ],
)
def test_output_that_is_not_understood_is_never_credited(bench, command, output):
    seen = bench.hear(command, output, 1)
    assert "not understood" in seen.detail
    assert bench.verdict(seen, GREEN) == bench.verdict(seen, GREEN, exit=1) == "unattributed/broken"


def test_a_runner_that_exits_0_without_a_report_is_not_green(bench):
    assert bench.see("true", runner="jest").outcome == "broken"


def test_a_missing_runner_is_named_as_that(bench):
    assert "No module named" in bench.see("python -S -m pytest").detail
    assert bench.see("./gone/jest").outcome == "crash"


NOISY = {
    "pytest": ("test_a.py", "import os\ndef test(): assert not os.system('no-such-tool; python -c 1/0')"),
    "node": ("a.test.js", "require('node:test')('a', () => require('assert').fail('a\\nsh: 1: b: not found'))"),
}


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("pytest -q || exit 1", "failure"),
        ("pytest -q || true; python -c 1/0", "crash"),
        ("pytest > log || true; python -c 1/0", "crash"),
        ("node --test --test-reporter=spec || exit 1", "failure"),
        ("node --test --test-reporter=spec || true; node -e null.x", "crash"),
        ("node --test || exit 127", "crash"),
        ("node --test || kill $$", "crash"),
    ],
)
def test_an_accident_after_the_runner_outranks_its_failure_and_one_inside_it_does_not(bench, command, outcome):
    require(runner := command.split()[0])
    bench.write(dict([NOISY[runner]]))
    seen = bench.see(command)
    assert (list(bench.results(seen).values()), seen.outcome) == (["failure"], outcome)
