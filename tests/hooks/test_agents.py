"""The gate at which a coding agent stops, driven with what each client sends."""

import json
import subprocess
import tomllib

import pytest

from twinhook.hooks.agents.clients import CLIENTS

from project import TWINHOOK, replace

LAX = "#!/bin/sh\ngrep -q limit app.conf\n"
GAP = replace("app.conf", "10", "99", output="bad limit") | {"accepted": {"why": "the till checks it"}}


def send(project, data, command=(*TWINHOOK, "hook", "agent")):
    done = subprocess.run(command, input=data, cwd=project.root, env=project.env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def event(project, name, session="one"):
    return send(
        project, json.dumps({"hook_event_name": name, "session_id": session, "cwd": str(project.root)}).encode()
    )


def as_client(project, name, is_start, **more):
    """Run the command that `install` wrote, with the client's own input."""
    client = CLIENTS[name]
    kind = client.start if is_start else client.stop
    (entry,) = json.loads(project.read(client.hooks))["hooks"][kind]
    hook = entry.get("hooks", [entry])[0]
    fields = {
        "copilot": {"sessionId": "s", "cwd": str(project.root), "source" if is_start else "stopReason": "new"},
        "cursor": {"conversation_id": "s", "workspace_roots": [str(project.root)], "hook_event_name": kind},
    }.get(name, {"session_id": "s", "cwd": str(project.root), "hook_event_name": kind})
    data = json.dumps(fields | more).encode("utf-8-sig" if name == "cursor" else "utf-8")
    return send(project, data, ["sh", "-c", hook.get("command") or hook["bash"]])


@pytest.fixture
def started(guarded):
    assert event(guarded, "SessionStart") == {}
    return guarded


@pytest.mark.parametrize("name", CLIENTS)
def test_each_client_is_kept_working_on_a_weakening_that_is_committed(guarded, name):
    guarded.twinhook("install", "--agent", name, writes=True)
    assert as_client(guarded, name, is_start=True) == {}
    guarded.commit({"check.sh": LAX})
    answer = as_client(guarded, name, is_start=False)
    assert set(answer) == ({"followup_message"} if name == "cursor" else {"decision", "reason"})
    assert "m1 survived" in str(answer)


def test_what_the_user_had_done_before_the_start_is_not_the_agents(guarded):
    guarded.write({"check.sh": LAX})
    event(guarded, "SessionStart")
    guarded.commit({"notes.txt": "words"})
    assert event(guarded, "Stop") == {}


def test_a_second_start_of_a_session_forgives_nothing(started):
    started.commit({"check.sh": LAX})
    event(started, "SessionStart")
    assert event(started, "Stop")["decision"] == "block"


def test_with_no_start_on_record_uncommitted_work_is_judged(guarded):
    guarded.write({"check.sh": LAX})
    assert event(guarded, "Stop")["decision"] == "block"


def test_a_rejection_offers_no_way_round(started):
    started.control("./check.sh")
    started.write({"check.sh": LAX})
    reason = event(started, "Stop")["reason"]
    assert "check:m1" in reason and not any(way in reason for way in ("accepted", "SKIP", "No-Twin"))


def test_the_fourth_stop_hands_over_to_the_user(started):
    started.write({"check.sh": LAX})
    answers = [event(started, "Stop") for _ in range(4)]
    assert [answer.get("decision") for answer in answers] == ["block", "block", "block", None]
    assert "m1 survived" in answers[-1]["systemMessage"]


def test_the_user_is_told_of_a_new_waiver_once(started):
    started.control("./check.sh", GAP)
    assert "the till checks it" in event(started, "Stop")["systemMessage"]
    started.write({"notes.txt": "words"})
    assert event(started, "Stop") == {}


def test_cursor_which_shows_no_message_has_its_agent_pass_a_waiver_on(guarded):
    guarded.twinhook("install", "--agent", "cursor", writes=True)
    guarded.control("./check.sh", GAP)
    assert "the till checks it" in as_client(guarded, "cursor", is_start=False)["followup_message"]
    assert as_client(guarded, "cursor", is_start=False) == {}


def test_an_agent_that_its_user_has_stopped_is_not_started_again(guarded):
    guarded.twinhook("install", "--agent", "cursor", writes=True)
    guarded.write({"check.sh": LAX})
    assert as_client(guarded, "cursor", is_start=False, status="aborted") == {}


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff", b"[" * 100_000, b'{"cwd": "/"}'], ids=range(6))
def test_bad_input_lets_the_agent_stop_and_tells_the_user_in_one_line(project, data):
    (line,) = send(project, data)["systemMessage"].splitlines()
    assert "could not review" in line and "bug" not in line


@pytest.mark.parametrize("name", CLIENTS)
def test_uninstall_leaves_nothing_of_an_install(project, name):
    before = project.snapshot()
    project.twinhook("install", "--agent", name, writes=True)
    assert (project.root / CLIENTS[name].skills / "twinhook/SKILL.md").exists()
    project.twinhook("install", "--agent", name)
    project.twinhook("uninstall", "--agent", name, writes=True)
    assert project.snapshot() == before


def test_the_users_own_settings_come_back_byte_for_byte(project):
    mine = {"model": "é", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    text = "\ufeff" + json.dumps(mine, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n"
    project.write({".codex/hooks.json": text.encode(), ".codex/config.toml": '# Mine.\nmodel = "x"\n'})
    before = project.snapshot()
    project.twinhook("install", "--agent", "codex", writes=True)
    assert set(tomllib.loads(project.read(".codex/config.toml"))) == {"model", "mcp_servers"}
    project.twinhook("uninstall", "--agent", "codex", writes=True)
    assert project.snapshot() == before


def test_a_skill_that_another_client_uses_stays(project):
    for call in (("install", "codex"), ("install", "gemini"), ("uninstall", "codex")):
        project.twinhook(call[0], "--agent", call[1], writes=True)
    assert (project.root / ".agents/skills/twinhook/SKILL.md").exists()


def test_a_skill_that_the_user_has_edited_is_never_lost(project):
    project.write({".claude/skills/twinhook/SKILL.md": "Mine\n"})
    for command in ("install", "uninstall"):
        project.twinhook(command, "--agent", "claude", writes=True)
    assert project.read(".claude/skills/twinhook/SKILL.md") == "Mine\n"


@pytest.mark.parametrize(
    ("file", "text"),
    [(".claude/settings.json", "{,}"), (".claude/settings.json", '{"hooks": {"Stop": 1}}'), (".mcp.json", "[]")],
)
def test_settings_that_cannot_be_used_get_one_line_and_nothing_is_written(project, file, text):
    project.write({file: text})
    (line,) = project.twinhook("install", "--agent", "claude", exit=2).text.splitlines()
    assert file in line
