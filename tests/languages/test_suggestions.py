"""Suggestions are valid code, stay out of what no test should pin, and their marks change no behaviour."""

import ast
import functools
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.languages import language_of

from project import CHECKOUT, require

PYTHON = '''
    """Prices."""
    from __future__ import annotations
    import logging
    FREE_FROM = 50

    class Cart:
        def __init__(self):
            self.items = []

        def add(self, item, count=1):
            if(count < 1): raise ValueError("at least 1")
            self.items.append(item); self.last = item
            return(self)

    def shipping(total, bool=None, type=None):
        logging.debug("total %d", 1)
        if (rest := total - FREE_FROM) > 0 and total:
            return 0
        elif total == 7:
            return "seven", 7
        while rest < 0:
            rest += 10
        return [n * 2 for n in range(3) if n] if total else rest

    print(shipping(51), shipping(7), shipping(3), shipping(0), Cart().add("a").items)
'''
JAVASCRIPT = """
    #!/usr/bin/env node
    "use strict"
    const FREE_FROM = 50
    class Cart {
      items = []
      add(item, count = 1) {
        if (count < 1) throw new Error("at least 1")
        this.items.push(item)
        return this
      }
    }
    const double = (n) => n * 2
    function shipping(total) {
      console.debug("total", 1)
      let rest = total - FREE_FROM
      if (rest > 0 && total) return 0
      else if (total === 7) { return "seven" }
      while (rest < 0) rest += 10
      return total ? [1, 2].map(double) : { rest, 1: true }
    }
    console.log(shipping(51), shipping(7), shipping(3), shipping(0), new Cart().add("a").items)
"""
GO = """
    package main

    import (
        "errors"
        "fmt"
        "log"
    )

    const freeFrom = 50

    func split(total int, names []string) (first, second int, rest []string, err error) {
        log.SetFlags(0)
        if limit := freeFrom - 1; total > limit {
            return 0, total / 2, names, nil
        } else if total == 7 {
            return 0, 0, nil, errors.New("seven")
        }
        var small byte = 255
        for total < 5 {
            total++
        }
        switch total {
        case 5, 6:
            names = append(names, "x"+names[0])
        }
        return total + 1, int(small), names, nil
    }

    func label(ok bool) string {
        isOn := func() bool { return ok && true }
        if isOn() {
            return "on"
        }
        return fmt.Sprint(ok)
    }

    func main() {
        fmt.Println(split(51, nil))
        fmt.Println(split(3, []string{"a"}))
        fmt.Println(label(true), label(false))
    }
"""
RUST = """
    //! Prices.
    #![allow(warnings)]

    /// From here on it is free.
    const FREE_FROM: u32 = 50;
    const fn twice(n: u32) -> u32 { n * 2 }

    mod words {
        pub fn list(text: &str) -> Vec<String> { text.split(' ').map(String::from).collect() }
        pub fn first(text: &str) -> Option<char> { text.chars().next() }
    }

    fn shipping(total: u32, pair: (u8, f64)) -> u32 {
        let mut cost = 255u8;
        if total > FREE_FROM && pair.1 < 2.5 {
            return 0;
        } else if let 7 = total {
            cost -= 1;
        }
        let mut seen = vec![1];
        seen.push(cost);
        match total { 1..=3 => "4".parse().unwrap(), _ => twice(seen.len() as u32) }
    }

    fn main() {
        let costs = [shipping(51, (1, 1.0)), shipping(7, (1, 1.0)), shipping(3, (1, 1.0))];
        println!("{:?} {:?} {:?}", costs, words::list("a b"), words::first("a"));
    }

    #[cfg(test)]
    mod tests {
        fn helper() -> u32 { 77 }
    }
"""
SAMPLES = {"a.py": PYTHON, "a.cjs": JAVASCRIPT, "a.go": GO, "a.rs": RUST}
RUN = {"a.py": "python a.py", "a.cjs": "node a.cjs", "a.go": "go run a.go", "a.rs": "rustc a.rs && ./a"}


