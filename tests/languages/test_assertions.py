"""What a test's source says of how much it pins down, and of whether anything runs it."""

import pytest

from twinhook.languages import language_of

FRAMES = {
    "test_a.py": "def test_a(self):\n    %s\n",
    "a.test.ts": "it('a', async () => { %s })\n",
    "a_test.go": "package a\nfunc TestA(t *testing.T) { %s }\n",
    "tests/a.rs": "#[test]\nfn a() { %s; }\n",
}
STRENGTHS = {
    "test_a.py": {
        "none": [
            "fee(1)",
            "rule.check(1)",
            "try:\n        assert fee(1) == 2\n    except AssertionError:\n        pass",
            "def down():\n        raise OSError('down')\n    fee(down)",
        ],
        "loose": [
            *("assert fee(1) is not None", "assert fee(1) >= 0, 'why'", "assert isinstance(fee(1), (int, float))"),
            *("assert fee(1) == fee(1)", "assert fee(1) == 2 or True", "assert 1 + 1 == 2", "assert type(x) is bool"),
            *("self.assertIsNotNone(fee(1))", "assert hasattr(shop, 'fee')"),
            "assert any(each == 1 and each for each in fees()) is not None",
            "assert (not any(('a' in str(each) for each in fees(load(1))))) is not None",
            *("assert fee(':) or ==') is not None", "assert len(found.get('a')) >= 0"),
            "assert found.get('a').name is not None",
            *("assert x is not None and isinstance(y, list), 'a, b'", "assert (x is None or len(x) >= 0)"),
            *("self.assertTrue(hasattr(x, 'a'))", "self.assertIsInstance(x, dict, msg='why')", "assert '' in x"),
            *("assert (x == 2, 'why')", "assert (each > 1 for each in x)", "assert sent.called_once_with(1)"),
        ],
        "truthy": ["assert fee(1)", "assert result"],
        "exact": [
            *("assert fee(1) == 2", "assert x == 2 and y is not None", "assert 'a' not in x", "assert not x"),
            *("assert (x == [1, 'a'])", "assert ('wait for it' in x)", "assert (x == 1 or y) and z is not None"),
            *("assert x == 1 if y else z is not None", "assert (x, 'a') == y", "assert not (x is None or y >= 0)"),
            *("assert isinstance(rule, Strict)", "assert found.get('a') is not None", "assert path.exists()"),
            *("assert fee('(') == fee(')')", "assert a(b(c(d(e(1))))) == a(b(c(d(e(2)))))"),
            *("with pytest.raises(Full):\n        fee(1)", "send.assert_called_once()", "pytest.fail('no')"),
        ],
    },
    "a.test.ts": {
        "none": ["fee(1)", "try { expect(fee(1)).toBe(2) } catch (error) {}", "fee(() => { throw new Error('down') })"],
        "loose": [
            *("expect(fee(1)).toBeDefined()", "expect(widget.getName()).not.toBeNull()", "expect(x).toEqual(x)"),
            *("expect(typeof fee(1)).toBe('number')", "assert.notEqual(fee(1), undefined)", "expect(true).toBe(true)"),
            *("expect(x).to.exist", "expect(x).to.be.an('array')", "assert.isDefined(x)", "expect(fee(1)).toBe"),
            *("expect(x !== undefined && Array.isArray(y)).toBe(true)", "assert.ok(x === 1 || true, 'why')"),
            "expect(render(parse(read(join(a, `(${b}`))))).toBeDefined()",
        ],
        "truthy": ["expect(fee(1)).toBeTruthy()"],
        "exact": [
            *("expect(fee(1)).toBe(2)", "expect(() => fee(1)).toThrow()", "await expect(fee(1)).rejects.toThrow()"),
            *("assert(typeof x === 'string' && x === 'a')", "expect(x).to.be.true", "expect(x >= 0).toBe(false)"),
            *("fee(() => { throw new Error('must not ask') })", "rows.forEach((x) => { if (x) throw new Error('a') })"),
            *("expect(rows.find(isOpen)).toBeDefined()", "screen.getByText('a')", "await get('/').expect(200)"),
        ],
    },
    "a_test.go": {
        "none": ["Fee(1)"],
        "loose": ["if Fee(1) < 0 { t.Fail() }", "assert.NotNil(t, Fee(1))"],
        "exact": ["if Fee(1) != 2 { t.Fail() }", "check(t, Fee(1))", "if _, err := Fee(1); err == nil { t.Fail() }"],
    },
    "tests/a.rs": {"none": ["fee(1)"], "loose": ["assert!(fee(1) >= 0)"], "exact": ["assert_eq!(fee(1), 2)"]},
}
CASES = [(path, code, name) for path, groups in STRENGTHS.items() for name, codes in groups.items() for code in codes]


