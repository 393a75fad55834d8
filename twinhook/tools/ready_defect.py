"""A defect that is written beforehand, for one rule of a checker."""

from typing import NamedTuple


class ReadyDefect(NamedTuple):
    """Lines that break one rule when they are added to a file."""

    rule: str
    """As the checker's findings name it."""
    text: str
    """Whole lines for the end of a file. They use no name of that file, and do nothing when it is run."""
    endings: tuple[str, ...] = ()
    """Those of the files that it fits. With none, it fits any text."""

    def fits(self, path: str) -> bool:
        return not self.endings or path.endswith(self.endings)


def ready(endings: tuple[str, ...], texts: dict[str, str], gap: int = 1) -> tuple[ReadyDefect, ...]:
    """Make one defect for each rule, after `gap` blank lines. `NAME` becomes a name that no other defect has."""
    defects = []
    for rule, text in texts.items():
        name = "twin_" + "".join(letter if letter.isalnum() else "_" for letter in rule.rpartition("/")[2].lower())
        code = text.replace("NAME", name)
        defects.append(ReadyDefect(rule, "\n" * gap + code + "\n", endings))
    return tuple(defects)