def suggester_of(path, source):
    data = source if isinstance(source, bytes) else textwrap.dedent(source).lstrip("\n").encode()
    return language_of(path).suggester(path, data)


def changed_lines(path, source):
    suggester = suggester_of(path, source)
    return [each.applied(suggester.data).decode().split("\n")[each.line - 1].strip() for each in suggester.defects()]


def with_all_marks(suggester, trace):
    marks = list(dict.fromkeys(defect.mark for defect in suggester.defects() if defect.mark))
    return suggester.marked(marks, 0, str(trace))


@pytest.mark.parametrize("saved", [lambda data: data, lambda data: data.replace(b"\n", b"\r\n")], ids=["lf", "crlf"])
@pytest.mark.parametrize("path", SAMPLES)
def test_marks_change_no_behaviour_and_note_what_ran(project, path, saved):
    require(RUN[path].split()[0])
    suggester, trace = suggester_of(path, saved(suggester_of(path, SAMPLES[path]).data)), project.outside / "é trace"
    project.write({path: suggester.data})
    plain = project.run("sh", "-c", RUN[path])
    project.write({path: with_all_marks(suggester, trace)})
    marked = project.run("sh", "-c", RUN[path])
    assert (marked.returncode, marked.stdout) == (0, plain.stdout), marked.text
    assert len({line.split()[1] for line in trace.read_text().splitlines()}) > 10


@pytest.mark.parametrize("path", ["a.py", "a.cjs"])
def test_every_defect_is_valid_syntax(path):
    suggester = suggester_of(path, SAMPLES[path])
    mutants = [defect.applied(suggester.data) for defect in suggester.defects()]
    assert len(mutants) > 20 and suggester.data not in mutants
    assert [mutant for mutant in mutants if suggester_of(path, mutant).root.has_error] == []


def test_every_go_defect_compiles(project):
    require("go")
    suggester = suggester_of("a.go", GO)
    mutants = {f"m{number}/a.go": each.applied(suggester.data) for number, each in enumerate(suggester.defects())}
    project.write({"go.mod": "module m\n\ngo 1.17\n", **mutants})
    done = project.run("go", "build", "./...", timeout=300)
    assert len(mutants) > 20 and done.returncode == 0, done.text


def test_every_rust_defect_compiles(project):
    require("rustc")
    suggester = suggester_of("a.rs", RUST)
    mutants = {f"m{number}.rs": each.applied(suggester.data) for number, each in enumerate(suggester.defects())}
    project.write({"lib.rs": "".join(f"mod {name[:-3]};\n" for name in mutants), **mutants})
    done = project.run("rustc", "--crate-type=lib", "--emit=metadata", "lib.rs")
    assert len(mutants) > 20 and done.returncode == 0, done.text


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "def f(n):\n    log.info('%d', n + 1)\n    print(2)\n"),
        ("a.py", "def f(n):\n    raise ValueError('above ' + str(n + 1))\n"),
        ("a.py", "__version__ = '1'\nif TYPE_CHECKING:\n    N = 1\ndef f(n: Literal[1]):\n    time.sleep(2)\n"),
        ("a.py", "def f(verbose):\n    if verbose:\n        logger.debug('x')\n"),
        ("a.ts", "type N = 1\nfunction f(n: 2) { console.warn(n + 1); throw new Error('a' + 3) }\n"),
        ("a.go", 'package a\n\nfunc f(n int) { log.Printf("%d", n+1); panic(n + 2) }\n'),
        ("a.rs", '#[test]\nfn t() { let n = 1; }\nfn f(n: u8) { println!("{}", n + 1); }\n'),
    ],
)
def test_nothing_is_suggested_in_logging_messages_types_or_tests(path, source):
    assert changed_lines(path, source) == []


def test_a_condition_is_forced_and_its_boundary_and_constant_are_moved():
    found = changed_lines("a.py", "def f(n):\n    if n > 50:\n        raise Full\n")
    assert found == ["if False:", "if True:", "if n >= 50:", "if n > 51:"]


