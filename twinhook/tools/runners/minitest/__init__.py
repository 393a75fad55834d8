"""minitest, also under rake and Rails."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec("minitest", ("rake", "rails", "ruby"), f"{__name__}.adapter:Minitest", language="ruby")
