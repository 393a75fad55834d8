"""What a mutant or old code does in a private copy stays away from the user's data."""

import pytest
from tree.copying import LIMIT, large_file, shell
from tree.held import RAISED

from twinhook.workspace import sharing

NEEDS_MODEL = "test -e models/weights.bin && grep -q 5 app.conf"
REMEDY = 'share: ["models"]'


def test_a_large_ignored_folder_is_left_out(project, copied):
    project.commit({".gitignore": "uploads/\n"})
    large_file(project.root / "uploads/video.mp4")
    assert not (copied() / "uploads").exists()


def test_the_limit_holds_for_all_ignored_files_together_and_the_smallest_come_first(project, copied, monkeypatch):
    monkeypatch.setattr(sharing, "MOST_BYTES_COPIED", 10)
    project.commit({".gitignore": "data/*\n!data/.gitkeep\n", "data/.gitkeep": ""})
    project.write({"data/a": "1234567", "data/b": "12345", "data/c": "123"})
    assert shell(project, copied(), "ls data").split() == ["b", "c"]


@pytest.mark.parametrize("glob", ["data", "data/models", "data/**/*.bin", "**/weights.bin"])
def test_what_share_lists_is_linked(project, copied, glob):
    project.commit({".gitignore": "data/\n"})
    large_file(project.root / "data/models/weights.bin")
    large_file(project.root / "data/uploads/video.mp4")
    assert (copied(share=[glob]) / "data/models/weights.bin").samefile(project.root / "data/models/weights.bin")


def test_a_link_goes_when_share_no_longer_lists_it(project, copied):
    project.commit({".gitignore": "data/\n", "data/photo": "mine"})
    copied(share=["data"])
    shell(project, copied(), "rm data/photo")
    assert project.read("data/photo") == "mine"


@pytest.mark.parametrize("ignored", ["uploads", "other"], ids=["ignored", "tracked"])
def test_deleting_through_a_link_that_leaves_the_project_spares_its_target(project, copied, ignored):
    project.write({".gitignore": f"{ignored}\n", "../storage/photo": "mine"})
    (project.root / "uploads").symlink_to("../storage")
    project.commit()
    for _ in range(2):
        assert shell(project, copied(), "cat uploads/photo; rm uploads/photo; git status --short") == "mine"
    assert project.read("../storage/photo") == "mine"


def test_a_link_to_large_data_outside_the_project_is_left_out(project, copied):
    project.commit({".gitignore": "uploads\n"})
    large_file(project.outside / "storage/video.mp4")
    (project.root / "uploads").symlink_to(project.outside / "storage")
    assert not (copied() / "uploads").exists()


def test_links_that_lead_in_a_circle_are_copied_once(project, copied):
    project.commit({".gitignore": "data\n", "../a/file": "a", "../b/file": "b"})
    (project.root / "data").symlink_to("../a")
    (project.outside / "a/next").symlink_to("../b")
    (project.outside / "b/next").symlink_to("../a")
    assert shell(project, copied(), "cat data/next/file data/next/next/file") == "ba"


def test_a_tracked_absolute_link_into_the_project_leads_into_the_copy(project, copied):
    (project.root / "current").symlink_to(project.root / "app.conf")
    project.commit(LIMIT)
    root = copied()
    assert (root / "current").resolve() == root / "app.conf"


def test_git_in_a_worktree_inside_an_ignored_folder_leaves_the_users_repository_alone(project, copied):
    project.commit({".gitignore": ".worktrees/\n", **LIMIT})
    project.git("worktree", "add", "-q", ".worktrees/side")
    before = project.snapshot()
    shell(project, copied(), "cd .worktrees/side; git rm -q app.conf; git commit -qm Gone")
    assert project.snapshot() == before


def test_a_variable_that_names_a_folder_of_the_project_names_the_copys(project):
    project.commit({".gitignore": "uploads/\n", "uploads/photo": "mine", **LIMIT})
    project.env["UPLOADS"] = str(project.root / "uploads")
    project.control('rm -f "$UPLOADS/photo"; grep -q 5 app.conf', RAISED)
    project.twinhook("run", "--isolate")


def test_a_url_of_a_file_in_the_project_names_the_copys(project):
    project.commit(LIMIT)
    project.env["DATABASE_URL"] = f"sqlite:///{project.root}/app.conf"
    project.control('test "$DATABASE_URL" = "sqlite:///$PWD/app.conf" && grep -q 5 app.conf', RAISED)
    project.twinhook("run", "--isolate")


@pytest.fixture
def with_model(project):
    project.commit({".gitignore": "models/\n__pycache__/\n.*_cache/\n", **LIMIT})
    large_file(project.root / "models/weights.bin", 257)
    project.snapshot = lambda: None  # Reading the model twice a call would be most of the test's time.
    return project


def stage_twin(project, **top):
    project.registry({"check": {"run": NEEDS_MODEL, "twin": {"raised": RAISED}}}, **top)
    project.stage()


def stage_fix(project):
    project.commit({"fees.py": "FEE = 1\n"})
    test = """
        import os
        import fees

        def test_fee():
            assert os.path.exists("models/weights.bin")
            assert fees.FEE == 2
    """
    project.stage({"fees.py": "FEE = 2\n", "test_fees.py": test})


@pytest.mark.parametrize("command", ["run --isolate", "hook pre-commit"])
def test_a_dead_twin_names_what_was_left_out(with_model, command):
    stage_twin(with_model)
    assert REMEDY in with_model.twinhook(*command.split(), exit=3).text


@pytest.mark.parametrize("command", ["run --isolate", "hook pre-commit"])
def test_share_gives_a_twin_its_data(with_model, command):
    stage_twin(with_model, share=["models"])
    assert "verified" in with_model.twinhook(*command.split()).text


def test_a_dead_check_names_what_was_left_out(with_model):
    stage_fix(with_model)
    assert REMEDY in with_model.twinhook("check", exit=3).text


def test_share_gives_a_check_its_data(with_model):
    with_model.registry({}, share=["models"])
    stage_fix(with_model)
    with_model.twinhook("check")


def test_mine_names_what_was_left_out(with_model):
    with_model.registry({"tests": {"run": ["python", "-m", "pytest"]}})
    stage_fix(with_model)
    with_model.commit(message="Fix the fee")
    assert REMEDY in with_model.twinhook("mine", exit=3).text


def test_a_green_run_says_nothing_of_what_was_left_out(with_model):
    with_model.control("grep -q 5 app.conf", RAISED)
    assert "models" not in with_model.twinhook("run", "--isolate").text
