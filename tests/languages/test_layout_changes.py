"""What each language takes for a change of layout, and what for a change of code."""

import pytest

from twinhook.languages import language_of


def same(path, old, new):
    return language_of(path).same_code(path, old.encode(), new.encode())


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x = 'a' 'b'\n", 'x = "ab"  # Why.\n'),
        ("a.py", "def f(a):\n    return a, 1\n", 'def f(\n    a,\n):\n    """Words."""\n    return (a, 1)\n'),
        ("a.py", "type N = int\nx = f'{a}'\n", 'type  N = int\nx = f"{a}"\n'),
        ("a.py", "import a\nx = 0XFF\n", "import a\nx = \\\n  0xff\n"),
        ("a.rs", "fn f(a: u8) { g(a, 1) }", "/// Words.\nfn f(\n    a: u8,\n) {\n    g(a, 1)\n}\n"),
        ("a.ts", "const a = f('x')", 'const a = f(\n  "x",\n);'),
        ("A.java", "class A { int a = 1; }", "/** Words. */\nclass A {\n  int a = 1;\n}\n"),
        ("a.sh", "a b | c\n", "# Why.\na  b |\n  c\n"),
    ],
)
def test_layout_is_no_change(path, old, new):
    assert same(path, old, new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "x[1]\n", "x[1,]\n"),
        ("a.py", "x = (a)\n", "x = (a,)\n"),
        ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "x = 'a\\n b'\n", "x = 'a\\n  b'\n"),
        ("a.py", "x = f'{a}\\n b'\n", "x = f'{a}\\n c'\n"),
        ("a.py", "x = f'{a:>3}'\n", "x = f'{a:>4}'\n"),
        ("a.py", "x = 'a'\n", "x = b'a'\n"),
        ("a.py", "x = '\\n'\n", "x = r'\\n'\n"),
        ("a.rs", "fn f() { m!(a, -b) }", "fn f() { m!(a - b) }"),
        ("a.rs", 'fn f() { g("a\\n b") }', 'fn f() { g("a\\n  b") }'),
        ("a.js", "x = `a ${b} c`", "x = `a ${b}  c`"),
        ("a.js", "x = [, a]", "x = [a]"),
        ("a.go", "package a\nvar x = s[1:]\n", "package a\nvar x = s[:1]\n"),
        ("a.rb", "x = 'a'\n", "# frozen_string_literal: true\nx = 'a'\n"),
        ("a.sh", "#!/bin/sh\na\n", "#!/bin/bash\na\n"),
        ("a.sh", "a b\n", "a\nb\n"),
        ("a.sh", 'a "$b c"\n', 'a "$b  c"\n'),
        ("a.c", "#define A(x) x\n", "#define A (x) x\n"),
    ],
)
def test_a_change_that_only_looks_like_layout_is_one_of_code(path, old, new):
    assert not same(path, old, new)


def test_latin_1_letters_are_told_apart():
    assert not language_of("a.py").same_code("a.py", b"x = 'caf\xe9'\n", b"x = 'caf\xe8'\n")


def test_python_that_is_newer_than_the_grammar_still_shows_its_tests():
    code = b"lazy import shop\n\ndef test_new():\n    assert shop.take(1)\n"
    assert [test.names for test in language_of("a.py").outline("test_a.py", code).tests] == [("test_new",)]


def test_rusts_old_code_gets_the_new_inline_tests_in_place_of_its_own():
    old = b"fn half() { 3 }\n#[cfg(test)]\nmod tests { fn old() {} }\nmod inner { fn f() {} }\n"
    new = b"fn half() { 2 }\n#[cfg(test)]\nmod tests { fn new() {} }\nmod inner { fn f() {} #[test] fn t() {} }\n"
    merged = language_of("a.rs").with_tests_of(old, new)
    assert same("a.rs", merged.decode(), new.decode().replace("{ 2 }", "{ 3 }"))
