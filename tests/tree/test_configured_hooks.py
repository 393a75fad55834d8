"""Private copies under git 2.54, whose settings can declare hooks, and whose refs may be no files."""

import pytest

from project import CHECKOUT, replace, require_files

GIT = CHECKOUT / ".tools/conda/git-2.54/bin/git"


def use_new_git(project):
    require_files(GIT)
    (project.outside / "bin").mkdir()
    (project.outside / "bin/git").symlink_to(GIT)
    project.env["PATH"] = f"{project.outside}/bin:{project.env['PATH']}"


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_a_configured_hook_runs_in_the_users_tree_and_not_in_a_copy(project, scope):
    use_new_git(project)
    project.env["GIT_CONFIG_GLOBAL"] = str(project.outside / "gitconfig")
    project.control("git commit -q --allow-empty -m x && grep -q 5 app.conf", replace("app.conf", "5", "9", exit=1))
    project.commit({"app.conf": "limit = 5\n"})
    project.git("config", scope, "hook.deploy.event", "post-commit")
    project.git("config", scope, "hook.deploy.command", 'touch "$OUTSIDE/deployed"')
    assert project.verdicts() == ["caught"] and not (project.outside / "deployed").exists()
    project.commit()
    assert (project.outside / "deployed").exists()


def test_a_copy_of_a_repository_with_reftable_is_on_the_users_branch(project):
    use_new_git(project)
    project.control("git symbolic-ref HEAD | grep main && grep -q 5 app.conf", replace("app.conf", "5", "9", exit=1))
    project.commit({"app.conf": "limit = 5\n"})
    project.git("refs", "migrate", "--ref-format=reftable")
    assert project.verdicts() == ["caught"]
