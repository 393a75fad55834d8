"""Every acceptance criterion must be shown by a test."""

import re
import sys
from pathlib import Path

criteria = re.findall(r"^- (AC\d+): (.*)", Path("docs/acceptance.md").read_text(), re.MULTILINE)
tests = {name for file in Path("tests").glob("*.py") for name in re.findall(r"def (test_\w+)", file.read_text())}
for criterion, text in criteria:
    cited = re.findall(r"`(test_\w+)`", text)
    if not cited:
        sys.exit(f"{criterion} cites no test")
    if missing := sorted(set(cited) - tests):
        sys.exit(f"{criterion} cites {missing[0]}, which does not exist")
print(f"checked {len(criteria)} criteria")
