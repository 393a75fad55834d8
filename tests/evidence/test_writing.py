import json
import re
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from results import every_verdict, manifest_of, runs

from twinhook.evidence import manifest
from twinhook.evidence.portable import Portable
from twinhook.evidence.replay import replay
from twinhook.verdict.twin import RunResult

from project import CHECKOUT, Project, replace

SCHEMA = json.loads((CHECKOUT / "docs/manifest.schema.json").read_text())


def digest(folder):
    return json.loads((folder / "manifest.json").read_text())["decision_digest"]


def test_the_published_schema_is_that_of_the_types(call):
    assert call("schema", "manifest") == SCHEMA, "twinhook schema manifest > docs/manifest.schema.json"


def test_real_manifests_fit_the_published_schema(judged):
    for path in (judged.manifest, *(CHECKOUT / "tests/formats/1").glob("manifest-*.json")):
        document = json.loads(path.read_text())
        jsonschema.validate(document, SCHEMA)
        assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(document | {"verdict": "fine"})


def test_a_manifest_holds_the_worlds_the_policy_and_the_limits(judged):
    document = json.loads(judged.manifest.read_text())
    good = document["twins"][0]
    assert (document["verdict"], document["source"]["commit"]) == ("dead", judged.git("rev-parse", "HEAD"))
    assert (good["policy"]["command"], good["facts"]["isolation"]) == ("./limit.sh", "copy")
    raised = good["facts"]["mutations"][0]
    assert "+limit = 99" in raised["diff"] and raised["observations"][0]["outcome"] == "failure"
    summary = judged.manifest.with_name("summary.md").read_text()
    assert all(limit in summary for limit in document["limits"]) and "says nothing of other defects" in summary


def test_evidence_names_no_path_of_the_machine_and_no_secret(judged):
    for text in (path.read_text() for path in judged.manifest.parent.iterdir()):
        assert "too high in my app.conf, says .../bash" in text
        assert not re.search(f"{judged.outside}|{CHECKOUT}|/usr/|a-secret", text)


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ('File "/srv/my shop/a.py", line 3', 'File "a.py", line 3'),
        ("at f (file:///srv/my shop/a.js:1:2)", "at f (a.js:1:2)"),
        ("rootdir: /srv/my shop", "rootdir: ."),
        ("PATH=/usr/local/bin:/usr/bin", "PATH=.../bin:.../bin"),
        ("GET /api/users https://example.org/usr/lib a/usr/b 1/2 /dev/null", None),
    ],
)
def test_only_paths_of_the_machine_are_shortened(said, kept):
    assert Portable(Path("/srv/my shop")).text(said) == (kept or said)


def test_the_decision_digest_is_the_same_in_another_folder_and_in_copies(judged, tmp_path):
    other = Project(tmp_path, "élsewhere")
    every_verdict(other)
    other.twinhook("run", "--jobs", "2", "--no-shortcuts", "--out", tmp_path / "out", exit=3)
    assert digest(tmp_path / "out") == digest(judged.manifest.parent)
    assert str(tmp_path) not in (tmp_path / "out/manifest.json").read_text()


def test_shortcuts_do_not_change_the_decision_digest(project):
    tests = "import app\ndef test_a(): assert app.LIMIT == 10\ndef test_b(): assert app.LIMIT < 50\n"
    project.commit({"app.py": "LIMIT = 10\n", "test_app.py": tests})
    project.control(["python", "-m", "pytest"], replace("app.py", "10", "99"))
    project.twinhook("run", "--no-shortcuts", "--out", project.outside / "whole")
    project.twinhook("run", "--out", project.outside / "short")
    assert digest(project.outside / "whole") == digest(project.outside / "short")


@given(runs)
@settings(max_examples=40)
def test_replay_agrees_with_run(tmp_path_factory, result):
    def verdicts(run):
        return [(t.verdict, [(m.verdict, m.reason) for m in t.mutations]) for t in run.twins]

    path, made = tmp_path_factory.getbasetemp() / "generated.json", manifest_of(result)
    path.write_text(manifest.text(made))
    found = replay(path)
    assert found.valid and verdicts(found.result) == verdicts(result)
    assert manifest_of(RunResult(result.twins[::-1])).decision_digest == made.decision_digest
