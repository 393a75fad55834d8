"""The gate at which a coding agent stops, driven with what each client sends."""

import json
import shutil
import subprocess
import tomllib

import pytest

from twinhook.git import trees
from twinhook.hooks import launcher
from twinhook.hooks.agents.clients import CLIENTS

from project import TWINHOOK, replace

LAX = "#!/bin/sh\ngrep -q limit app.conf\n"
GAP = replace("app.conf", "10", "99", output="bad limit") | {"accepted": {"why": "the till checks it"}}


def send(project, data, command=(*TWINHOOK, "hook", "agent")):
    done = subprocess.run(command, input=data, cwd=project.root, env=project.env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def event(project, name, cwd=".", **more):
    fields = {"hook_event_name": name, "session_id": "one", "cwd": str(project.root / cwd)}
    return send(project, json.dumps(fields | more).encode())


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
    event(guarded, "SessionStart")
    return guarded


@pytest.mark.parametrize("name", CLIENTS)
def test_each_client_is_kept_working_on_a_weakening_that_is_committed(guarded, name):
    guarded.twinhook("install", "--agent", name, writes=True)
    ((key, rules),) = as_client(guarded, name, is_start=True).items()
    assert key == {"cursor": "additional_context", "copilot": "additionalContext"}.get(name, "hookSpecificOutput")
    assert "Do not delete, skip or loosen tests" in str(rules)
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


@pytest.mark.parametrize("name", ["copilot", "claude"])
def test_vs_code_is_answered_in_its_own_form_whichever_file_it_loads(guarded, name):
    guarded.twinhook("install", "--agent", name, writes=True)
    guarded.write({"check.sh": LAX})
    answer = as_client(guarded, name, is_start=False, hook_event_name="Stop", timestamp="2026-01-01T10:00:00Z")
    assert answer["hookSpecificOutput"] == {"hookEventName": "Stop", "decision": "block", "reason": answer["reason"]}


def test_waiting_for_a_task_is_a_pause_but_a_server_does_not_turn_the_gate_off(started):
    started.write({"check.sh": LAX})
    server, helper = {"id": "a", "type": "shell"}, {"id": "b", "type": "subagent"}
    stops = ([server], [server, helper], [server, helper], [server])
    answers = [event(started, "Stop", background_tasks=tasks) for tasks in stops]
    assert [answer.get("decision") for answer in answers] == [None, None, None, "block"]
    assert "not reviewed yet" in answers[0]["systemMessage"]


def test_a_worktree_that_the_agent_went_into_is_judged_also_after_it_has_left(started):
    started.git("worktree", "add", "-q", "lanes/one")
    assert event(started, "Stop", cwd="lanes/one") == {}
    started.write({"lanes/one/check.sh": LAX})
    started.git("-C", "lanes/one", "commit", "-qam", "Relax", "--no-verify")
    assert "lanes/one:" in event(started, "Stop")["reason"]
    started.git("worktree", "remove", "lanes/one")
    assert event(started, "Stop") == {}


@pytest.mark.parametrize("cwd", [".", "inner"])
def test_a_commit_in_a_submodule_is_judged(guarded, cwd):
    guarded.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", guarded.root, "inner")
    guarded.commit()
    event(guarded, "SessionStart")
    guarded.write({"inner/check.sh": LAX})
    guarded.git("-C", "inner", "commit", "-qam", "Relax")
    assert "m1 survived" in event(guarded, "Stop", cwd=cwd)["reason"]


def test_each_folder_of_a_workspace_is_judged(guarded):
    guarded.git("clone", "-q", ".", "../second")
    guarded.twinhook("install", "--agent", "cursor", writes=True)
    roots = [str(folder) for folder in (guarded.outside, guarded.root, guarded.outside / "second")]
    as_client(guarded, "cursor", is_start=True, workspace_roots=roots)
    guarded.write({"../second/check.sh": LAX})
    assert "m1 survived" in as_client(guarded, "cursor", is_start=False, workspace_roots=roots)["followup_message"]


@pytest.fixture
def shared(guarded):
    """With a remote. `colleague` pushes a commit to it from another clone."""

    def colleague(files):
        guarded.git("-C", "../colleague", "pull", "-q")
        guarded.write({f"../colleague/{name}": text for name, text in files.items()})
        guarded.git("-C", "../colleague", "commit", "-qam", "Fix it\n\nNo-Twin: no time")
        guarded.git("-C", "../colleague", "push", "-q")

    guarded.git("clone", "-q", "--bare", ".", "../remote")
    guarded.git("clone", "-q", "../remote", "../colleague")
    guarded.git("remote", "add", "origin", "../remote")
    guarded.git("push", "-qu", "origin", "main")
    guarded.colleague = colleague
    return guarded


@pytest.mark.parametrize("way", ["--no-rebase", "--rebase", "--ff-only"])
def test_what_the_agent_only_pulled_is_not_its_work(shared, way):
    shared.commit({"mine.txt": "words"}, "Fix mine\n\nNo-Twin: the user's")
    event(shared, "SessionStart")
    shared.commit({"notes.txt": "words"})
    if way == "--ff-only":
        shared.git("push", "-q")
    shared.colleague({"check.sh": LAX})
    shared.git("pull", "-q", "--no-edit", way)
    assert event(shared, "Stop") == {}


def test_what_the_agent_has_pushed_is_still_its_work(shared):
    event(shared, "SessionStart")
    shared.commit({"check.sh": LAX + "\n\n# One\n"})
    shared.git("push", "-q")
    shared.colleague({"app.conf": "limit = 10\nother = 1\n"})
    shared.git("pull", "-q", "--ff-only")
    assert "m1 survived" in event(shared, "Stop")["reason"]


def test_an_older_branch_that_the_agent_checks_out_is_not_its_work(guarded):
    strict = guarded.read("check.sh")
    guarded.git("branch", "old", guarded.commit({"check.sh": LAX}))
    guarded.commit({"check.sh": strict})
    event(guarded, "SessionStart")
    guarded.git("switch", "-q", "old")
    guarded.commit({"notes.txt": "words"})
    assert event(guarded, "Stop") == {}


def test_an_amended_commit_is_the_agents_work(started):
    started.stage({"check.sh": LAX})
    started.git("commit", "-q", "--amend", "--no-edit", "--no-verify")
    assert "m1 survived" in event(started, "Stop")["reason"]


def test_a_pulled_change_is_merged_into_a_file_that_had_uncommitted_work(project):
    old = project.commit({"a.txt": "1\n2\n3\n4\n"})
    ours = project.commit({"a.txt": "one\n2\n3\n4\n"})
    new = project.commit({"a.txt": "1\n2\n3\nfour\n"})
    assert project.git("show", f"{trees.carried(project.root, ours, old, new)}:a.txt") == "one\n2\n3\nfour"


def test_a_committed_hook_lets_the_agent_stop_on_a_machine_without_twinhook(project):
    project.twinhook("install", "--agent", "gemini", writes=True)
    (project.root / ".git" / launcher.FOLDER / "twinhook").unlink()
    folders = project.env["PATH"].split(":")
    project.env["PATH"] = ":".join(folder for folder in folders if not shutil.which("twinhook", path=folder))
    assert "did not run" in as_client(project, "gemini", is_start=False)["systemMessage"]


def test_install_brings_the_entries_of_an_earlier_version_up_to_date(project):
    hook = {"command": f"{launcher.SEARCH} twinhook hook agent --client cursor", "timeout": 900, "loop_limit": 4}
    args = json.dumps(["-c", f"{launcher.SEARCH}; exec twinhook mcp"])
    server = f'[mcp_servers.twinhook]\ncommand = "sh"\nargs = {args}\n'
    project.write({".cursor/hooks.json": json.dumps({"hooks": {"stop": [hook]}}), ".codex/config.toml": server})
    for name in ("cursor", "codex"):
        project.twinhook("install", "--agent", name, writes=True)
    (stop,) = json.loads(project.read(".cursor/hooks.json"))["hooks"]["stop"]
    assert (stop["timeout"], stop["loop_limit"], "|| echo" in stop["command"]) == (900, None, True)
    table = tomllib.loads(project.read(".codex/config.toml"))["mcp_servers"]["twinhook"]
    assert table["tool_timeout_sec"] == 600 and "VIRTUAL_ENV" in table["env_vars"]
    project.write({".codex/config.toml": server})
    project.twinhook("uninstall", "--agent", "codex", writes=True)
    assert not (project.root / ".codex").exists()


def test_a_gap_sends_the_agent_back_once_and_is_then_told_to_the_user(project):
    project.commit({"notes.txt": "words"})
    event(project, "SessionStart")
    project.write({"fees.py": "def fee(count):\n    return count * 2\n"})
    first, second = event(project, "Stop"), event(project, "Stop")
    assert "fees.py:2" in first["reason"] and "fees.py:2" in second["systemMessage"] and "decision" not in second
