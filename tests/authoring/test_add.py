import pytest

from twinhook.authoring import add, typed_edit
from twinhook.engine.selection import control_named
from twinhook.errors import UsageError
from twinhook.registry.load import load


@pytest.fixture
def shop(guarded):
    # Git holds it with LF, and would check it out so.
    guarded.commit({".gitattributes": "* text=auto\n", "my rules.conf": b"a = good\r\nb = good\r\n"})
    return guarded


def test_a_typed_defect_is_proved_written_and_taken_back(shop):
    defect = b"a = good\r\nb = bad_b\r\n"
    shop.write({"my rules.conf": defect})
    said = shop.twinhook("add", "guard", "b", "--from-edit", "my rules.conf", "--why", "Seen", writes=True).stdout
    edit = {"file": "my rules.conf", "old": "b = good", "new": "b = bad_b"}
    assert shop.twin() == {"b": {"why": "Seen", "replace": edit, "expect": {"output": "error: bad_b is forbidden"}}}
    assert "# ours" in shop.read("twinhook.yaml")
    assert (shop.root / "my rules.conf").read_bytes() == b"a = good\r\nb = good\r\n"
    assert (shop.root / said.partition("saved in ")[2].strip()).read_bytes() == defect
    assert shop.verdicts() == ["caught"]


def test_a_typed_defect_that_survives_is_left_and_not_written(shop):
    shop.write({"my rules.conf": "a = other\n"})
    said = shop.twinhook("add", "guard", "b", "--from-edit", "my rules.conf", exit=1).stdout
    assert "survived" in said and "still as you typed it" in said


def test_staged_new_and_deleted_files_make_one_patch_and_keep_leaves_them(shop):
    shop.commit({"old.conf": "x\n"})
    shop.stage({"my rules.conf": "a = bad_a\n"})
    shop.write({"old.conf": None, "new.conf": "y\n"})
    names = "my rules.conf", "old.conf", "new.conf"
    said = shop.twinhook("add", "guard", "b", "--from-edit", *names, "--keep", writes=True).stdout
    assert shop.twin()["b"]["patch"] == "twins/b.patch"
    assert (shop.read("my rules.conf"), shop.read("new.conf")) == ("a = bad_a\n", "y\n")
    assert "git restore --staged 'my rules.conf'" in said
    shop.git("restore", "--staged", "--worktree", *names[:2])
    shop.write({"new.conf": None})
    assert shop.verdicts() == ["caught"]


def test_typing_that_goes_on_during_the_proof_stays(shop):
    (shop.outside / "live").symlink_to(shop.root / "my rules.conf")
    shop.control('echo more > "$OUTSIDE/live"; ./guard.sh')
    shop.write({"my rules.conf": "a = bad_a\n"})
    said = shop.twinhook("add", "check", "b", "--from-edit", "my rules.conf", writes=True).stdout
    assert "changed again" in said and shop.read("my rules.conf") == "more\n"


def test_a_fix_becomes_a_mutation_while_its_check_and_changelog_stay(guarded):
    script = guarded.read("guard.sh")
    guarded.commit({"a.conf": "a = bad_a\n", "guard.sh": "#!/bin/sh\n", "CHANGES.md": "one\n"})
    fix = guarded.commit({"a.conf": "a = good\n", "guard.sh": script, "CHANGES.md": "two\n"}, "Mend a")
    guarded.commit({"a.conf": "a = good\nb = good\n", "CHANGES.md": "three\n"})
    guarded.twinhook("add", "guard", "a", "--from-commit", fix, writes=True)
    assert guarded.twin()["a"]["why"] == "Mend a"
    assert guarded.twin()["a"]["replace"] == {"file": "a.conf", "old": "a = good", "new": "a = bad_a"}
    assert "already has" in guarded.twinhook("add", "guard", "a", "--from-commit", fix, exit=2).stderr
    guarded.write({"a.conf": "all new\n"})
    assert "rewritten" in guarded.twinhook("add", "guard", "b", "--from-commit", fix, exit=3).stdout


def test_a_bad_call_names_its_cause(shop):
    assert "either --from-commit" in shop.twinhook("add", "guard", "b", exit=2).stderr
    registry = load(shop.root)
    with pytest.raises(UsageError, match="did you mean `guard`"):
        control_named(registry, "gaurd")
    with pytest.raises(UsageError, match="cannot be an id"):
        add.require_free(registry.controls[0], "a:b")
    causes = {"my rules.conf": "no edit to take", "../x": "leaves the project", "twinhook.yaml": "is the registry"}
    for name, cause in causes.items():
        with pytest.raises(UsageError, match=cause):
            typed_edit.changes(registry, [shop.root / name])


def test_a_script_that_no_control_names_is_declared_with_its_first_mutation(shop):
    shop.registry({}, discover=["*.sh"])
    shop.write({"my rules.conf": "a = bad_a\n"})
    shop.twinhook("add", "guard.sh", "a", "--from-edit", "my rules.conf", writes=True)
    assert shop.verdicts() == ["caught"]


def test_a_defect_that_the_control_would_find_in_the_registry_is_not_written(shop):
    shop.control("! grep -r --exclude-dir=.git 'bad[_]a' .")
    shop.write({"my rules.conf": "a = bad_a\n"})
    assert "Not written" in shop.twinhook("add", "check", "a", "--from-edit", "my rules.conf", exit=1).stdout
