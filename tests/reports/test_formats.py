import json
from xml.etree import ElementTree

import jsonschema
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from results import HOSTILE, registry_of, runs, saying

from twinhook.cli.main import main
from twinhook.cli.reporting import Reports
from twinhook.reports import junit, markdown, sarif
from twinhook.verdict.twin import RunResult

from project import CHECKOUT, lacking, require

texts = st.text(st.characters() | st.sampled_from("`|\\\n\r<>*\udc80\x1b"), min_size=1)


def test_junit_has_a_case_for_each_mutation_and_for_each_other_trouble(reported):
    root = ElementTree.parse(reported.junit).getroot()
    found = {f"{case.get('classname')}:{case.get('name')}": case[0].tag for case in root.iter("testcase")}
    assert found == {
        "good:raised": "system-out",
        "blind:raised": "failure",
        "blind:added": "failure",
        "vague:raised": "failure",
        "touchy:raised": "system-out",
        "touchy:reworded (neutral)": "failure",
        "dead:(baseline)": "error",
        "dead:raised": "skipped",
        "stale:gone": "error",
        "poisoned:(restored)": "error",
        "poisoned:raised": "skipped",
    }
    assert [root.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["11", "4", "3", "2"]


@given(runs)
@settings(max_examples=30)
def test_junit_and_sarif_are_clean_only_when_every_twin_is_verified(result):
    root = ElementTree.fromstring(junit.render(result))
    findings = json.loads(sarif.render(result, registry_of(result).controls))["runs"][0]["results"]
    assert (root.get("failures") == root.get("errors") == "0") == (not findings) == (result.verdict == "verified")


def test_a_tree_that_needs_attention_does_not_look_green():
    result = RunResult((), ("a.py changed",))
    assert ElementTree.fromstring(junit.render(result)).get("errors") == "1"
    assert json.loads(sarif.render(result, ()))["runs"][0]["invocations"][0]["executionSuccessful"] is False
    assert "a.py changed" in "".join(markdown.of_run(result))


def test_sarif_points_at_a_survivors_line_and_else_at_the_registry(reported):
    places = {}
    for found in json.loads(reported.sarif.read_text())["runs"][0]["results"]:
        place = found["locations"][0]["physicalLocation"]
        where = (found["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"])
        places[found["message"]["text"].split()[0]] = where
    lines = reported.project.read("twinhook.yaml").splitlines()
    assert places["blind:raised"] == ("survived", "my%20app.conf", 2)
    for name, rule, key in (("blind:added", "survived", "added"), ("dead:(baseline)", "dead", "dead")):
        assert places[name] == (rule, "twinhook.yaml", 1 + [line.strip() for line in lines].index(f'"{key}": {{'))


def test_sarif_is_valid_against_the_standards_schema(reported):
    schema = CHECKOUT / ".tools/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    if not schema.exists():
        lacking("the SARIF schema, which .ci/toolchains installs")
    hostile = RunResult((saying(HOSTILE),), (HOSTILE,))
    for text in (reported.sarif.read_text(), sarif.render(hostile, registry_of(hostile).controls)):
        jsonschema.validate(json.loads(text), json.loads(schema.read_text()))
        assert "[a](b)" not in text and " {0} " not in text


@given(texts)
@example(HOSTILE)
@example("a\\|b")
@example("`\x1b[0m``")
@settings(max_examples=40)
def test_any_text_stays_text_in_xml_and_markdown(text):
    def shape(said):
        result = RunResult((saying(said),), (said,))
        tokens = MarkdownIt().enable("table").parse("".join(markdown.of_run(result)).encode().decode())
        inline = [[child.type for child in token.children or ()] for token in tokens]
        xml = [element.tag for element in ElementTree.fromstring(junit.render(result).encode()).iter()]
        return [token.type for token in tokens], inline, xml

    assert shape(text) == shape("plain")


def test_the_step_summary_is_appended_with_the_worst_first(reported):
    text = reported.step.read_text()
    assert text.startswith(
        "Earlier words\n# twinhook: dead\n\n1 dead, 1 stale, 3 rejected, 1 inconclusive, 1 verified."
    )
    assert text.index("`dead` is dead") < text.index("`blind` is rejected") < text.index("| `good` | verified | 1 of 1")


def test_the_step_summary_stays_within_githubs_limit(tmp_path, monkeypatch):
    step = tmp_path / "step.md"
    step.write_bytes(b"x" * (2**20 - 5000))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))
    result = RunResult(tuple(saying("é" * 50, f"c{number}") for number in range(20)))
    for _ in range(3):
        Reports().write_run(result, registry_of(result), None)
    text = step.read_text()
    assert step.stat().st_size <= 2**20 and "Cut short" in text and text.count("```") % 2 == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--html", "."], "is a folder"),
        (["--junit", "limit.sh/r.xml"], "Not a directory"),
        (["--junit", "r", "--sarif", "./r"], "both need"),
        (["--out", "r", "--html", "r"], "both need"),
        (["--out", "web"], "not written by twinhook"),
        (["--sign", "key"], "Add --out"),
        (["--out", "r", "--sign", "limit.sh"], "Cannot sign"),
        (["--out", "r", "--dry-run"], "writes nothing"),
    ],
)
def test_a_bad_destination_is_refused_before_any_control_runs(project, options, cause, monkeypatch, capsys):
    if "Cannot sign" in cause:
        require("ssh-keygen")
    project.control("touch ran", {"remove": {"file": "limit.sh"}})
    project.write({"limit.sh": "x", "web/manifest.json": '{"name": "My app"}'})
    monkeypatch.chdir(project.root)
    before = project.snapshot()
    assert main(["run", *options]) == 2 and cause in capsys.readouterr().err
    assert project.snapshot() == before
