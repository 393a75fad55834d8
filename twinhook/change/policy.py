"""Say how strictly a change is judged: by a git hook, by `review`, or at a coding agent's stop."""

import math
from dataclasses import dataclass

from twinhook.errors import Exit
from twinhook.registry.model import Control, Strictness


@dataclass(frozen=True)
class Policy:
    """What differs between those who judge a change. The rules are the same for all."""

    seconds: float = math.inf
    """The time for all rules together. What is left then is named and deferred."""
    runs_slow_controls: bool = True
    """Controls with `hook: false` run too."""
    blocks_unjudged: bool = True
    """What cannot be judged here blocks the change. Otherwise it only warns."""
    finds_gaps_after_block: bool = False
    """Gaps are looked for even if the tests are rejected. Who will mend those and ask again is spared the wait."""
    tries: int = 20
    """How many defects an added test gets, if the first few decide nothing."""
    worlds: int = 40
    """How many worlds one suite gets in the search for gaps, and in that for what the base's tests caught."""
    older_seconds: float | None = None
    """Gaps go by only as many older tests as are known to fit in this time. With None, by all that can matter."""

    def can_run(self, control: Control) -> bool:
        """Say whether a control can be judged: in a private copy, and in the time that there is."""
        return not control.in_place and (control.hook or self.runs_slow_controls)


REVIEW = Policy(finds_gaps_after_block=True)


def for_hook(budget: float) -> Policy:
    """A person is waiting, and a hook that blocks innocent commits gets uninstalled."""
    return Policy(
        budget, runs_slow_controls=False, blocks_unjudged=False, tries=12, worlds=12, older_seconds=budget / 12
    )


def for_agent(seconds: float) -> Policy:
    """An agent's work is held to a review, in the time that its client allows a hook."""
    return Policy(seconds)


def exit_under(strictness: Strictness) -> Exit:
    return Exit.REJECTED if strictness == "block" else Exit.VERIFIED
