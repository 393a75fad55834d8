"""Read the tests, fixtures and helpers of a Python file, in the forms that pytest and unittest know."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from twinhook.languages.outline import CaseTable, Code, DeclaredTest, Definition, Names, Outline
from twinhook.languages.python.grammar import GRAMMAR, is_prose, string_value
from twinhook.languages.syntax import field, parts, start, text, walk

_SET_UP = ("setup", "teardown", "asyncsetup", "asyncteardown", "pytest_", "load_tests", "__")
_ASK_FOR_FIXTURES = ("usefixtures", "getfixturevalue")
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_ASSIGNS = ("assignment", "augmented_assignment", "for_statement", "for_in_clause")
_TARGET_GROUPS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "tuple", "as_pattern_target")
_CLAUSES = ("block", "elif_clause", "else_clause", "except_clause", "finally_clause")


def outline(path: str, data: bytes) -> Outline | None:
    """Syntax that is newer than the grammar is stepped over, as long as it hides no test."""
    root = GRAMMAR.plain_tree(data)
    found = _Outliner(path, root).found
    if not root.has_error:
        return found
    declared = len(re.findall(rb"(?m)^[ \t]*(?:async +)?def +test\w*\s*[(\[]", data))
    is_whole = len(found.tests) >= declared > 0 and all(test.code.shape for test in found.tests)
    return found if is_whole and not any(each.is_missing for each in walk(root)) else None


@dataclass(frozen=True)
class _Statement:
    """A statement, with the expressions of its decorators apart."""

    node: Node
    decorators: tuple[Node, ...] = ()

    @property
    def name(self) -> str:
        return text(field(self.node, "name"))

    @property
    def fixture(self) -> Node | None:
        return next((each for each in self.decorators if _last_name(each) == "fixture"), None)

    @property
    def is_test(self) -> bool:
        return self.node.type == "function_definition" and self.name.startswith("test") and not self.fixture


class _Outliner:
    """Builds the outline of one module."""

    def __init__(self, path: str, module: Node) -> None:
        self.found = Outline()
        self._package = posixpath.basename(posixpath.dirname(path))
        self._constants: dict[str, Node | None] = {}
        """The value of each name of the module that is assigned exactly once."""
        self._read(module, ())

    def _read(self, block: Node | None, scope: Names) -> None:
        for statement in _statements(block):
            node = statement.node
            if statement.is_test:
                self.found.tests.append(self._test(statement, scope))
            elif node.type == "function_definition":
                self.found.definitions.append(_function(statement, scope))
            elif node.type == "class_definition":
                self._class(statement, scope)
            elif node.type in _IMPORTS:
                self._imports(node, scope)
            else:
                self._other(node, scope)

    def _other(self, node: Node, scope: Names) -> None:
        names = _changed_names(node)
        self.found.definitions.append(Definition(names, _code(node), scope))
        if not scope:
            value = field(node.children[0], "right") if node.children else None
            for name in names:
                self._constants[name] = None if name in self._constants else value

    def _class(self, statement: _Statement, scope: Names) -> None:
        own, body = (*scope, statement.name), field(statement.node, "body")
        header = (*statement.decorators, *parts(field(statement.node, "superclasses")))
        self.found.bases[own] = tuple(map(_last_name, _positional(field(statement.node, "superclasses"))))
        helpers = [part for each in _statements(body) if not each.is_test for part in (*each.decorators, each.node)]
        self.found.definitions.append(Definition((statement.name,), _code(*header, *helpers), scope))
        # A change inside a base class reaches only the tests that use the changed member, so the bases are not "used".
        uses = _code(*statement.decorators)
        self.found.definitions.append(Definition((), Code(GRAMMAR.shape(header), uses.uses, uses.strings), own))
        self._read(body, own)

    def _imports(self, node: Node, scope: Names) -> None:
        module = "" if node.type == "import_statement" else _imported_module(node) or self._package
        last = module.rpartition(".")[2]
        if any(each.type == "wildcard_import" for each in node.children):
            self.found.star_imports.add(last)
        for imported in node.children_by_field_name("name"):
            name, alias = text(field(imported, "name") or imported), text(field(imported, "alias"))
            uses = {f"{last}.{name}"}
            if alias:
                uses.add(f"{name.rpartition('.')[2]}.*")
            self.found.definitions.append(
                Definition((alias or name,), Code(f"{module} {name}", frozenset(uses)), scope)
            )

    def _test(self, statement: _Statement, scope: Names) -> DeclaredTest:
        tables: list[CaseTable] = []
        decorators: list[Node | None] = []
        for decorator in statement.decorators:
            table = self._table(decorator)
            if table is None:
                decorators.append(decorator)
                continue
            tables.append(table)
            options = [value for name, value in _keywords(decorator).items() if name != "ids"]
            decorators += [field(decorator, "function"), _positional(field(decorator, "arguments"))[0], *options]
        code = _code(field(statement.node, "parameters"), field(statement.node, "body"), *decorators)
        return DeclaredTest((*scope, statement.name), code, tuple(tables), start(field(statement.node, "body")))

    def _table(self, decorator: Node) -> CaseTable | None:
        given = _positional(field(decorator, "arguments"))
        if _last_name(decorator) != "parametrize" or len(given) != 2:
            return None
        rows = self._constants.get(text(given[1])) if given[1].type == "identifier" else given[1]
        if rows is None or rows.type not in ("list", "tuple", "expression_list"):
            return None
        if any(row.type == "list_splat" for row in parts(rows)):
            return None
        names = (name.strip() for string in _code(given[0]).strings for name in string.split(","))
        arguments = ",".join(sorted(filter(None, names)))
        return CaseTable(arguments, tuple(map(_code, parts(rows)))) if arguments else None


def _statements(block: Node | None) -> Iterator[_Statement]:
    """List a block's statements, also those in an `if` or `try` that chooses between definitions."""
    for node in parts(block):
        definition = field(node, "definition")
        if node.type == "if_statement" and "__name__" in text(field(node, "condition")):
            continue
        if node.type in ("if_statement", "try_statement"):
            yield from _branches(node)
        elif definition:
            yield _Statement(definition, tuple(parts(each)[0] for each in parts(node) if each.type == "decorator"))
        elif not is_prose(node):
            yield _Statement(node)


