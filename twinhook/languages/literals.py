"""List the strings and regexes that are written in a file of code."""

import re

from twinhook.languages import language_of_script
from twinhook.languages.syntax import text, walk

_LITERAL = re.compile(r"(raw_)?string_(content|fragment)|regex_pattern|\w*string_literal_content")
_QUOTED = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|/([^/\n]+)/""")


def literals(path: str, data: bytes) -> list[str]:
    """Give each as it is spelled, without its quotes."""
    language = language_of_script(path, data)
    if language is None:
        return quoted_in(data.decode(errors="replace"))
    return [text(node) for node in walk(language.grammar_for(path).tree(data)) if _LITERAL.fullmatch(node.type)]


def quoted_in(code: str) -> list[str]:
    """List what stands between quotes or slashes in code of any language, such as a program for awk or sed."""
    return ["".join(groups) for groups in _QUOTED.findall(code)]
