"""The hook warns of a check script that a commit adds with no twin."""

CHECK = "#!/bin/sh\ngrep -q limit app.conf\n"


def test_a_new_check_script_with_no_twin_is_named_and_the_commit_lands(guarded):
    guarded.stage({"notes.txt": "So that the table of an idle hook is there."})
    guarded.commits("-m", "Notes")
    guarded.stage({"scripts/check-links.sh": CHECK})
    assert "twinhook suggest scripts/check-links.sh --write" in guarded.commits("-m", "Check the links")


def test_a_script_that_is_no_check_or_is_not_new_gets_no_warning(guarded):
    guarded.commit({"scripts/check-links.sh": CHECK})
    guarded.stage({"scripts/check-links.sh": CHECK + "true\n", "scripts/deploy.sh": "#!/bin/sh\nrsync a b\n"})
    assert "no twin" not in guarded.commits("-m", "Deploy")


def test_an_exemption_or_a_negated_pattern_answers_the_warning(hooked):
    hooked.registry({"a": {"run": "scripts/check-a.sh", "exempt": "Seen"}}, discover=["!scripts/check-b.sh"])
    hooked.stage({f"scripts/check-{name}.sh": CHECK for name in "abc"})
    said = hooked.commits("-qm", "Add checks")
    assert [name for name in "abc" if f"check-{name}.sh" in said] == ["c"]
