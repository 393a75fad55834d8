"""Make a file's code go wrong by accident, where a mutation changes it: it throws there, or it cannot be loaded.

What a control prints then is what it prints for any slip, and so cannot show that it saw a defect.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.language import Language
from twinhook.languages.syntax import field, parts, walk
from twinhook.mutations.stretches import shared_bytes

# The grammars agree on these names well enough for one list.
_BLOCKS = frozenset(
    {"module", "program", "block", "statement_block", "statement_list", "compound_statement", "constructor_body"}
    | {"body_statement", "block_body", "then", "else", "do", "do_group"}
)
_FUNCTION = re.compile("function|method|lambda|closure|constructor|func_literal")
_LARGEST_PARSED = 1 << 20

_Splice = tuple[int, int, bytes]


def unloadable(code: bytes, name: str) -> bytes:
    """Add a line that no language can read. The rest stays, so that a search of the text finds what it did."""
    # It stands at the start, because a shell runs all that comes before such a line.
    start = re.match(rb"(\xef\xbb\xbf)?(#!.*\n)?(<\?php.*\n)?", code)
    assert start
    return code[: start.end()] + f") ] }} {name} ( [ {{\n".encode() + code[start.end() :]


def throwing(language: Language, path: str, code: bytes, mutant: bytes, name: str, armed: bool = True) -> bytes | None:
    """Make the code throw `name` wherever the mutant differs from it. Gives None if there is no place for that.

    If it is not `armed`, the same statements are added, but do nothing.
    """
    statement, in_expression = language.ways_to_throw(path)
    if not statement or len(code) > _LARGEST_PARSED:
        return None
    throw = statement.replace("ARMED", str(int(armed))).replace("NAME", name)
    places = _places(language.grammar_for(path).tree(code), code, mutant)
    splices = {splice for place in places for splice in _splices(in_expression, place, code, throw)}
    for start, end, text in sorted(splices, reverse=True):
        code = code[:start] + text + code[end:]
    return code if splices else None


def _places(root: Node, code: bytes, mutant: bytes) -> list[Node]:
    """List the statements to throw before: the first that is changed, and the first of each other changed function."""
    at = shared_bytes(code, mutant)
    if not code[at : at + 1].strip(b" \t\r\n}"):  # Something was added after a statement.
        at = max(len(code[:at].rstrip()) - 1, 0)
    first = root.descendant_for_byte_range(at, at + 1) or root
    bodies = [body for node in walk(root) if (body := _body(node))]
    own = [body for body in bodies if body.start_byte <= at < body.end_byte]
    others = [body for body in bodies if body not in own and (body.text or b"") not in mutant]
    if own:
        return [*filter(None, [_statement_of(first)]), *_first_statements(others)]
    # A constant or a signature goes wrong when a function is called. A throw beside it would end the loading instead.
    return list(_first_statements(bodies)) or list(filter(None, [_statement_of(first)]))


def _body(node: Node | None) -> Node | None:
    """Give the body of a function, and None for any other node."""
    if node is None or not _FUNCTION.search(node.type):
        return None
    return parts(node)[0] if node.type == "function_body" and parts(node) else field(node, "body")


def _first_statements(bodies: list[Node]) -> Iterator[Node]:
    for body in bodies:
        while body.type in _BLOCKS and parts(body):
            body = parts(body)[0]
        if body.type not in _BLOCKS:
            yield body


def _statement_of(node: Node) -> Node | None:
    """Find the statement that holds a node, or the expression that is a whole function's body."""
    while parent := node.parent:
        is_statement = parent.type in _BLOCKS and node.is_named and not node.type.startswith("case")
        if is_statement or (node == _body(parent) and node.type not in _BLOCKS):
            return node
        node = parent
    return None


def _splices(in_expression: str, place: Node, code: bytes, throw: str) -> list[_Splice]:
    start, end = place.start_byte, place.end_byte
    if place.parent and place.parent.type not in _BLOCKS:
        before, found, after = in_expression.replace("THROW", throw).partition("BODY")
        return [(start, start, before.encode()), (end, end, after.encode())] if found else []
    indent = code[code.rfind(b"\n", 0, start) + 1 : start]
    if indent.strip():
        return [(start, start, f"{throw.removesuffix(';')}; ".encode())]
    return [(start, start, throw.encode() + b"\n" + indent)]
