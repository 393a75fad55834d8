"""How a run tells its caller what it is doing."""

import sys

from twinhook.verdict.twin import TwinResult


class Progress:
    """Override what you want to hear. Calls may come from any thread."""

    def planned(self, controls: list[str]) -> None:
        """These twins will be judged."""

    def world(self, control: str, world: str) -> None:
        """A world is about to run."""

    def twin(self, result: TwinResult) -> None:
        """A twin has its verdict."""

    def audited(self, share: float, files_done: int, files: int) -> None:
        """About this share of an audit's work on its test files is done."""

    def notice(self, text: str) -> None:
        """Something happened that the user should read, such as a recovery. By default it goes to standard error."""
        print(text, file=sys.stderr)