def _branches(node: Node) -> Iterator[_Statement]:
    for clause in parts(node):
        if clause.type == "block":
            yield from _statements(clause)
        elif clause.type in _CLAUSES:
            yield from _branches(clause)


def _function(statement: _Statement, scope: Names) -> Definition:
    code, fixture = _code(*statement.decorators, statement.node), statement.fixture
    if fixture is None:
        sets_up = statement.name.lower().startswith(_SET_UP)
        return Definition(() if sets_up else (statement.name,), code, scope)
    options = _keywords(fixture)
    name = str(string_value(options.get("name")) or statement.name)
    return Definition(() if text(options.get("autouse")) == "True" else (name,), code, scope, shared=not scope)


def _changed_names(statement: Node) -> Names:
    """Name what a statement sets or changes in place. One that may bear on any test gets no name."""
    names = []
    for node in walk(statement):
        if node.type == "identifier" and text(node) in ("setattr", "globals", "pytestmark"):
            return ()
        if node.type == "attribute" and text(field(node, "attribute")) in ("append", "extend", "update", "add"):
            names.append(_last_name(field(node, "object")))
        elif node.type == "type_alias_statement":
            names.append(text(field(node, "left")).partition("[")[0])
        names += [_last_name(target) for target in _targets(node) if target.type != "attribute"]
    return tuple(names)


def _targets(node: Node) -> list[Node]:
    """List what a node assigns to."""
    if node.type in _ASSIGNS:
        targets = [field(node, "left")]
    elif node.type == "named_expression":
        targets = [field(node, "name")]
    elif node.type == "as_pattern":
        targets = [field(node, "alias")]
    else:
        return []
    for target in targets:  # It grows as groups are unpacked.
        targets += parts(target) if target and target.type in _TARGET_GROUPS else []
    return [target for target in targets if target and target.type not in _TARGET_GROUPS]


def _code(*nodes: Node | None) -> Code:
    uses: set[str] = set()
    assigned: set[str] = set()
    strings: set[str] = set()
    stack = [node for node in nodes if node]
    while stack:
        node = stack.pop()
        kind = node.type
        inner: Sequence[Node | None] = node.named_children
        if kind == "identifier":
            uses.add(text(node))
        elif kind == "attribute":
            uses.add(_member(node))
            inner = [field(node, "object")]
        elif kind == "keyword_argument":
            inner = [field(node, "value")]
        elif kind in ("parameters", "lambda_parameters"):
            # A parameter may be a fixture, which may be a method of the test's class.
            uses |= {f".{text(next(each for each in walk(part) if not each.child_count))}" for part in parts(node)}
        elif kind == "import_from_statement":
            module = _imported_module(node).rpartition(".")[2]
            uses |= {f"{module}.{text(field(each, 'name') or each)}" for each in node.children_by_field_name("name")}
            inner = []
        elif kind == "call" and _last_name(node) in _ASK_FOR_FIXTURES:
            uses |= {str(string_value(word)) for word in _positional(field(node, "arguments"))}
        elif kind == "string_content":
            strings.add(text(node))
        elif is_prose(node):
            inner = []
        assigned |= {text(target) for target in _targets(node)}
        stack += filter(None, inner)
    local = {name for name in assigned if f".{name}" not in uses}
    return Code(GRAMMAR.shape(nodes), frozenset(uses - local), frozenset(strings))


def _member(attribute: Node) -> str:
    """Spell `a.b` as `Code.uses` does: with no owner if that is the test's own class."""
    owner = _last_name(field(attribute, "object")) or "?"
    return f"{'' if owner in ('self', 'cls', 'super') else owner}.{text(field(attribute, 'attribute'))}"


def _last_name(node: Node | None) -> str:
    """Give `c` for `a.b.c(1)[2]`."""
    while node and node.type in ("call", "subscript"):
        node = field(node, "function") or field(node, "value")
    if node and node.type == "attribute":
        node = field(node, "attribute")
    return text(node) if node and node.type == "identifier" else ""


def _imported_module(node: Node) -> str:
    return text(field(node, "module_name")).lstrip(".")


def _positional(arguments: Node | None) -> list[Node]:
    return [each for each in parts(arguments) if each.type not in ("keyword_argument", "dictionary_splat")]


def _keywords(call: Node) -> dict[str, Node | None]:
    given = (each for each in parts(field(call, "arguments")) if each.type == "keyword_argument")
    return {text(field(each, "name")): field(each, "value") for each in given}
