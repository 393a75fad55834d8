"""Apply the rules to a change. The git hooks, `review` and the agents' gate all come here."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from twinhook.change import findings
from twinhook.change.change import Change
from twinhook.change.findings import Finding, RuleName
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.change.rules import (
    affected_twins,
    claimed_fix,
    live_mutations,
    new_scripts,
    tests_and_code,
    waivers,
    weakened_twins,
)
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.process.stop import OutOfTime


class Rule(Protocol):
    """A module of `rules/`."""

    NAME: RuleName

    def trigger(self, registries: Registries) -> Trigger:
        """Say which commits a git hook has to judge by this rule."""

    def judge(self, change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]: ...


# What runs no control comes first. Then come the tests, because they are quick and a slow twin may use up the time.
BEFORE_COMMIT: tuple[Rule, ...] = (live_mutations, new_scripts, waivers, tests_and_code, weakened_twins, affected_twins)
ON_MESSAGE: tuple[Rule, ...] = (claimed_fix,)
ON_BRANCH: tuple[Rule, ...] = (waivers, tests_and_code, claimed_fix, weakened_twins, affected_twins)


def judge(change: Change, rules: Sequence[Rule], policy: Policy, engine: Engine) -> Iterator[Finding]:
    """Give each finding as soon as it is known. A change is blocked if any of them has an exit other than 0."""
    for finding in _of_registries(change, policy):
        yield finding
        if finding.blocks:
            return
    with engine.stop.time_limit(policy.seconds):
        for rule in rules:
            try:
                for finding in rule.judge(change, policy, engine):
                    yield finding
                    if finding.exit == Exit.ATTENTION:  # What is staged is not the user's work.
                        return
            except OutOfTime:
                yield findings.Deferred(policy.seconds, rule=rule.NAME)
    yield from (findings.TreeNeedsAttention(text, rule="tree", exit=Exit.ATTENTION) for text in engine.attention)


def _of_registries(change: Change, policy: Policy) -> Iterator[Finding]:
    error, base_error = change.registries.error, change.registries.base_error
    if error:
        is_excused = not policy.blocks_unjudged and base_error is not None and error.file not in change.paths
        yield findings.BrokenRegistry(str(error), rule="registry", exit=Exit.VERIFIED if is_excused else error.exit)
    elif base_error:
        yield findings.BrokenBaseRegistry(str(base_error), rule="registry")
