import json

import pytest

from twinhook.commands.ci_checks import ci_checks
from twinhook.errors import RegistryError
from twinhook.tools.project import ProjectFiles


def checks_of(project, *steps, **job):
    steps = [step if isinstance(step, dict) else {"run": step} for step in steps]
    project.write({".github/workflows/ci.yml": json.dumps({"jobs": {"ci": {**job, "steps": steps}}})})
    return ci_checks(ProjectFiles(project.root))


@pytest.mark.parametrize(
    "command",
    [
        "uv run ruff check .",
        "ruff format --check",
        "lint-imports",
        "cargo clippy -- -D warnings",
        "go vet ./...",
        "npx prettier --check 'src/**'",
        "python manage.py makemigrations --check --dry-run",
        "! grep -r TODO src",
        'if [ -n "$(gofmt -l .)" ]; then exit 1; fi',
    ],
)
def test_a_check_is_kept_as_it_is_written(project, command):
    assert [check.run for check in checks_of(project, command)] == [command]


@pytest.mark.parametrize(
    "command",
    [
        "pip install pytest mypy",
        "pip check",
        "twine check dist/*",
        "npm ci",
        "make deploy",
        "ruff check --fix .",
        "mypy --version",
        "git checkout main",
        "docker run image pytest",
        "pytest --splits ${{ inputs.count }}",
        'mypy "$CHANGED_FILES"',
        "echo check",
    ],
)
def test_what_prepares_publishes_or_needs_the_ci_machine_is_no_check(project, command):
    assert checks_of(project, command) == []


def test_a_step_of_several_commands_gives_each_check_with_its_folder(project):
    project.write({"web/a.js": ""})
    found = checks_of(project, "pip install .\nmypy shop\ncd web\nnpx eslint . | tee log")
    assert [(check.name, check.run, check.folder) for check in found] == [
        ("ci/mypy", "mypy shop", "."),
        ("ci/eslint", "npx eslint .", "web"),
    ]


def test_a_task_counts_by_what_it_starts(project):
    project.write({"Makefile": "qa:\n\truff check .\ndocs:\n\tmkdocs build\n"})
    found = checks_of(project, "make ${{ matrix.task }}", strategy={"matrix": {"task": ["qa", "docs"]}})
    assert [check.run for check in found] == ["make qa"]


def test_secrets_and_paths_of_the_ci_machine_are_not_taken_over(project):
    env = {"STRICT": True, "API_TOKEN": "abc", "DB": "${{ secrets.DB }}", "DATA": "/mnt/data"}
    assert checks_of(project, {"run": "mypy .", "env": env})[0].env == (("STRICT", "true"),)


def test_gitlab_jobs_are_read_through_includes_extends_and_references(project):
    pipeline = """
        include: [{local: /ci/base.yml}, {template: Security/SAST.gitlab-ci.yml}]
        variables: {TARGET: shop}
        types: {extends: .python}
        style:
          script: [!reference [.style, script], twine upload dist/*]
    """
    base = """
        .python: {before_script: [pip install .], script: mypy $TARGET}
        .style: {script: [flake8]}
    """
    project.write({".gitlab-ci.yml": pipeline, "ci/base.yml": base})
    found = ci_checks(ProjectFiles(project.root))
    assert [(check.name, check.run) for check in found] == [("types/mypy", "mypy $TARGET"), ("style/flake8", "flake8")]
    assert found[0].env == (("TARGET", "shop"),)


def test_a_ci_file_that_is_not_yaml_is_named(project):
    project.write({".gitlab-ci.yml": "a:\n]"})
    with pytest.raises(RegistryError, match=r"^\.gitlab-ci\.yml:2: not valid YAML"):
        ci_checks(ProjectFiles(project.root))
