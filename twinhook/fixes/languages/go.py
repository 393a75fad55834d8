"""Go. The test files of a folder share all their names."""

import re

import tree_sitter_go
from tree_sitter import Node

from twinhook.fixes.languages import syntax
from twinhook.fixes.languages.outline import Definition, Names, Outline, Test

_TEST = re.compile(r"(Test|Example|Fuzz)(?![a-z])")
_FOR_ALL = ("TestMain", "init")


def outline(path: str, data: bytes) -> Outline | None:
    if not (root := syntax.parse(tree_sitter_go.language(), data)):
        return None
    found = Outline()
    for node in root.named_children:
        name = syntax.text(node.child_by_field_name("name"))
        if node.type == "function_declaration" and name not in _FOR_ALL and _TEST.match(name):
            # An example states its expected output in a comment.
            matters = bool if name.startswith("Example") else _is_directive
            found.tests.append(Test((name,), syntax.code([node.child_by_field_name("body")], matters)))
        elif node.type in ("function_declaration", "method_declaration"):
            names = () if name in _FOR_ALL else (name, *_receiver(node))
            found.definitions.append(Definition(names, syntax.code([node]), shared=True))
        elif node.type in ("var_declaration", "const_declaration", "type_declaration"):
            for spec in (each for each in syntax.walk(node) if each.type.endswith(("_spec", "_alias"))):
                names = tuple(map(syntax.text, spec.children_by_field_name("name")))
                found.definitions.append(Definition(names, syntax.code([spec]), shared=True))
    return found


def same_code(path: str, old: bytes, new: bytes) -> bool:
    one, other = (syntax.parse(tree_sitter_go.language(), data) for data in (old, new))
    matters = bool if b'import "C"' in new else _is_directive
    return bool(one and other) and syntax.code([one], matters) == syntax.code([other], matters)


def _is_directive(comment: str) -> bool:
    return comment.startswith("//go:")


def _receiver(node: Node) -> Names:
    receiver = node.child_by_field_name("receiver")
    parts = syntax.walk(receiver) if receiver else ()
    return tuple(syntax.text(each) for each in parts if each.type == "type_identifier")
