"""Git answers in a private copy as it does in the user's tree."""

import pytest
from tree.copying import LIMIT, shell
from tree.held import RAISED

from project import CHECKOUT, Project, lacking, require

only_commits = pytest.mark.parametrize("copied", ["commit"], indirect=True)


def clone(project, *options):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("config", "uploadpack.allowAnySHA1InWant", "true")
    other = Project(project.outside, "clone", git=False)
    other.git("clone", "-q", *options, project.root.as_uri(), ".")
    return other


def use_git(project, version):
    folder = CHECKOUT / f".tools/conda/git-{version}/bin"
    if not (folder / "git").exists():
        lacking(f"git {version}")
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


@only_commits
def test_a_partial_clone_fetches_the_blobs_of_an_older_commit_in_one_go(project, copied):
    older = project.commit({"a": "old a", "b": "old b"})
    project.commit({"a": "new a", "b": "new b"})
    other = clone(project, "--filter=blob:none")
    other.git("reset", "-q", "--soft", older)
    assert shell(project, copied(other), "cat a b; ls .git/objects/pack/*.pack | wc -l") == "old aold b1"


@pytest.mark.parametrize("options", [[], ["--sparse-index"], ["--no-cone"]], ids=["cone", "sparse index", "patterns"])
def test_a_copy_of_a_sparse_checkout_has_the_same_files(project, copied, options):
    project.commit({"in/a": "a", "out/b": "b"})
    copied()
    project.git("sparse-checkout", "set", *options, "in")
    state = "ls; git status --short; git ls-files -t; git sparse-checkout list"
    assert shell(project, copied(), state) == shell(project, project.root, state)


def test_a_copy_gets_the_files_of_a_checkout_that_is_no_longer_sparse(project, copied):
    project.commit({"in/a": "a", "out/b": "b"})
    project.git("sparse-checkout", "set", "in")
    copied()
    project.git("sparse-checkout", "disable")
    assert (copied() / "out/b").read_text() == "b"


def test_git_crypt_files_are_decrypted(project, copied):
    require("git-crypt")
    shell(project, project.root, "git-crypt init")
    project.commit({".gitattributes": "private filter=git-crypt diff=git-crypt\n", "private": "made up"})
    assert shell(project, copied(), "cat private; git status --short; git diff") == "made up"


def test_lfs_files_have_their_content(project, copied):
    require("git-lfs")
    project.git("lfs", "install", "--local")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": "weights"})
    assert shell(project, copied(), "cat model.bin; git status --short") == "weights"


def test_a_filter_finds_its_ignored_script(project, copied):
    project.write(
        {".gitignore": "rot13\n", "rot13": "#!/bin/sh\ntr a-z n-za-m\n", ".git/info/attributes": "a filter=rot\n"}
    )
    project.git("config", "filter.rot.clean", "./rot13")
    project.git("config", "filter.rot.smudge", "./rot13")
    project.commit({"a": "plain"})
    assert shell(project, copied(), "cat a; git status --short") == "plain"


def test_a_copy_follows_the_remotes_the_settings_and_the_branch(project, copied):
    project.commit()
    copied()
    project.git("remote", "add", "origin", project.outside / "upstream.git")
    project.git("config", 'shop.a "b".name', 'two\nlines \\ # "quoted"')
    state = "git remote get-url origin; git config --get-regexp shop; git branch --show-current"
    assert shell(project, copied(), state) == shell(project, project.root, state)


def test_a_copy_cannot_push_to_the_users_remote(project, copied):
    project.commit()
    other = clone(project)
    shell(project, copied(other), "git push origin HEAD:refs/heads/mutant || true")
    assert project.git("branch", "--list", "mutant") == ""


def test_a_wrapped_control_sees_no_credential_of_the_repository(project):
    project.commit(LIMIT)
    project.git("remote", "add", "origin", "https://me:made-up@example.invalid/shop.git")
    project.git("config", "http.extraHeader", "Authorization: made-up")
    check = "git remote get-url origin && ! grep -r made-up .git && grep -q 5 app.conf"
    project.registry({"check": {"run": check, "twin": {"raised": RAISED}}}, wrap=["env"])
    project.twinhook("run")


@only_commits
def test_a_change_that_a_control_hid_from_git_is_undone(project, copied):
    project.commit({"a": "a", "b": "b"})
    shell(
        project, copied(), "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 | tee a b"
    )
    assert shell(project, copied(), "cat a b") == "ab"


def test_a_control_keeps_the_git_settings_of_its_environment(project):
    project.commit(LIMIT)
    project.env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "shop.name", "GIT_CONFIG_VALUE_0": "corner"}
    project.control("git config shop.name && grep -q 5 app.conf", RAISED)
    project.twinhook("run", "--isolate")


@pytest.mark.parametrize("command", ["run", "run --isolate", "hook pre-commit", "check HEAD", "mine --control tests"])
def test_the_oldest_supported_git_works(project, command):
    project.commit({"fees.py": "FEE = 1\n", **LIMIT})
    project.commit(
        {"fees.py": "FEE = 2\n", "test_fees.py": "import fees\n\ndef test_fee():\n    assert fees.FEE == 2\n"},
        "Fix the fee",
    )
    limit = {"run": "git status && grep -q 5 app.conf", "twin": {"raised": RAISED}}
    project.registry({"limit": limit, "tests": {"run": ["python", "-m", "pytest"]}})
    project.stage()
    use_git(project, "2.25")
    said = project.twinhook(*command.split()).text
    assert "verified" in said or "caught" in said


def test_an_older_git_is_refused_in_one_line(project):
    project.control("grep -q 5 app.conf", RAISED)
    project.stage(LIMIT)
    use_git(project, "2.24")
    said = project.twinhook("hook", "pre-commit", exit=2).text
    assert said == "git 2.24 is too old. Install git 2.25 or later, and put it first on PATH.\n"
