import json
import subprocess

import pytest
from results import LIMIT, RAISED, resealed

from twinhook.evidence import reading
from twinhook.evidence.replay import replay

from project import CHECKOUT, require

CHECKS = ("valid", "schema_valid", "decision_digest_valid", "artifact_digest_valid", "decision_consistent")
KEPT = CHECKOUT / "tests/formats/1"


def changes(value):
    """Every copy of a JSON value with one field changed, added or removed."""
    if isinstance(value, dict):
        yield value | {"extra": None}
        for key, item in value.items():
            yield {name: kept for name, kept in value.items() if name != key}
            yield from (value | {key: changed} for changed in changes(item))
    elif isinstance(value, list):
        yield value[1:] if value else ["x"]
        for at, item in enumerate(value):
            yield from ([*value[:at], changed, *value[at + 1 :]] for changed in changes(item))
    elif isinstance(value, bool) or value is None:
        yield not value
    else:
        yield value + (" " if isinstance(value, str) else 1)


def test_an_untouched_manifest_is_valid_whatever_its_verdict(judged, call):
    said = call("replay", judged.manifest.parent)
    assert [said[check] for check in CHECKS] == [True] * 5 and said["verdict"] == "dead"


@pytest.mark.parametrize("kind", ["run", "fix"])
def test_no_change_to_one_field_goes_unnoticed(kind, tmp_path):
    path, edited = tmp_path / "manifest.json", list(changes(json.loads((KEPT / f"manifest-{kind}.json").read_text())))
    assert len(edited) > 150
    for document in edited:
        path.write_text(json.dumps(document))
        assert not replay(path).valid, document


def test_a_new_artifact_digest_does_not_hide_a_changed_verdict_or_fact(judged, call, tmp_path):
    def praise(document):
        document["verdict"] = "verified"

    def revive(document):
        document["twins"][4]["facts"]["baseline"][0]["outcome"] = "pass"

    for edit, expected in ((praise, [False, True, True, True, False]), (revive, [False, True, False, True, False])):
        said = call("replay", resealed(judged.manifest, tmp_path / "m.json", edit), exit=1)
        assert [said[check] for check in CHECKS] == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saving_it_another_way_changes_nothing(judged, call, tmp_path, encoding):
    document = json.loads(judged.manifest.read_text(), parse_float=lambda text: json.loads(text.removesuffix(".0")))
    text = json.dumps(document, indent="\t", sort_keys=True, ensure_ascii=False)
    (tmp_path / "m.json").write_text(text, encoding=encoding, newline="\r\n")
    assert call("replay", tmp_path / "m.json")["valid"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"", "empty"),
        (lambda data: b"\x89PNG\r\n\x1a\n\xff", "not JSON"),
        (lambda data: b'{"name": "My app"}', "not a twinhook manifest"),
        (lambda data: b"[]", "not a twinhook manifest"),
        (lambda data: b"[" * 100_000, "nested"),
        (lambda data: data.replace(b"{", b'{"x": ' + b"[" * 40 + b"]" * 40 + b",", 1), "nested"),
        (lambda data: data.replace(b"{", b'{"verdict": "verified",', 1), "duplicate key, 'verdict'"),
        (lambda data: data.replace(b'"schema": 3', b'"schema": 99'), "newer twinhook"),
        (lambda data: data.replace(b'"schema": 3', b'"schema": NaN'), "NaN"),
        (lambda data: data.replace(b'"pass"', b'"\\udc80"', 1), "schema"),
        (lambda data: data.replace(b'"pass"', b'"fine"', 1), "$.twins[0].facts.baseline[0].outcome"),
    ],
)
def test_a_spoiled_file_is_invalid_for_a_named_cause(judged, call, tmp_path, spoil, cause):
    (tmp_path / "m.json").write_bytes(spoil(judged.manifest.read_bytes()))
    said = call("replay", tmp_path / "m.json", "--rerun", exit=1)
    assert cause in said["problems"][0] and not any(said[key] for key in (*CHECKS, "verdict", "rerun"))