@pytest.mark.parametrize(("path", "code", "strength"), CASES)
def test_an_assertion_is_loose_only_if_nearly_any_value_passes_it(path, code, strength):
    data, language = (FRAMES[path] % code).encode(), language_of(path)
    (test,), suggester = language.outline(path, data).tests, language.suggester(path, data)
    assert suggester.strength(suggester.body_at(test.body)) == strength


@pytest.mark.parametrize(
    ("source", "causes"),
    [
        ("def test_a(): pass\ndef test_a(): pass\n", ["hidden", None]),
        ("if NEW:\n    def test_a():\n        pass\nelse:\n    def test_a():\n        pass\n", [None, None]),
        ("class FeeTests:\n    def test_a(self):\n        pass\n", ["class-name"]),
        ("class Fees(Base):\n    def test_a(self):\n        pass\n", [None]),
        ("class Fees(unittest.TestCase):\n    async def test_a(self):\n        pass\n", ["coroutine"]),
        ("class Fees(IsolatedAsyncioTestCase):\n    async def test_a(self):\n        pass\n", [None]),
    ],
)
def test_python_tells_why_a_declared_test_is_never_run(source, causes):
    python, data = language_of("test_a.py"), source.replace(": pass", ":\n    pass").encode()
    outline = python.outline("test_a.py", data)
    assert [python.why_never_run(test, outline, data) for test in outline.tests] == causes


def test_old_code_gets_only_the_names_that_it_never_mentions():
    old = b"def fee(n):\n    return rate(n)\n"
    new = b"import math\ndef rate(n):\n    return 1\ndef tip(n):\n    return math.ceil(n)\n"
    new += b"@route\ndef page():\n    pass\n"
    code, names = language_of("a.py").with_added_names(old, new)
    assert (code, names) == (old + b"\nimport math\ndef tip(n):\n    return math.ceil(n)\n", {"tip"})


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("test_a.py", "def a():\n def test_b(): pass\n class C:\n  def test_d(s): pass\n", ["test_b"]),
        ("a.test.js", "function testA() {}\nconst fake = { testB() {} }\nexport function testC() {}\n", ["testA"]),
        ("a_test.go", "package a\nfunc testA() {}\nfunc (s *Suite) TestB() {}\nfunc TestMain() {}\n", ["testA"]),
        ("tests/a.rs", "fn test_a() {}\n#[rstest]\nfn test_b() {}\nimpl C { fn test_d() {} }\n", ["test_a"]),
    ],
)
def test_a_function_that_a_framework_may_call_is_not_taken_for_a_forgotten_test(path, source, names):
    suggester = language_of(path).suggester(path, source.encode())
    assert [name for name, body in suggester.named_functions() if suggester.runs_only_by_name(body.parent)] == names


@pytest.mark.parametrize(
    ("code", "is_about_types"),
    [
        ("expectTypeOf(fee(1)).toEqualTypeOf<number>()", True),
        ("fee(1); fee(2); fee(3);\n// @ts-expect-error\nfee('a')", True),
        ("const a = fee(1) satisfies number; use(a)", True),
        ("// @ts-expect-error\nconst shop = open('a'); expect(typeof shop.fee).toBe('function')", True),
        ("// @ts-expect-error\nconst shop = open('a'); expect(shop.fee(1)).toBeDefined()", False),
        ("// @ts-expect-error\ntry { fee('a') } catch {}", False),
        ("// @ts-expect-error\nconst shop = open('a'); shop.add(1); shop.add(2); shop.total()", False),
    ],
)
def test_an_expected_type_error_excuses_only_a_test_of_types(code, is_about_types):
    data, language = f"it('a', () => {{\n{code}\n}})\n".encode(), language_of("a.test.ts")
    (test,), suggester = language.outline("a.test.ts", data).tests, language.suggester("a.test.ts", data)
    assert suggester.is_about_types(suggester.body_at(test.body)) == is_about_types
