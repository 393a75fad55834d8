"""The templates' own steps, each job in a clone of its own. Only their `pip install` is left out."""

import os
import re
import shlex
import shutil
import sqlite3

import pytest
from ci_steps import shell, without_pip
from results import LIMIT, RAISED
from ruamel.yaml import YAML

from project import CHECKOUT, require

NIGHTLY = CHECKOUT / "hooks/nightly"
HOLLOW_TEST = {"test_hollow.py": "def test_nothing():\n    assert 1 == 1\n"}


@pytest.fixture
def origin(project):
    project.registry({id: {"run": f"./{id}.sh", "twin": {"raised": RAISED}} for id in ("one", "two")})
    project.commit({"my app.conf": "limit = 10\n", "one.sh": LIMIT, "two.sh": LIMIT})
    without_pip(project)
    return project


def clone(origin, name):
    origin.git("clone", "-q", ".", origin.outside / name)
    return origin.outside / name


def carry(source, target):
    """What a cache or an artifact does."""
    if os.path.exists(source):
        shutil.copytree(source, target, dirs_exist_ok=True)


def recorded(ledger):
    with sqlite3.connect(ledger) as db:
        return sorted(db.execute("SELECT control, verdict FROM verdicts"))


def github_job(origin, night, job, shard=0, shards=2):
    """Gives the exit code of each step that has a name."""
    workflow, store = YAML(typ="safe").load(NIGHTLY / "github.yml"), origin.outside
    folder, temp = clone(origin, f"{night}-{job}-{shard}"), store / f"temp-{night}-{job}-{shard}"
    context = {"runner.temp": temp, "matrix.shard": shard, "strategy.job-total": shards}
    exits = {}
    for step in workflow["jobs"][job]["steps"]:
        if any(exits.values()) and step.get("if") != "${{ !cancelled() }}":
            continue
        given = (step.get("with", {}) | step.get("env", {})).items()
        values = {key: re.sub(r"\${{ (.*?) }}", lambda f: str(context.get(f[1])), str(value)) for key, value in given}
        match step.get("uses", "run").split("@")[0]:
            case "run":
                env = workflow["env"] | values | {"RUNNER_TEMP": str(temp)}
                exits[step["name"].split()[0]] = shell(origin, step["run"], folder, env).returncode
            case "actions/cache/restore":
                carry(store / "kept", values["path"])
            case "actions/cache/save":
                carry(values["path"], store / "kept")
            case "actions/upload-artifact":
                carry(values["path"], store / night / values["name"])
            case "actions/download-artifact":
                artifacts = list((store / night).glob(values["pattern"]))
                for artifact in artifacts:
                    carry(artifact, f"{values['path']}/{artifact.name if artifacts[1:] else ''}")
    return exits


def test_the_templates_pass_their_linters(project):
    require("actionlint", "shellcheck")
    for argv in (("actionlint", NIGHTLY / "github.yml"), ("shellcheck", NIGHTLY / "cron.sh")):
        done = project.run(*argv)
        assert done.returncode == 0, done.text


def test_the_github_workflow_merges_red_shards_and_keeps_the_ledger(origin):
    assert github_job(origin, "monday", "shard", 1, 1)["Run"] == 0
    assert github_job(origin, "monday", "merge") == {"Install": 0, "Merge": 0, "Require": 0}
    origin.commit({"one.sh": "#!/bin/sh\n", "two.sh": None})
    assert [github_job(origin, "tuesday", "shard", n)["Run"] for n in (1, 2)] == [1, 3]
    assert github_job(origin, "tuesday", "merge") == {"Install": 0, "Merge": 3, "Require": 0}
    both_nights = [("one", "rejected"), ("one", "verified"), ("two", "dead"), ("two", "verified")]
    assert recorded(origin.outside / "kept/ledger.sqlite") == both_nights
    assert "twinhook: dead" in (origin.outside / "tuesday/twins/summary.md").read_text()


def test_the_github_workflow_keeps_the_page_of_a_red_audit(origin):
    origin.commit(HOLLOW_TEST)
    assert github_job(origin, "monday", "audit") == {"Install": 0, "Audit": 1}
    assert "test_nothing" in (origin.outside / "monday/audit/audit.html").read_text()


def test_the_gitlab_jobs_merge_a_red_shard_and_fail_on_its_age(origin):
    jobs, store = YAML(typ="safe").load(NIGHTLY / "gitlab.yml"), origin.outside / "store"
    origin.commit({"two.sh": "#!/bin/sh\n"})

    def job(name, index=""):
        folder, own = clone(origin, name + index), jobs[".twinhook"] | jobs[name]
        if "needs" in own:
            carry(store, folder)
        env = {key: value.replace("$CI_PROJECT_DIR", str(folder)) for key, value in own["variables"].items()}
        env |= {"CI_NODE_INDEX": index, "CI_NODE_TOTAL": "2"}
        done = shell(origin, "\n".join(own["before_script"] + own["script"]), folder, env)
        for kept in (own["artifacts"], own.get("cache", {})):
            if kept.get("when") == "always":
                carry(folder / kept["paths"][0], store / kept["paths"][0])
        return done

    assert [job("twins", index).returncode for index in "12"] == [0, 1]
    merged = job("twins-merge")
    assert merged.returncode == 3 and "1 twin not verified in time" in merged.stdout
    assert recorded(store / ".twins/ledger/ledger.sqlite") == [("one", "verified"), ("two", "rejected")]
    assert (store / jobs["twins-merge"]["artifacts"]["reports"]["junit"]).exists()
    origin.commit(HOLLOW_TEST)
    assert job("audit").returncode == 1
    assert "test_nothing" in (store / jobs["audit"]["artifacts"]["reports"]["junit"]).read_text()


def test_the_cron_script_is_silent_until_a_night_goes_wrong(origin):
    require("flock")
    call = shlex.join([str(NIGHTLY / "cron.sh"), str(origin.root), "my nights"])
    done = shell(origin, call, origin.outside, {})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    origin.commit({"two.sh": "#!/bin/sh\n"})
    done = shell(origin, call, origin.outside, {})
    assert done.returncode == 1 and "raised survived" in done.stdout
    assert len(recorded(origin.outside / "my nights/ledger.sqlite")) == 4


def test_the_cron_script_speaks_up_for_a_hollow_test(origin):
    require("flock")
    origin.commit(HOLLOW_TEST)
    done = shell(origin, shlex.join([str(NIGHTLY / "cron.sh"), str(origin.root), "my nights"]), origin.outside, {})
    assert done.returncode == 1 and "1 test cannot fail" in done.stdout