def test_a_huge_file_is_invalid_and_a_missing_one_a_usage_error(call, tmp_path):
    assert "No such file" in call("replay", tmp_path / "m.json", exit=2)
    with (tmp_path / "m.json").open("wb") as stream:
        stream.truncate(reading.LARGEST + 1)
    assert "larger than 256 MiB" in call("replay", tmp_path / "m.json", exit=1)["problems"][0]


def test_a_rerun_of_twins_runs_the_registrys_commands_and_notices_a_change(project):
    def plant(document):
        document["twins"][0]["policy"]["command"] = 'touch "$OUTSIDE/planted"'

    project.control("./limit.sh", RAISED, RAISED)
    project.commit({"my app.conf": "limit = 10\n", "limit.sh": LIMIT})
    project.twinhook("run", "check:m2", "--out", project.outside)
    file = resealed(project.outside / "manifest.json", project.outside / "planted.json", plant)
    assert project.json("replay", file, "--rerun")["rerun"] == {"agrees": True, "disagreements": []}
    project.write({"limit.sh": "#!/bin/sh\n"})
    said = project.twinhook("replay", file, "--rerun", exit=1).stdout
    assert "mutation check:m2: caught in the file, survived (blind) now" in said
    assert not (project.outside / "planted").exists()


def test_a_rerun_of_a_fix_takes_no_command_and_no_option_from_the_file(project):
    def plant(document):
        document["facts"]["commands"] = ['touch "$OUTSIDE/planted"']

    def add_option(document):
        document["facts"]["policy"]["tests"] = ["--basetemp=elsewhere"]

    test = "import os, app\ndef test_limit(): assert app.LIMIT == 10 or os.environ.get('LAX')\n"
    project.commit({"app.py": "LIMIT = 99\n"})
    project.commit({"app.py": "LIMIT = 10\n", "test_app.py": test})
    project.twinhook("check", "HEAD", "--attempts", "1", "--out", project.outside)
    written, file = project.outside / "manifest.json", project.outside / "planted.json"
    assert str(project.outside) not in written.read_text()
    assert "nothing was run" in project.twinhook("replay", resealed(written, file, add_option), "--rerun", exit=2).text
    assert project.json("replay", resealed(written, file, plant), "--rerun")["rerun"]["agrees"]
    project.env["LAX"] = "1"
    said = project.json("replay", file, "--rerun", "--run", "python -m pytest", exit=1)
    assert "test test_app.py::test_limit: caught in the file, survived (weak) now" in said["rerun"]["disagreements"]
    assert not (project.outside / "planted").exists()


def test_a_signature_holds_for_one_manifest_and_one_signer(judged, call, tmp_path):
    require("ssh-keygen")
    for name in ("ci", "other"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
        line = f"{name}@example.org {(tmp_path / f'{name}.pub').read_text()}"
        (tmp_path / f"{name}.signers").write_text(line, encoding="utf-8-sig", newline="\r\n")
    out, allowed = tmp_path / "out", ("--allowed-signers", tmp_path / "ci.signers")
    merge = ("merge", judged.manifest, "--registry", judged.root, "--out", out)

    def problem(*options):
        said = call("replay", out, *options, exit=1)
        assert said["signature_valid"] is False and said["artifact_digest_valid"]
        return said["problems"][0]

    call(*merge, "--sign", tmp_path / "ci", exit=3)
    for path in out.iterdir():
        path.write_text(path.read_text(), newline="\r\n")
    assert call("replay", out, *allowed)["signer"] == "ci@example.org"
    assert "by other@example.org" in problem(*allowed, "--identity", "other@example.org")
    assert "not by a key in" in problem("--allowed-signers", tmp_path / "other.signers")
    resealed(out / "manifest.json", out / "manifest.json", lambda document: document["limits"].clear())
    assert "not a signature of this manifest" in problem(*allowed)
    call(*merge, exit=3)
    assert "no signature" in problem(*allowed)
