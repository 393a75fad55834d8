import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.languages.shell.calls import calls, plain_words, replaced


@pytest.mark.parametrize(
    ("command", "result"),
    [
        (("a b", "|"), [["a b", "|"]]),
        ("a 'b c'|d&&e # f's\ng h#i \\\n ''", [["a", "b c"], ["d"], ["e"], ["g", "h#i", ""]]),
        ("cat <<END\nit's\nEND\n./a.sh", [["cat"], ["./a.sh"]]),
        ("a >log $(b 'c d') '$(e)'", [["a"], ["b", "c d"]]),
    ],
)
def test_every_call_is_found(command, result):
    assert [list(call.words) for call in calls(command)] == result


@pytest.mark.parametrize("written", [r'"a \"b\" \\ \c"', r"'a \' b\ c", "a\u00a0b", '"a"\'\'b ""'])
def test_a_word_means_what_it_does_to_bash(written):
    printed = subprocess.check_output(["bash", "-c", rf"printf '%s\0' {written}"]).decode()
    assert plain_words(written) == tuple(printed.split("\0")[:-1])


@pytest.mark.parametrize("command", ["pytest | tee log", "pytest t/*.py", "pytest $A", "pytest it's"])
def test_a_command_that_needs_a_shell_has_no_plain_words(command):
    assert plain_words(command) is None


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_quoted_arguments_come_back_as_they_were(arguments):
    words = ["program", *arguments]
    assert [call.words for call in calls(shlex.join(words))] == [tuple(words)]


@given(st.text("ab '\"\\$()|&;<>#\n`="))
def test_putting_back_a_calls_own_words_changes_no_call(command):
    before = calls(command)
    for call in (call for call in before if call.span):
        assert [each.words for each in calls(replaced(command, call, call.words))] == [each.words for each in before]


def test_an_edited_command_keeps_its_globs_and_the_rest_of_its_line(tmp_path):
    (tmp_path / "a.sh").touch()
    command = 'echo *.sh "$0" 2>&1 && echo end'
    call = calls(command)[0]
    edited = replaced(command, call, [*call.words, "a  b;"])
    assert subprocess.check_output(["bash", "-c", edited], cwd=tmp_path, text=True) == "a.sh bash a  b;\nend\n"
