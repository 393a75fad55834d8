"""The rule that warns of a check script which a commit adds with no twin."""

import re
from collections.abc import Iterator

from twinhook.change.change import Change
from twinhook.change.findings import Finding, NewScripts, RuleName
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.commands.check_scripts import possible_scripts
from twinhook.engine.engine import Engine
from twinhook.tools.project import ProjectFiles

NAME: RuleName = "twin"


def trigger(registries: Registries) -> Trigger:
    return Trigger(patterns=[("", possible_scripts(registries.now))], only_added=True)


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    from twinhook.commands.discovery import scripts_without_twin  # Late: few commits add a script.

    possible = re.compile(possible_scripts(change.registries.now))
    added = [each.path for each in change.differences if not each.old and possible.match(each.path)]
    with engine.private_copy(change.checkout(change.after)) as place:
        scripts = scripts_without_twin(change.registries.now, added, ProjectFiles(place.root))
    if scripts:
        yield NewScripts(tuple(scripts), rule=NAME)
