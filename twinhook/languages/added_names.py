"""Give old code the names that a change only adds, so that a test file which imports one can still be loaded."""

import re

from twinhook.languages.syntax import Grammar, parts, text


def with_added_names(grammar: Grammar, old: bytes, new: bytes, definition: str, imports: str) -> tuple[bytes, set[str]]:
    """Append the added definitions to the `old` file, and the added imports, which they may need.

    `definition` is a regex of how a top-level one starts, whose last matched group is its name. A name that the old
    file mentions is left out, because to define it may be the very fix.
    """
    old_words = set(re.findall(r"\w+", old.decode(errors="surrogateescape")))
    statements = [text(each) for each in parts(grammar.tree(new))]
    named = ((found[found.lastindex or 0], each) for each in statements if (found := re.match(definition, each)))
    added = {name: each for name, each in named if name not in old_words}
    if not added:
        return old, set()
    new_words = set(re.findall(r"\w+", " ".join(added.values()))) - old_words
    needed = [each for each in statements if re.match(imports, each) and new_words & set(re.findall(r"\w+", each))]
    return old + "\n".join(["", *needed, *added.values(), ""]).encode(errors="surrogateescape"), set(added)
