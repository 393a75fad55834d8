"""C and C++. C's grammar reads both, so a change to a file with C++'s own syntax always counts as one of code."""

from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class C(Language):
    name = "c"
    endings = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp")
    grammar = Grammar("tree_sitter_c")
    test_names = r"(?:tests?|test_[^/]*|[^/]*_(?:unit)?tests?)\.(?:c|cc|cpp|cxx)"
