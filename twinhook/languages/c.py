"""C and C++. C's grammar reads both, so a change to a file with C++'s own syntax always counts as one of code."""

from twinhook.languages.accident import AccidentLine
from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class C(Language):
    """Knows the files and compiler errors of C and C++."""

    name = "c"
    endings = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp")
    grammar = Grammar("tree_sitter_c")
    test_names = r"(?:tests?|test_[^/]*|[^/]*_(?:unit)?tests?)\.(?:c|cc|cpp|cxx)"
    accident_lines = (
        # A finding of a linter or of -Werror ends in its rule's name, in brackets.
        AccidentLine("error: ", r".*\.(c|h|cc|hh|[ch]pp|cxx):\d+:\d+: (fatal )?error: .*[^]]$", "broken"),
        AccidentLine("collect2: ", r"collect2: .* ld ", "broken"),
        AccidentLine("linker command", r"\S+: error: linker command failed", "broken"),
    )
    throw_statement = "if (ARMED) *(volatile int *)0 = 0; /* NAME */"
