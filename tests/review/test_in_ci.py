"""A review's reports, and the templates that run it."""

import json
import re
from xml.etree import ElementTree

import pytest
from ci_steps import shell, without_pip
from ruamel.yaml import YAML

from project import CHECKOUT, replace, require

HOLLOW_SCRIPT = "#!/bin/sh\ntrue\n"


@pytest.fixture
def weakened(scripted):
    """No twin is left to fail, so a report of the twins alone would be green."""
    scripted.control("./check.sh")
    scripted.commit({"check.sh": HOLLOW_SCRIPT})
    return scripted


def commands(done):
    return [line for line in done.text.splitlines() if line.lstrip().startswith("::") or "##[" in line]


def test_github_gets_the_waiver_and_the_line_of_the_defect(weakened):
    weakened.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(weakened.outside / "summary")}
    waiver, error = commands(weakened.twinhook("review", "main", exit=1))
    assert waiver.startswith("::warning file=twinhook.yaml,line=")
    assert error.startswith("::error file=shop.conf,line=1,title=A weakened control%3A check%3Am1::")
    assert "# twinhook: rejected" in (weakened.outside / "summary").read_text()


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_controls_output_is_no_workflow_command(project, options):
    script = "grep -q good a.txt || { echo '::error::one'; echo 'two ##[error]'; exit 1; }"
    project.control(script, replace("a.txt", "good", "bad"))
    project.write({"a.txt": "good\n"})
    project.env["GITHUB_ACTIONS"] = "true"
    done = project.twinhook("run", *options, exit=1)
    assert "error::one" in done.text and commands(done) == []
    assert not options or "two ##[error]" in str(json.loads(done.stdout))


def test_every_report_of_a_rejected_review_says_so(weakened):
    out = weakened.outside / "out"
    options = [word for name in ("junit", "sarif", "html", "code-quality") for word in (f"--{name}", out / name)]
    weakened.twinhook("review", "main", "--out", out, *options, exit=1)
    assert ElementTree.parse(out / "junit").getroot().get("failures") == "1"
    assert [each["level"] for each in json.loads((out / "sarif").read_text())["runs"][0]["results"]] == [
        "warning",
        "error",
    ]
    assert "<title>my shop: rejected" in (out / "html").read_text()
    assert (out / "summary.md").read_text().startswith("# twinhook: rejected")
    entry = json.loads((out / "code-quality").read_text())[1]
    assert (entry["severity"], entry["location"]) == ("major", {"path": "shop.conf", "lines": {"begin": 1}})


def run_action(project, **inputs):
    """Run the action's steps in a shallow clone of the branch, and give the last one's result."""
    without_pip(project)
    action, folder = YAML(typ="safe").load(CHECKOUT / "action.yml"), project.outside / "ci"
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), folder)
    given = {name: each["default"] for name, each in action["inputs"].items()} | inputs
    context = {f"inputs.{name}": value for name, value in given.items()}
    # Like setup-python's in a container, this Python starts only if it is told where its library is.
    home = project.outside / "python"
    needs_library = f'#!/bin/sh\ncase :$LD_LIBRARY_PATH: in *:{home}/lib:*) exec python3 "$@" ;; esac\nexit 127\n'
    project.write({"../python/bin/python": needs_library})
    context["steps.python.outputs.python-path"] = str(home / "bin/python")
    runner = {"RUNNER_TEMP": str(project.outside / "temp"), "GITHUB_BASE_REF": "main", "GITHUB_ACTION_PATH": "."}
    for step in (step for step in action["runs"]["steps"] if "run" in step):
        env = {
            key: re.sub(r"\${{ (.*?) }}", lambda f: context[f[1]], text) for key, text in step.get("env", {}).items()
        }
        done = shell(project, step["run"], folder, runner | env)
    return done


def test_the_action_deepens_a_shallow_checkout_and_fails_a_weakening(weakened):
    done = run_action(weakened)
    assert done.returncode == 1 and "check:m1 is caught on the base" in done.stdout


def test_the_action_passes_its_inputs_on_as_text(scripted):
    scripted.commit({"a.txt": "a"})
    title = "--Fix $(touch made) 'it'\n\nNo-Twin: no time"
    done = run_action(scripted, title=title, base="origin/main", **{"no-waivers": "true"})
    assert done.returncode == 1 and "no time" in done.stdout and not (scripted.outside / "ci/made").exists()


def test_the_manuals_workflow_passes_actionlint_with_this_action(project):
    require("actionlint")
    (workflow,) = re.findall(r"```yaml\n(name: review.*?)```", (CHECKOUT / "docs/review.md").read_text(), re.DOTALL)
    local = re.sub(r"uses: OWNER/twinhook@\S+", "uses: ./", workflow)
    project.write({".github/workflows/review.yml": local, "action.yml": (CHECKOUT / "action.yml").read_bytes()})
    done = project.run("actionlint")
    assert local != workflow and done.returncode == 0, done.text


def test_the_gitlab_job_fails_a_weakening_and_leaves_its_reports(weakened):
    without_pip(weakened)
    job = YAML(typ="safe").load(CHECKOUT / "hooks/review/gitlab.yml")["twinhook-review"]
    env = job["variables"] | {"CI_MERGE_REQUEST_DIFF_BASE_SHA": weakened.git("rev-parse", "main")}
    done = shell(weakened, "\n".join(job["before_script"] + job["script"]), weakened.root, env)
    assert done.returncode == 1
    assert [(weakened.root / path).exists() for path in job["artifacts"]["reports"].values()] == [True, True]


def test_the_gitlab_jobs_start_no_pipeline_that_lacks_the_projects_tests():
    jobs = YAML(typ="safe").load(CHECKOUT / "hooks/review/gitlab.yml")
    assert {job["stage"] for job in jobs.values()} == {".post"}
    assert {"if": "$CI_COMMIT_BRANCH"} in jobs["twinhook-review"]["rules"]


def test_gitlabs_target_branch_gets_an_empty_report(project):
    job = YAML(typ="safe").load(CHECKOUT / "hooks/review/gitlab.yml")["twinhook-baseline"]
    assert shell(project, "\n".join(job["script"]), project.root, {}).returncode == 0
    assert json.loads(project.read(job["artifacts"]["reports"]["codequality"])) == []
