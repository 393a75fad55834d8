"""Text must be readable on the shop's background."""

import re
import sys
import tomllib
from pathlib import Path


def luminance(colour: str) -> float:
    channels = (value / 255 for value in bytes.fromhex(colour))
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


rules = tomllib.loads(Path("a11y.toml").read_text())["contrast"]
palette = dict(re.findall(r"--(\w+): #(\w{6})", Path("styles/theme.css").read_text()))
if rules["minimum"] < 4.5:
    sys.exit(f"a minimum of {rules['minimum']} is not WCAG AA")
if "18.66px" not in Path("docs/design.md").read_text():
    sys.exit("the large-text size is not written in docs/design.md")
for name in rules["foregrounds"]:
    ratio = contrast(palette[name], palette[rules["background"]])
    if ratio < rules["minimum"]:
        sys.exit(f"{name} on {rules['background']} is {ratio:.2f}, below {rules['minimum']}")
print(f"checked {len(rules['foregrounds'])} colours")
