import pytest

from twinhook.change.affected import affected, files_of_twins
from twinhook.change.since import affected_since
from twinhook.registry.load import load
from twinhook.tools.project import ProjectFiles

from project import replace


def controls(**runs):
    return {id: {**keys, "twin": {"m": replace(f"{id}.conf", "1", "2")}} for id, keys in runs.items()}


@pytest.mark.parametrize(
    ("path", "ids"),
    [
        ("script.conf", {"script"}),
        ("check.sh", {"script"}),
        ("styles/a/b.css", {"declared"}),
        ("tests/unit/test_a.py", {"all", "unit", "declared"}),
        ("tests/other/test_a.py", {"all", "declared"}),
        ("tests/conftest.py", {"all", "unit", "declared"}),
        ("pytest.ini", {"all", "unit", "declared"}),
        ("web/a.test.js", {"node"}),
        ("pkg/a_test.go", {"go"}),
        ("shop/stock.py", set()),
    ],
)
def test_a_twin_is_affected_by_its_own_files_and_the_tests_that_it_could_run(project, path, ids):
    project.registry(
        controls(
            script={"run": "./check.sh"},
            declared={"run": "pytest", "inputs": ["styles/**"]},
            all={"run": "python -m pytest -q --ignore tests/slow"},
            unit={"run": "pytest tests/unit"},
            node={"run": "node --test"},
            go={"run": "go test ./..."},
        )
    )
    registry = load(project.root)
    files_of = files_of_twins(registry, ProjectFiles(registry.root))
    assert {control.id for control in affected(files_of, registry.controls, {path})} == ids


def test_a_branch_affects_twins_by_its_commits_its_entries_and_its_uncommitted_work(project):
    twins = controls(**{id: {"run": "true"} for id in ("committed", "edited", "untracked", "entry", "upstream")})
    project.registry(twins)
    project.commit({"edited.conf": "1"})
    project.git("branch", "work")
    project.commit({"upstream.conf": "1"})
    project.git("switch", "-q", "work")
    project.commit({"committed.conf": "1"})
    project.write({"edited.conf": "11", "untracked.conf": "1"})
    twins["entry"]["run"] = "false"
    project.registry(twins)
    assert affected_since(load(project.root), "main") == {"committed", "edited", "untracked", "entry"}
