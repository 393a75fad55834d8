"""PHP. Frameworks read annotations such as `@Route` from comments, so those count as code."""

from twinhook.languages.accident import AccidentLine
from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class Php(Language):
    """Knows PHP's files and fatal errors."""

    name = "php"
    endings = (".php",)
    grammar = Grammar("tree_sitter_php", "language_php", directives=r"@[A-Z]")
    test_names = r"[^/]*Test\.php"
    project_files = ("composer.json",)
    interpreter = "php"
    accident_lines = (
        AccidentLine("Parse error: ", r"(PHP )?Parse error: ", "broken"),
        AccidentLine("Fatal error: ", r"(PHP )?Fatal error: +(?!Uncaught AssertionError)", "crash"),
    )
    throw_statement = 'if (ARMED) throw new \\RuntimeException("NAME");'
    throw_in_expression = "(function () { THROW })() ?? (BODY)"
