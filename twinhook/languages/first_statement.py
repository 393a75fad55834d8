"""Make a script start another one before it does anything else."""

import re

from twinhook.languages import language_of_script
from twinhook.languages.syntax import parts, text


def starting(path: str, code: bytes, script: str) -> tuple[bytes, bytes] | None:
    """Give the code with a line that starts the shell `script`, and that line. None if its language has none."""
    language = language_of_script(path, code)
    if language is None or not language.start_statement or re.search(r'["$`\\\n]', script):
        return None
    statements = (node for node in parts(language.grammar.tree(code)) if not re.match(language.preamble, text(node)))
    if (first := next(statements, None)) is None:
        return None
    line = language.start_statement.replace("PATH", script).encode(errors="surrogateescape") + b"\n"
    return code[: first.start_byte] + line + code[first.start_byte :], line
