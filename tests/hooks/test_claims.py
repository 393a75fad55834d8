import pytest

from twinhook.git.message import Message, edited_message
from twinhook.registry.model import Fixes

BUGGY = "def even(n):\n    return n % 2 == 1\n"
FIXED = BUGGY.replace("1", "0")
HEAD = "from parity import even\n"
WEAK = HEAD + "def test_type():\n    assert even(2) in (True, False)\n"
THROWS = HEAD + "def test_throw():\n    [0][even(3)]\n"
BLOCKING = "version: 1\nfixes: {untested: block}\n"


def test_a_new_test_that_passes_without_the_change_blocks_unless_it_is_a_fixup(hooked):
    hooked.commit({"parity.py": BUGGY})
    hooked.stage({"parity.py": FIXED, "test_a.py": WEAK})
    assert "pass without the fix" in hooked.commits("-m", "Correct parity", lands=False)
    hooked.commits("--fixup", "HEAD")


def test_a_new_test_beside_a_reworded_comment_is_left_alone(hooked):
    hooked.commit({"parity.py": FIXED})
    hooked.stage({"parity.py": "# Why.\n" + FIXED, "test_a.py": WEAK})
    hooked.commits("-m", "Fix a comment")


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


def test_merges_reverts_and_rebases_are_not_checked_as_fixes(hooked):
    hooked.commit({"parity.py": BUGGY, "twinhook.yaml": BLOCKING})
    hooked.git("switch", "-qc", "side")
    hooked.commit({"parity.py": FIXED}, "Fix parity")
    hooked.git("switch", "-q", "main")
    hooked.commit({"notes.txt": "words"})
    hooked.git("rebase", "main", "side")
    hooked.git("switch", "-q", "main")
    hooked.git("merge", "--no-ff", "side", "-m", "Bring in the fix")
    hooked.git("revert", "--no-commit", "side")
    hooked.commits("-m", "Take the fix back")


@pytest.mark.parametrize(
    ("text", "claims", "raises", "waiver"),
    [
        ("\ufeffFix é\r\n\r\nRaises: KeyError, source\r\n", True, ("KeyError", "source"), None),
        ("\n# On branch fix\nTidy up\n", False, (), None),
        ("# Template\n\nfix: x\n# No-Twin: why\nNo-Twin:\nRaises: it when empty\n", True, (), None),
        (f"Fix x\n# {'-' * 24} >8 {'-' * 24}\nNo-Twin: in the diff\n", True, (), None),
        ("Fixed x\n\nno-twin: a race\n", True, (), "a race"),
        ("Add a prefix\n\nThis fixes nothing.", False, (), None),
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
