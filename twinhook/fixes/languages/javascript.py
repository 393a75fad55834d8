"""JavaScript and TypeScript, for node:test, jest and vitest."""

import re
from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Node

from twinhook.fixes.languages import syntax
from twinhook.fixes.languages.outline import ANY, Code, Definition, Names, Outline, Test, module_name

_SUITE = re.compile(r"(test\.)?[fx]?(describe|suite)\b")
_TEST = re.compile(r"(test|[fx]?it)\b(?!\.(before|after|extend|mock))")
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$%]|\$[\w.#]+")
_FUNCTIONS = ("arrow_function", "function_expression")
_DECLARED = ("identifier", "shorthand_property_identifier_pattern")


def outline(path: str, data: bytes) -> Outline | None:
    if not (root := _parse(path, data)):
        return None
    found = Outline()
    _read(root, (), found)
    return found


def same_code(path: str, old: bytes, new: bytes) -> bool:
    one, other = _parse(path, old), _parse(path, new)
    return bool(one and other) and syntax.code([one]) == syntax.code([other])


def _parse(path: str, data: bytes) -> Node | None:
    typed = path.endswith("ts")  # There, `<T>x` is a cast and not an element.
    grammar = tree_sitter_typescript.language_typescript if typed else tree_sitter_typescript.language_tsx
    return syntax.parse(grammar(), data)


def _read(block: Node, scope: Names, found: Outline) -> None:
    for statement in block.named_children if block.type in ("program", "statement_block") else [block]:
        node = statement.child_by_field_name("declaration") or statement
        while node.type in ("expression_statement", "await_expression"):
            node = node.named_children[0]
        callee, arguments = _call(node)
        body = arguments[-1].child_by_field_name("body") if arguments and arguments[-1].type in _FUNCTIONS else None
        if body and _SUITE.match(syntax.text(callee)):
            inner = (*scope, _title(node))
            found.definitions.append(Definition((), syntax.code([callee, *arguments[1:-1]]), inner))
            _read(body, inner, found)
        elif arguments and _TEST.match(syntax.text(callee)):
            found.tests.append(Test((*scope, _title(node)), syntax.code([callee, *arguments[1:]])))
        elif node.type.endswith(("_declaration", "import_statement")):
            found.definitions += (Definition((name,), code, scope) for name, code in _declared(node))
        elif titles := [_title(each) for each in syntax.walk(node) if _is_test(each)]:
            found.tests += (Test((*scope, title), syntax.code([node])) for title in titles)
        elif node.type not in ("comment", "empty_statement", "string", "hash_bang_line"):
            found.definitions.append(Definition(_changed_by(node), syntax.code([node]), scope))


def _call(node: Node) -> tuple[Node | None, list[Node]]:
    arguments = node.child_by_field_name("arguments") if node.type == "call_expression" else None
    given = [each for each in arguments.named_children if each.type != "comment"] if arguments else []
    return node.child_by_field_name("function"), given


def _is_test(node: Node) -> bool:
    callee, arguments = _call(node)
    return len(arguments) > 1 and bool(_TEST.match(syntax.text(callee)))


def _title(call: Node) -> str:
    callee, (title, *_) = _call(call)
    if title.type not in ("string", "template_string"):
        return ANY
    parts = (syntax.text(part) if part.type == "string_fragment" else ANY for part in title.named_children)
    return _PLACEHOLDER.sub(ANY, "".join(parts)) if callee and callee.type == "call_expression" else "".join(parts)


def _declared(node: Node) -> Iterator[tuple[str, Code]]:
    """Each name apart, so that importing one more does not change the others."""
    if node.type == "import_statement":
        source = syntax.code([node.child_by_field_name("source")])
        module = module_name(min(source.strings, default=""))
        for part in (each for each in syntax.walk(node) if each.type == "identifier" and each.parent):
            assert part.parent
            taken = syntax.text(part.parent.child_by_field_name("name")) or "*"
            yield syntax.text(part), Code(f"{source.shape} {taken}", frozenset({f"{module}.{taken}"}), source.strings)
    elif name := node.child_by_field_name("name"):
        yield syntax.text(name), syntax.code([node])
    else:
        for declarator in node.named_children:
            pattern, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
            parts = syntax.walk(pattern) if pattern else ()
            yield from ((syntax.text(part), syntax.code([value])) for part in parts if part.type in _DECLARED)


def _changed_by(node: Node) -> Names:
    """No name for a statement, such as `beforeEach`, that bears on every test."""
    if re.match(r"export\b|(module\.)?exports\b", syntax.text(node)):
        return ("default",)
    found = re.match(r"([\w$]+)\.(push|add|set)\(", syntax.text(node))
    return (found[1],) if found else ()
