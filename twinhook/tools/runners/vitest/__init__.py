"""Vitest."""

import re

from twinhook.languages.accident import QuoteReader
from twinhook.tools.spec import ToolSpec


class _BoxedQuotes(QuoteReader):
    """Finds the source that vitest's compiler prints in a box, without carets."""

    signs = ("╭─[",)

    def is_quote(self, line: str) -> bool:
        self.busy = "╭─[" in line or (self.busy and re.match(r"[\s\d]*[│┆·]", line) is not None)
        return self.busy and re.match(r"\s*\d+ │", line) is not None


TOOL = ToolSpec("vitest", ("vitest",), f"{__name__}.adapter:Vitest", language="javascript", quote_reader=_BoxedQuotes)
