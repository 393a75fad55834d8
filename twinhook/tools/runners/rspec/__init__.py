"""RSpec."""

from twinhook.languages.accident import QuoteReader
from twinhook.tools.spec import ToolSpec


class _RspecQuotes(QuoteReader):
    """Finds the expression that RSpec prints after `Failure/Error:`, or below it if it has several lines."""

    signs = ("Failure/Error:",)

    def is_quote(self, line: str) -> bool:
        if line.lstrip().startswith("Failure/Error:"):
            self.busy = line.strip() == "Failure/Error:"
            return True
        self.busy &= bool(line.strip())
        return self.busy


TOOL = ToolSpec("rspec", ("rspec", "rake"), f"{__name__}.adapter:Rspec", language="ruby", quote_reader=_RspecQuotes)
