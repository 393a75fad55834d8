"""Say which commits wake a rule. The idle hook imports this, so it stays light."""

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Sequence

    from twinhook.git.message import Message


class Trigger:
    """Fires if one of its files is staged, and its other conditions hold. `vars` of it can be stored as JSON."""

    def __init__(
        self,
        paths: "Iterable[str]" = (),
        patterns: "Iterable[Sequence[str]]" = (),
        only_added: bool = False,
        subject: str | None = None,
        state_file: str | None = None,
    ) -> None:
        self.paths = sorted(paths)
        self.patterns = list(patterns)
        """Regexes of more paths, each after the text that all of its paths start with."""
        self.only_added = only_added
        self.subject = subject
        """The message must claim a fix by this regex."""
        self.state_file = state_file
        """This file must be in twinhook's state folder."""

    def fires(
        self, staged: "Collection[str]", added: "Callable[[], Collection[str]]", message: "Message | None", state: str
    ) -> bool:
        if self.subject is not None and not (message and message.claims_a_fix(self.subject)):
            return False
        if self.state_file and not os.path.exists(os.path.join(state, self.state_file)):
            return False
        return self._covers_any(staged) and (not self.only_added or self._covers_any(added()))

    def _covers_any(self, paths: "Collection[str]") -> bool:
        # Compiling a regex costs more than all the rest, so only those are tried whose start fits.
        fitting = ((regex, path) for start, regex in self.patterns for path in paths if path.startswith(start))
        return not set(self.paths).isdisjoint(paths) or any(re.match(regex, path) for regex, path in fitting)
