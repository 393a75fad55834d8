"""JavaScript and TypeScript."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import TracebackReader, Uncaught
from twinhook.languages.added_names import with_added_names
from twinhook.languages.language import Language, among_data
from twinhook.languages.outline import ANY, Code, DeclaredTest, Definition, Names, Outline
from twinhook.languages.syntax import Grammar, field, parts, start, text, walk

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_COMPONENTS = (".vue", ".svelte")
_ENDINGS = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", *_COMPONENTS)
SCRIPT_BLOCK = re.compile(rb"""(?ms)^(<script(?:[^>"']|"[^"]*"|'[^']*')*>)(.*?)(?=</script>)""")
_SUITE = re.compile(r"(test\.)?[fx]?(describe|suite|context)\b")
_TEST = re.compile(r"(test|[fx]?it|specify)\b(?!\.(before|after|extend|mock|use))")
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$%]|\$[\w.#]+")
_FUNCTIONS = ("arrow_function", "function_expression")
_DECLARED = ("identifier", "shorthand_property_identifier_pattern")


class _ScriptGrammar(Grammar):
    """Ignores what prettier may change."""

    layout = frozenset({"(", ")", ",", ";", "\n", "empty_statement"})
    transparent = frozenset({"parenthesized_expression", "formal_parameters", "required_parameter"})

    def is_layout(self, node: Node) -> bool:
        if node.type == "," and node.prev_sibling and node.prev_sibling.type in ("[", ","):
            return False  # It leaves a hole in an array.
        return super().is_layout(node) or (node.type == "jsx_text" and text(node).isspace())

    def word(self, node: Node) -> str | None:
        if node.type == "string":
            return f"'{text(node)[1:-1]}'"
        if node.type == "jsx_text":
            return " ".join(text(node).split())
        return None if node.child_count else text(node)


class _ComponentGrammar(_ScriptGrammar):
    """Reads the scripts of a Vue or Svelte component. All around them is made blank, so that every offset stays."""

    def tree(self, data: bytes) -> Node:
        pieces = SCRIPT_BLOCK.split(data)
        return super().tree(
            b"".join(each if n % 3 == 2 else re.sub(rb"[^\r\n]", b" ", each) for n, each in enumerate(pieces))
        )

    def same_code(self, old: bytes, new: bytes) -> bool:
        return SCRIPT_BLOCK.sub(rb"\1", old) == SCRIPT_BLOCK.sub(rb"\1", new) and super().same_code(old, new)


_COMPONENT = _ComponentGrammar("tree_sitter_typescript", "language_typescript")
_DEFINITION = r"(?:(?:async )?function|class|const|let|enum) (\w+)"
_TYPESCRIPT = _ScriptGrammar("tree_sitter_typescript", "language_typescript")
_WITH_ELEMENTS = _ScriptGrammar("tree_sitter_typescript", "language_tsx")


class _NodeTracebacks(TracebackReader):
    """Finds an uncaught exception, after which Node prints its own version as the last line."""

    signs = ("Error", "Node.js v")

    def __init__(self) -> None:
        self._last = ("Error", "")

    def read(self, line: str) -> Uncaught | None:
        if "Error" in line and (error := re.match(r"(\w*Error)(?: \[\w+\])?(?:: (.*))?$", line)):
            self._last = (error[1], error[2] or "")
        if not line.startswith("Node.js v"):
            return None
        (name, message), self._last = self._last, ("Error", "")
        if message.startswith(("Cannot find module", "Cannot find package")):
            return Uncaught("ImportError", message, outcome="broken")
        if name == "AssertionError":
            return Uncaught(name, message, outcome="failure")
        return Uncaught(name, message, outcome="broken" if name == "SyntaxError" else "crash")


class JavaScript(Language):
    """Knows the files, tests and crashes of JavaScript and TypeScript."""

    name = "javascript"
    endings = _ENDINGS
    grammar = _WITH_ELEMENTS
    test_names = r"(?:[^/]*[._-](?:test|spec)|test|test-[^/]*)\.[cm]?[jt]sx?"
    tooling_names = (r"[^/]*\.config\.[cm]?[jt]s", r"[^/]*\.d\.ts")
    project_files = ("package.json",)
    interpreter = "node"
    throw_statement = 'if (ARMED) throw Object.assign(new Error("NAME"), { name: "NAME" });'
    throw_in_expression = "{ THROW return BODY; }"
    example_marks = (b"import.meta.vitest",)
    exports_unnamed = True
    missing_name_errors = frozenset({"ReferenceError"})
    lacks_name = r"is not (a function|a constructor|defined)|does not provide an export|Cannot find (module|package)"
    ignores_extra_arguments = True
    relayed_crash = r"Node\.js v\d+\.\d+"
    traceback_reader = _NodeTracebacks

    def is_test_file(self, path: str) -> bool:
        # These runners run any file that they are given, so only its place can tell that it is test data.
        folders = path.split("/")[:-1]
        homes = [at for at, folder in enumerate(folders) if folder in ("test", "tests", "__tests__")]
        below = folders[homes[0] + 1 :] if homes else []
        if self.has_test_name(path):
            return {"fixture", "fixtures"}.isdisjoint(below)
        return not {"test", "__tests__"}.isdisjoint(folders) and not among_data("/".join([*below, ""]))

    def grammar_for(self, path: str) -> Grammar:
        return _grammar(path)

    def module_name(self, path: str) -> str:
        return _module_name(path)

    def with_added_names(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        definition = rf"(?:export )?{_DEFINITION}|(?:module\.)?exports\.(\w+) ="
        return with_added_names(_TYPESCRIPT, old, new, definition, "import ")

    def with_exports_of(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        before, after = ([text(each) for each in parts(_TYPESCRIPT.tree(data))] for data in (old, new))
        defined = {found[1] for each in before if (found := re.match(_DEFINITION, each))}
        names = (defined & _exported(after)) - _exported(before)
        return old + "".join(f"\nexport {{ {name} }};\n" for name in sorted(names)).encode(), names

    def shares_names(self, path: str, other: str) -> bool:
        return not self.is_test_file(path)

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.javascript.suggester import ComponentSuggester, JavaScriptSuggester

        return (ComponentSuggester if _grammar(path) is _COMPONENT else JavaScriptSuggester)(_grammar(path), data)

    def outline(self, path: str, data: bytes) -> Outline | None:
        """Syntax that the grammar lacks is stepped over, as long as it hides no test."""
        root, found = _grammar(path).plain_tree(data), Outline()
        _read(root, (), found)
        declared = len(re.findall(rb"(?m)^\s*(?:test|it)\b[\w.]*\(", data))
        is_whole = len(found.tests) >= declared > 0 and all(test.body for test in found.tests)
        return found if is_whole or not root.has_error else None


def _exported(statements: list[str]) -> set[str]:
    """Give the names that a module exports as its own, with their definitions or in a list."""
    defined = {found[1] for each in statements if (found := re.match(f"export {_DEFINITION}", each))}
    lists = (found[1] for each in statements if (found := re.match(r"export \{([^}]*)\}", each)))
    return defined.union(name.strip() for each in lists for name in each.split(","))


def _grammar(path: str) -> Grammar:
    """In a .ts file, `<T>x` is a cast. Everywhere else it starts an element."""
    if path.endswith(_COMPONENTS):
        return _COMPONENT
    return _TYPESCRIPT if path.endswith("ts") else _WITH_ELEMENTS


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.rpartition(".")[0] if name.endswith(_ENDINGS) else name
    return posixpath.basename(folder) if stem == "index" else stem


def _code(*nodes: Node | None) -> Code:
    inside = list(walk(*nodes))
    strings = {text(node) for node in inside if node.type == "string_fragment"}
    uses = {text(node) for node in inside if node.type.endswith("identifier") and node.type != "property_identifier"}
    # Any string that starts like a relative path may be an import.
    uses |= {f"{_module_name(string)}.*" for string in strings if string.startswith(".")}
    return Code(_WITH_ELEMENTS.shape(nodes), frozenset(uses), frozenset(strings))


def _read(block: Node, scope: Names, found: Outline) -> None:
    for statement in block.named_children if block.type in ("program", "statement_block") else [block]:
        node = field(statement, "declaration") or statement
        while node.type in ("expression_statement", "await_expression") and node.named_children:
            node = node.named_children[0]
        callee, arguments = _call(node)
        body = _body(node)
        if text(callee).endswith(".only"):  # It turns off every other test of the file.
            found.definitions.append(Definition((), Code(f"only {_title(node) if arguments else ''}")))
        if body and _SUITE.match(text(callee)):
            inner = (*scope, _title(node))
            options = (each for each in arguments[1:] if each != body.parent)
            found.definitions.append(Definition((), _code(callee, *options), inner))
            _read(body, inner, found)
        elif arguments and _TEST.match(text(callee)):
            found.tests.append(DeclaredTest((*scope, _title(node)), _code(callee, *arguments[1:]), body=start(body)))
        elif node.type.endswith(("_declaration", "import_statement")):
            found.definitions += (Definition((name,), code, scope) for name, code in _declared(node))
        elif tests := list(filter(_is_test, walk(node))):  # In a loop, a branch, or a suite under another name.
            code = _code(node)
            found.tests += (DeclaredTest((*scope, _title(each)), code, body=start(_body(each))) for each in tests)
        elif node.type not in ("comment", "empty_statement", "string", "hash_bang_line"):
            found.definitions.append(Definition(_changed_by(node), _code(node), scope))


def _call(node: Node) -> tuple[Node | None, list[Node]]:
    arguments = field(node, "arguments") if node.type == "call_expression" else None
    given = [each for each in arguments.named_children if each.type != "comment"] if arguments else []
    return field(node, "function"), given


def _body(call: Node) -> Node | None:
    """Find the body of the function that a test or a suite is given. A time limit or options may follow it."""
    functions = [each for each in _call(call)[1] if each.type in _FUNCTIONS]
    return field(functions[-1], "body") if functions else None


def _is_test(node: Node) -> bool:
    callee, arguments = _call(node)
    return len(arguments) > 1 and bool(_TEST.match(text(callee)))


def _title(call: Node) -> str:
    callee, (title, *_) = _call(call)
    if title.type not in ("string", "template_string"):
        return ANY
    pieces = (text(part) if part.type == "string_fragment" else ANY for part in title.named_children)
    has_table = callee is not None and callee.type == "call_expression"  # As in `test.each(rows)("%s")`.
    return _PLACEHOLDER.sub(ANY, "".join(pieces)) if has_table else "".join(pieces)


def _declared(node: Node) -> Iterator[tuple[str, Code]]:
    """Give each declared name with code of its own, so that importing one more does not change the others."""
    if node.type == "import_statement":
        source = _code(field(node, "source"))
        module = _module_name(min(source.strings, default=""))
        for part in (each for each in walk(node) if each.type == "identifier" and each.parent):
            assert part.parent
            taken = text(field(part.parent, "name")) or "*"
            yield text(part), Code(f"{source.shape} {taken}", frozenset({f"{module}.{taken}"}), source.strings)
    elif name := field(node, "name"):
        yield text(name), _code(node)
    else:
        for declarator in node.named_children:
            pattern, value = field(declarator, "name"), field(declarator, "value")
            yield from ((text(part), _code(value)) for part in walk(pattern) if part.type in _DECLARED)


def _changed_by(node: Node) -> Names:
    """Name what a statement changes. One that bears on every test, such as `beforeEach`, gets no name."""
    if re.match(r"export\b|(module\.)?exports\b", text(node)):
        return ("default",)
    found = re.match(r"([\w$]+)\.(push|add|set)\(", text(node))
    return (found[1],) if found else ()