def test_a_returned_value_waits_for_a_run_to_show_its_type():
    defects = suggester_of("a.py", "def f(n):\n    return g(n)\n").defects()
    assert [defect.new for defect in defects if defect.fits({"number"})] == [b"g(n) + 1"]
    assert [defect.new for defect in defects if defect.fits({"number", "other"})] == [b"None"]
    assert [defect.new for defect in defects if defect.fits({"true", "false"})] == [b"not g(n)"]


@functools.cache
def real_defects():
    paths = sorted((CHECKOUT / "twinhook/engine").glob("*.py"))
    suggesters = [suggester_of(path.name, path.read_bytes()) for path in paths]
    return [(suggester, defect) for suggester in suggesters for defect in suggester.defects()]


@given(st.data())
def test_any_defect_of_real_code_compiles_and_differs(data):
    suggester, defect = real_defects()[data.draw(st.integers(0, len(real_defects()) - 1))]
    assert ast.dump(ast.parse(defect.applied(suggester.data))) != ast.dump(ast.parse(suggester.data))


def test_real_code_compiles_with_all_its_marks():
    suggesters = {suggester for suggester, _ in real_defects()}
    assert len([compile(with_all_marks(each, "trace"), "marked", "exec") for each in suggesters]) > 10


@pytest.mark.parametrize(
    ("path", "source", "is_so"),
    [
        ("test_a.py", "def test_a():\n    assert True\n", True),
        ("test_a.py", "import shop\ndef test_a():\n    items = [1]\n    assert len(items) == 1\n", True),
        ("test_a.py", "from unittest.mock import Mock\ndef test_a():\n    assert Mock(return_value=1)() == 1\n", True),
        ("test_a.py", "def fee(n):\n    return n\ndef test_a():\n    assert fee(1) == 1\n", True),
        ("test_a.py", "class TestA(Base):\n    def test_a(self):\n        self.assertEqual(1, 1)\n", True),
        ("test_a.py", "class TestA(Base):\n    def test_a(self):\n        self.assertTrue(self.cart)\n", False),
        ("test_a.py", "def test_a():\n    assert 'MIT' in open('NOTICE').read()\n", False),
        ("test_a.py", "def test_a(cart):\n    assert cart\n", False),
        ("test_a.py", "import shop\nFEE = shop.fee(1)\ndef test_a():\n    assert FEE == 1\n", False),
        ("test_a.py", "import shop\nSEEN = []\nshop.fill(SEEN)\ndef test_a():\n    assert SEEN\n", False),
        ("test_a.py", "def test_a():\n    import shop\n", False),
        ("a.test.js", "import { expect, it } from 'vitest'\nit('a', () => { const n = 1; expect(n).toBe(1) })\n", True),
        ("a.test.js", "const assert = require('node:assert')\ntest('a', () => assert.ok(true))\n", True),
        ("a.test.js", "let app\nbeforeEach(() => { app = make() })\nit('a', () => { expect(app).toBe(1) })\n", False),
        ("a.test.js", "it('a', async () => { await import('./shop.js') })\n", False),
        ("a_test.go", 'package a\nfunc TestA(t *testing.T) { if n := 1; n != 1 { t.Fatal("no") } }\n', True),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) { Fee(1) }\n", False),
        ("tests/a.rs", "#[test]\nfn a() { let n = 1; assert_eq!(n, 1); }\n", True),
        ("src/lib.rs", "fn fee() -> u8 { 1 }\n#[test]\nfn a() { assert_eq!(fee(), 1); }\n", False),
    ],
)
def test_a_test_is_self_contained_only_if_it_can_name_nothing_of_the_project(path, source, is_so):
    suggester = suggester_of(path, source)
    (test,) = language_of(path).outline(path, suggester.data).tests
    assert suggester.is_self_contained(suggester.body_at(test.body)) == is_so


