"""What wakes the hooks comes from the rules' own triggers."""

import pytest

from twinhook.change.judge import BEFORE_COMMIT, ON_MESSAGE
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.git.message import Message


def woken(rules, tmp_path, path, subject=None):
    """Ask each trigger in the form in which the idle hook reads it back."""
    triggers = {rule: Trigger(**vars(rule.trigger(Registries(tmp_path)))) for rule in rules}
    fired = (
        rule for rule, each in triggers.items() if each.fires([path], lambda: [path], subject and Message(subject), "")
    )
    return {rule.__name__.rpartition(".")[2] for rule in fired}


@pytest.mark.parametrize(
    ("path", "rules"),
    [
        ("README.md", set()),
        ("tests/test_a.py", {"tests_and_code"}),
        ("shop/stock.py", {"tests_and_code"}),
        ("scripts/check-links.sh", {"new_scripts", "tests_and_code"}),
        ("web/twinhook.yaml", {"waivers", "weakened_twins", "affected_twins"}),
    ],
)
def test_a_staged_file_wakes_the_rules_that_could_object_to_it(tmp_path, path, rules):
    assert woken(BEFORE_COMMIT, tmp_path, path) == rules


@pytest.mark.parametrize(
    ("path", "subject", "is_woken"), [("a.py", "Fix it", True), ("a.py", "Add it", False), ("a.md", "Fix it", False)]
)
def test_a_message_is_judged_only_if_it_claims_a_fix_of_code(tmp_path, path, subject, is_woken):
    assert bool(woken(ON_MESSAGE, tmp_path, path, subject)) == is_woken
