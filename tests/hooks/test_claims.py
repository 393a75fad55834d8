import shlex

import pytest

from twinhook.git.message import Message, edited_message
from twinhook.registry.model import Fixes

from project import TWINHOOK

BUGGY = "def even(n):\n    return n % 2 == 1\n"
FIXED = BUGGY.replace("1", "0")
HEAD = "from parity import even\n"
WEAK = HEAD + "def test_type():\n    assert even(2) in (True, False)\n"
GOOD = HEAD + "def test_two():\n    assert even(2)\n"
THROWS = HEAD + "def test_throw():\n    [0][even(3)]\n"
BLOCKING = "version: 1\nfixes: {untested: block}\n"


def test_the_tests_of_a_fixup_must_be_able_to_fail_too(hooked):
    hooked.commit({"parity.py": BUGGY})
    hooked.stage({"parity.py": FIXED, "test_a.py": WEAK})
    assert "survived" in hooked.commits("--fixup", "HEAD", lands=False)


def test_a_new_test_beside_a_reworded_comment_is_left_alone(hooked):
    hooked.commit({"parity.py": FIXED})
    hooked.stage({"parity.py": "# Why.\n" + FIXED, "test_a.py": GOOD})
    assert hooked.commits("-qm", "Fix a comment") == ""


def test_the_same_test_beside_changed_code_is_blocked(hooked):
    hooked.commit({"parity.py": FIXED})
    hooked.stage({"parity.py": "WHY = 1\n" + FIXED, "test_a.py": GOOD})
    assert "test_two" in hooked.commits("-qm", "Fix a comment", lands=False)


def test_an_exception_needs_a_trailer_and_an_amended_fix_is_judged_whole(hooked):
    hooked.commit({"parity.py": BUGGY, "twinhook.yaml": "version: 1\nfixes: {untested: block, weak: 'off'}\n"})
    hooked.commit({"parity.py": FIXED, "test_a.py": THROWS})
    hooked.stage({"parity.py": FIXED + "X = 1\n"})
    assert "Raises: IndexError" in hooked.commits("--amend", "-m", "Fix parity", lands=False)
    assert "verified" in hooked.commits("--amend", "-m", "Fix parity\n\nRaises: IndexError")


def test_an_untested_fix_warns_blocks_on_request_and_can_be_waived(hooked):
    hooked.commit({"parity.py": BUGGY})
    hooked.stage({"parity.py": FIXED})
    assert "no test was added" in hooked.commits("-m", "Fix parity")
    hooked.stage({"parity.py": BUGGY, "twinhook.yaml": BLOCKING})
    hooked.commits("-m", "Fix parity", lands=False)
    hooked.commits("-m", "Fix parity\n\nNo-Twin: needs hardware")


@pytest.fixture
def untested_fix(hooked):
    """On the branch `side`, in a project that blocks such a commit. `main` has moved on."""
    hooked.commit({"parity.py": BUGGY, "twinhook.yaml": BLOCKING})
    hooked.git("switch", "-qc", "side")
    hooked.commit({"parity.py": FIXED}, "Fix parity")
    hooked.git("switch", "-q", "main")
    hooked.commit({"notes.txt": "words"})
    return hooked


@pytest.mark.parametrize(("how", "lands"), [("--no-commit", True), ("--squash", False)])
def test_a_merge_is_not_checked_as_a_fix_but_the_same_change_as_a_commit_is(untested_fix, how, lands):
    untested_fix.git("merge", how, "side")
    assert ("no test was added" in untested_fix.commits("-m", "Bring in the fix", lands=lands)) != lands


@pytest.mark.parametrize("as_revert", [True, False])
def test_a_revert_is_not_checked_as_a_fix_but_the_same_change_by_hand_is(untested_fix, as_revert):
    untested_fix.git("switch", "-q", "side")
    if as_revert:
        untested_fix.git("revert", "--no-commit", "side")
    else:
        untested_fix.stage({"parity.py": BUGGY})
    assert ("no test was added" in untested_fix.commits("-m", "Take the fix back", lands=as_revert)) != as_revert