@pytest.mark.parametrize(
    ("path", "source", "kind", "mutant"),
    [
        ("a.py", "@login_required\ndef f():\n    pass\n", "guard", "\ndef f"),
        ("a.py", "@app.get('/', dependencies=[Depends(admin)])\ndef f():\n    pass\n", "guard", "dependencies=[])"),
        ("a.py", "def f(user):\n    check_permission(user)\n", "guard", "    pass"),
        ("a.py", "def f(user):\n    if not user.is_superuser:\n        raise No\n", "guard", "if False:"),
        ("a.py", "def f(me):\n    return select(Item).where(Item.by == me).all()\n", "filter", "select(Item).all()"),
        ("a.py", "def f(me):\n    return Item.objects.filter(by=me)\n", "filter", "Item.objects.all()"),
        ("a.py", "def f(db):\n    db.run('DELETE FROM a WHERE id = ?', 1)\n", "filter", "WHERE 1 = 1 OR id = ?"),
        ("a.py", "async def f(self):\n    async with self.lock:\n        pass\n", "lock", "    if True:"),
        ("a.py", "@transaction.atomic\ndef f():\n    pass\n", "lock", "\ndef f"),
        ("a.py", "def f(kind):\n    return kind == 'admin'\n", "role", "kind == 'guest'"),
        ("a.js", "async function f() { await save(); }\n", "await", "{ save(); }"),
        ("a.js", "app.get('/', requireAuth, show)\n", "guard", "'/', (request, response, next) => next(), show"),
        ("a.ts", "class A { @UseGuards(Admin) f() {} }\n", "guard", "{  f() {} }"),
        ("a.go", 'package a\nfunc f() { db.Where("by = ?", me).Find(&rows) }\n', "filter", "db.Find("),
        ("a.rs", "fn f(rows: &[u8]) { rows.iter().filter(is_own).count(); }\n", "filter", "rows.iter().count()"),
    ],
)
def test_the_defects_that_users_fear_most_are_found(path, source, kind, mutant):
    suggester = suggester_of(path, source)
    assert any(mutant in each.applied(suggester.data).decode() for each in suggester.defects() if each.kind == kind)


def test_an_author_is_no_guard():
    assert {each.kind for each in suggester_of("a.py", "def f(book):\n    set_author(book)\n").defects()} == {"dropped"}


PLAIN_DATA = st.recursive(
    st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3) | st.tuples(inner),
    max_leaves=4,
).filter(lambda value: repr(value).count("(") + repr(value).count("{") < 4)


@given(PLAIN_DATA)
def test_a_wrong_result_is_another_value_of_the_same_type(value):
    suggester, module = suggester_of("a.py", "def f(value):\n    return value\n"), {}
    exec(suggester.with_defects(each for each in suggester.all_defects if each.kind == "result"), module)
    assert module["f"](value) != value and type(module["f"](value)) is type(value)


def test_a_wrong_result_in_javascript_keeps_its_shape(project):
    require("node")
    program = (
        "const f = async (x) => x\nf({ n: 1, rows: ['b'], on: true }).then((x) => console.log(JSON.stringify(x)))\n"
    )
    suggester = suggester_of("a.cjs", program)
    project.write({"a.cjs": suggester.with_defects([next(d for d in suggester.all_defects if d.kind == "result")])})
    assert project.run("node", "a.cjs").text == '{"n":2,"rows":["cx","byx"],"on":false}\n'


def test_the_first_value_of_a_local_variable_is_never_dropped():
    source = b"let last;\nfunction f(a) { let x; let y = 0; x = a; y = a; last = a; return [x, y]; }\n"
    defects = language_of("a.ts").suggester("a.ts", source).all_defects
    assert [source[each.start : each.end] for each in defects if each.kind == "dropped"] == [b"y = a;", b"last = a;"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", b"class Version:\n    def next(self):\n        return self.major + 1\n"),
        ("a.ts", b"class Message { size() { return this.parts + 1; } }\n"),
        ("a.js", b"const timeout = (tries) => tries + 1;\n"),
        ("a.rs", b"impl Version { fn next(&self) -> u8 { self.major + 1 } }\n"),
    ],
)
def test_code_gets_defects_although_its_name_is_that_of_a_message_or_a_setting(path, source):
    assert b"2" in [each.new for each in language_of(path).suggester(path, source).all_defects]
