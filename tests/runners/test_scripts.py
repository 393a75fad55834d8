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