@pytest.mark.parametrize(
    ("source", "test", "text"),
    [
        ("src/main/java/A.java", "src/test/java/ATest.java", "class A { int half(int n) { return n / %d; } } // %s\n"),
        ("src/main/kotlin/A.kt", "src/test/kotlin/ATest.kt", "fun half(n: Int) = n / %d // %s\n"),
        ("lib/a.rb", "spec/a_spec.rb", "def half(n) = n / %d # %s\n"),
        ("src/A.php", "tests/ATest.php", "<?php function half($n) { return $n / %d; } // %s\n"),
        ("a.c", "test_a.c", "int half(int n) { return n / %d; } /* %s */\n"),
        ("a.sh", "a.bats", "half() { echo $(($1 / %d)); } # %s\n"),
    ],
)
def test_an_untested_fix_is_known_in_each_language_and_a_comment_is_none(hooked, source, test, text):
    hooked.commit({source: text % (3, "Halfs"), test: "", "twinhook.yaml": BLOCKING})
    hooked.stage({source: text % (3, "Halves")})
    assert hooked.commits("-qm", "Fix a typo") == ""
    hooked.stage({source: text % (2, "Halves")})
    assert "no test was added" in hooked.commits("-qm", "Fix half", lands=False)


def test_a_fix_in_an_unknown_language_gets_a_warning(hooked):
    hooked.commit({"half.zig": "const by = 3;\n", "README.md": "Halfs\n"})
    hooked.stage({"README.md": "Halves\n"})
    assert hooked.commits("-qm", "Fix a typo") == ""
    hooked.stage({"half.zig": "const by = 2;\n"})
    assert "half.zig was not checked: twinhook does not know its language" in hooked.commits("-qm", "Fix half")


@pytest.mark.parametrize(
    ("text", "claims", "raises", "waiver"),
    [
        ("\ufeffFix é\r\n\r\nRaises: KeyError, source\r\n", True, ("KeyError", "source"), None),
        ("\n# On branch fix\nTidy up\n", False, (), None),
        ("# Template\n\nfix: x\n# No-Twin: why\nNo-Twin:\nRaises: it when empty\n", True, (), None),
        (f"Fix x\n# {'-' * 24} >8 {'-' * 24}\nNo-Twin: in the diff\n", True, (), None),
        ("Fixed x\n\nno-twin: a race\n", True, (), "a race"),
        ("Add a prefix\n\nThis fixes nothing.", False, (), None),
        ("Bugfix: the fee", True, (), None),
        ("[hotfix] The fee", True, (), None),
        ("Hot-fix the fee", True, (), None),
        ("Add fixed-price plans", False, (), None),
        ("Add an auto-fix", False, (), None),
        ("fixup! Fix x", False, (), None),
        ('Revert "Fix x"', False, (), None),
        ("Merge branch 'fix'", False, (), None),
        ("Merge sort: fix the last run", True, (), None),
        ("", False, (), None),
    ],
)
def test_a_message_is_read_as_git_will_keep_it(project, monkeypatch, text, claims, raises, waiver):
    monkeypatch.delenv("GIT_EDITOR", raising=False)
    (project.outside / "message").write_bytes(text.encode())
    message = Message(edited_message(project.root, project.outside / "message"))
    assert (message.claims_a_fix(Fixes.message), message.raises, message.waiver) == (claims, raises, waiver)


@pytest.fixture
def fix_with_script(hooked):
    hooked.registry({"limit": {"run": "./check.sh"}})
    hooked.commit({"app.conf": "limit = 99\n", "check.sh": "#!/bin/bash\n"})
    hooked.stage({"app.conf": "limit = 10\n", "check.sh": "#!/bin/bash\n! grep 99 app.conf\n"})
    return hooked


def test_a_trailer_makes_a_script_the_proof_of_a_fix(fix_with_script):
    assert "verified" in fix_with_script.commits("-m", "Fix the limit\n\nTwin-Expect: limit = 99")
    assert fix_with_script.json("check", "HEAD")["verdict"] == "verified"
    assert fix_with_script.json("review", "HEAD~1")["fixes"][0]["verdict"] == "verified"


def test_a_script_that_does_not_print_the_trailers_text_blocks_the_fix(fix_with_script):
    assert "does not print" in fix_with_script.commits("-m", "Fix the limit\n\nTwin-Expect: other", lands=False)


def test_an_untested_fix_is_told_of_the_trailer_where_there_is_a_script(fix_with_script):
    assert "Twin-Expect" in fix_with_script.commits("-m", "Fix the limit")


@pytest.mark.parametrize("call", ["pre-commit", 'commit-msg "$1"'])
def test_a_hook_whose_script_goes_into_a_subfolder_judges_the_commit(project, call):
    project.commit({"parity.py": BUGGY, "frontend/index.html": "", "twinhook.yaml": BLOCKING})
    project.write({f".git/hooks/{call.split()[0]}": f"#!/bin/sh\ncd frontend\n{shlex.join(TWINHOOK)} hook {call}\n"})
    project.stage({"parity.py": FIXED, "test_a.py": WEAK})
    done = project.run("git", "commit", "-m", "Fix parity")
    assert done.returncode == 1 and "test_type" in done.text, done.text
