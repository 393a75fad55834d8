"""What the languages that tree-sitter parses have in common."""

import codecs
from collections.abc import Callable, Iterable, Iterator

from tree_sitter import Language, Node, Parser

from twinhook.fixes.languages.outline import Code, module_name

# A formatter may add or drop any of these; the nodes around them carry the meaning.
_LAYOUT = frozenset({"(", ")", ",", ";", "'", '"', "\n", "empty_statement"})
_TRANSPARENT = frozenset({"parenthesized_expression", "formal_parameters", "required_parameter"})
_STRINGS = frozenset({"string_fragment", "interpreted_string_literal_content", "raw_string_literal_content"})


def parse(grammar: object, data: bytes) -> Node | None:
    plain = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    root = Parser(Language(grammar)).parse(plain).root_node
    return None if root.has_error else root


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def walk(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children)


def code(nodes: Iterable[Node | None], matters: Callable[[str], bool] = lambda comment: False) -> Code:
    shape, uses, strings = [], set(), set()
    stack: list[Node | str] = [*reversed([node for node in nodes if node])]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            shape.append(node)
        elif node.child_count:
            wrapped = node.type not in _TRANSPARENT
            stack += ["}", *reversed(node.children), f"{node.type}{{"] if wrapped else reversed(node.children)
        elif node.type not in _LAYOUT and (node.type != "comment" or matters(text(node))):
            word = " ".join(text(node).split()) if node.type == "jsx_text" else text(node)
            shape += [repr(word)] if word else []
            if node.type in _STRINGS:
                strings.add(word)
                uses |= {f"{module_name(word)}.*"} if word.startswith(".") else set()  # It may be an import.
            elif node.type.endswith("identifier") and node.type != "property_identifier":
                uses.add(word)
    return Code(" ".join(shape), frozenset(uses), frozenset(strings))
