"""`suggest` for scripts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.authoring.suggest.script_words import ScriptPattern

FILES = {
    "docs/my design.md": "# Design\n\nSee [the rules](rules.md).\nLarge text starts at 18.66px.\n",
    "docs/rules.md": "Be brief.\n",
    "app.conf": "\ufeffname = café\r\nlimit = 10\r\n".encode(),
    "app.json": '{\n  "name": "shop",\n  "debug": false\n}\n',
    "src/a.js": "export const a = 1;\n",
}
LINKS = """
    #!/usr/bin/env python3
    import pathlib, re, sys
    for page in pathlib.Path("docs").glob("*.md"):
        for link in re.findall(r"\\]\\((.+?)\\)", page.read_text()):
            if not (page.parent / link).exists():
                sys.exit(f"dead link to {link}")
"""


def with_rule(project, rule):
    script = rule if "#!" in rule else f"#!/bin/bash\n{rule} || {{ echo 'the rule is broken'; exit 1; }}\n"
    project.registry({"c": {"run": "scripts/check"}})
    project.commit({**FILES, "scripts/check": script})
    return project


def changed_lines(report, verdict="caught"):
    diffs = (each["diff"] for each in report["suggestions"] if each["verdict"] == verdict)
    return [line.strip() for diff in diffs for line in re.findall(r"^[-+](?![-+]{2}).*", diff, re.MULTILINE)]


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("grep -q 18.66px docs/my*.md", "-Large text starts at 18.66px."),
        ("[ $(tr -dc 0-9 < app.conf) -le 20 ]", "+limit = 21"),
        (r"! grep -rqE 'console\.(log|warn)\(' src", "+console.warn()"),
        ("""python -c 'import json; exit(json.load(open("app.json"))["debug"])' """, '+  "debug": true'),
        (LINKS, "+See [the rules](rules-gone.md)."),
    ],
    ids=["required-line", "bound", "forbidden-word", "switch", "link"],
)
def test_the_edit_that_breaks_a_scripts_rule_is_found_and_its_expect_learned(project, rule, line):
    report = with_rule(project, rule).json("suggest", "c", "--write", writes=True)
    assert line in changed_lines(report)
    assert all(each["expect"]["output"] for each in report["suggestions"] if each["written"])
    assert set(project.verdicts()) == {"caught"}


@pytest.mark.parametrize(
    ("rule", "cause"), [("true", "opens no file"), ("cat app.conf src/* >&2", "It reads app.conf")]
)
def test_a_script_that_judges_nothing_gets_nothing(project, rule, cause):
    assert cause in with_rule(project, rule).twinhook("suggest", "c", "--write", exit=1).stdout


def test_a_file_is_removed_only_if_that_is_all_that_the_script_can_see(project):
    report = with_rule(project, "[ -f docs/rules.md ]").json("suggest", "c")
    assert [each["id"] for each in report["suggestions"]] == ["docs-rules-md-removed"]


def test_a_search_whose_result_is_lost_is_a_gap(project):
    report = with_rule(project, "#!/bin/sh\ngrep -r debugger src\nexit 0\n").json("suggest", "c", exit=1)
    assert changed_lines(report, "survived") == ["+debugger()"]


def test_no_edit_is_kept_that_only_stops_a_file_from_being_parsed(project):
    with_rule(project, "python -m json.tool app.json >/dev/null 2>&1 && grep -c . docs/rules.md")
    found = project.json("suggest", "c")["suggestions"]
    assert [each["id"] for each in found if each["file"] == "app.json"] == ["unreadable"]


def test_a_forbidden_command_is_never_run_by_a_check_that_also_runs_the_file(project):
    rule = """for job in jobs/*.sh; do sh "$job"; done; ! grep -rq 'touch ran' jobs"""
    project.write({"jobs/a.sh": 'cd "$OUTSIDE"\n'})
    assert "+  touch ran" in changed_lines(with_rule(project, rule).json("suggest", "c"))
    assert not (project.outside / "ran").exists()


def test_a_forbidden_word_is_written_so_that_a_search_of_the_registry_misses_it(project):
    with_rule(project, "! grep -rq --exclude-dir=.git --exclude-dir=scripts XXX_DRAFT .")
    project.twinhook("suggest", "c", "src", "--write", writes=True)
    assert project.verdicts() == ["caught"]


def test_a_mutation_whose_own_entry_would_satisfy_the_script_is_not_written(project):
    with_rule(project, "grep -rq --exclude-dir=.git --exclude-dir=scripts 'starts at' .")
    said = project.twinhook("suggest", "c", "docs", "--write", exit=1).stdout
    assert "Make the control pass over twinhook.yaml" in said


@pytest.mark.parametrize(
    ("pattern", "examples"),
    [
        ("console.log", ["console.log"]),
        (r"TODO\|FIXME", ["TODO", "FIXME"]),
        (r"^[[:space:]]*(it|test)\.only\(", ["it.only(", "test.only("]),
        ("print(", ["print("]),
        ("key-[0-9]{3}", ["key-111"]),
    ],
)
def test_a_pattern_gives_a_short_text_for_each_alternative(pattern, examples):
    assert ScriptPattern(pattern).examples == examples


@given(st.text(r"ab1 .*+?|()[]{}^$\<>=!:,", min_size=1, max_size=12))
def test_any_pattern_matches_its_own_examples(text):
    pattern = ScriptPattern(text)
    assert all(pattern.lines_in(example) for example in pattern.examples)
