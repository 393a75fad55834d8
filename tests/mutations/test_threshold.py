import json
import tomllib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory import after, stale

from twinhook.mutations.changes import Stale
from twinhook.mutations.edits import Threshold

# The value to be changed stands between « and ».
CASES = [
    ("a.toml", "c.min", "# min = 1\nmin = 1\n[c]\nmin = «4.5»  # AA\n[d]\nmin = 2\n"),
    ("a.toml", "c.min", 's = """\n[c]\nmin = 1 ""\n"""\nc = { max = 1, min = «2» }\n'),
    ("a.toml", "a.b.c", "[a]\nb . c = '«x»'\n"),
    ("a.toml", 'a."b.c".d', '[a.b.c]\nd = 1\n[a."b.c"]\nd = «2»\n'),
    ("a.toml", "a.b.c", '[a]\n"b.c" = "«x \\" # y»"\n'),
    ("a.toml", "t[1].u.v", "[[t]]\n[t.u]\nv = 1\n[[t]]\n[t.u]\nv = «2»\n"),
    ("a.toml", "l.1", "d = 1979-05-27 07:32:00\nl = [\n  1, # one\n  «2_000»,\n]\n"),
    ("a.toml", "l", "l = «[1, [2]]»\n"),
    ("a.yaml", "a.b", "é: 😀\na:\n  # b: 1\n  b: «4.5» # AA\n"),
    ("a.yml", "a.1.b", "a: [x:y, {b: '«it''s»'}]\n"),
    ("a.yml", "a", 'a: &n !!str "«1»"\nb: *n\n'),
    ("a.yml", "b", "a: &n 1\nb: «*n»\n"),
    ("a.yml", "on.b", "a: !Ref x\n---\non:\n  b: |\n    «one\n    two»\n\nc: 1\n"),
    ("a.json", "a.b", '{"b": 1, "s": "\\"b\\": 2", "a": {"b":«-1e3»}}'),
    ("tsconfig.json", "o.strict", '// c\n{"u": "http://x", /* "o": 1 */ "o": {"strict": «true», // c\n},}\n'),
    ("a.json", "t../src/.lines", '{"t": {"./src/": {"lines": «90»}}}'),
    ("a.json", "é[0]", '{"\\u00e9": ["«x»"]}'),
    ("setup.cfg", "coverage:report.fail_under", "[a]\nfail_under = 1\n[coverage:report]\nfail_under = «90» ; c\n"),
    ("a.ini", "a.b.max", "[a.b]\nlist =\n  max = 1\n; max = 2\nmax: «a#b»\n"),
    ("a.ini", "a.list", "[a]\nlist =\n  «x\n  y»\nz = 1\n"),
    (".coveragerc", "report.n", '[report]\n\tm = 1\n\tn = "«2»"\n'),
    (".env", "MAX", '# MAX=1\nS="a\nMAX=2\n"\nexport MAX=«3» # c\nMAXIMUM=4\n'),
    (".env.test", "MAX", "MAX='«a # b»'\n"),
    ("prod.env", "MAX", "MAX=«»\nB=1\n"),
    ("app.conf", "limit", "name = my shop\nlimit = «10»\n"),
    (".eslintrc", "rules.max", '{"rules": {"max": «3»}}'),
]
SAVED = {
    "clean": str.encode,
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("file", "key", "marked"), CASES)
def test_only_the_value_at_the_key_changes(file, key, marked, save):
    head, old, tail = marked.replace("»", "«").split("«")
    assert after({file: save(head + old + tail)}, Threshold(file, "4.50", key=key)) == {file: save(f"{head}4.50{tail}")}


@pytest.mark.parametrize(
    ("file", "before", "to", "result"),
    [
        ("a.json", b'{"k": "x"}', 'a"\\', b'{"k": "a\\"\\\\"}'),
        ("a.yaml", b"k: 'x'", "it's", b"k: 'it''s'"),
        ("a.yaml", b"k:\nl: 1", "2", b"k: 2\nl: 1"),
        ("a.yaml", b"# caf\xe9\nk: 1", "2", b"# caf\xe9\nk: 2"),
    ],
)
def test_the_file_stays_valid(file, before, to, result):
    assert after({file: before}, Threshold(file, to, key="k")) == {file: result}


def test_a_pattern_changes_its_group_alone():
    edit = Threshold("Makefile", "0", pattern=r"--min=(\d+)$")
    assert after({"Makefile": "90\r\nx --min=90\r\n"}, edit) == {"Makefile": b"90\r\nx --min=0\r\n"}


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("a.toml", "[t]\nk = 2\n", "no-match: a.toml has no value at the key 'k'; the nearest is 't.k'"),
        ("a.toml", "k = 1\n", "no-change"),
        ("a.toml", "a = 1\nk = \n", "is not valid TOML"),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.yaml", "k:\n  a: 1\n", "no-match"),
        ("a.yaml", "k: 2\n---\nk: 3\n", "ambiguous"),
        (".env", "k=2\nk=3\n", "ambiguous: .env: 'k' matches 2 times (lines 1, 2)"),
    ],
    ids=lambda value: value[:20],
)
def test_a_key_without_one_value_is_stale(file, text, said):
    assert said in stale({file: text}, Threshold(file, "1", key="k"))


names = st.text('ab .é"#=', min_size=1, max_size=3)
values = st.recursive(
    st.integers() | st.booleans() | st.text('a"\\#,]}/\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(("file", "equals"), [("a.json", ": "), ("a.yaml", ": "), ("a.toml", " = ")])
@given(values, names, values)
def test_a_real_parser_sees_that_one_value_changed(file, equals, first, name, last):
    text = json.dumps({"t": [first, {name: 1}, last]}, separators=(", ", equals))
    text, loads = (text[1:-1], tomllib.loads) if file == "a.toml" else (text, json.loads)
    result = after({file: text}, Threshold(file, "2", key=f"t[1].{json.dumps(name)}"))[file]
    assert loads(result.decode()) == {"t": [first, {name: 2}, last]}


@given(
    st.sampled_from(CASES),
    st.integers(0, 60),
    st.integers(0, 3),
    st.text("[]{}\"'\\#=:,&*!|-?% \n\t\0\udce9", max_size=4),
)
def test_a_damaged_file_is_changed_or_stale(case, at, cut, junk):
    file, key, marked = case
    text = marked.replace("«", "").replace("»", "")
    data = (text[:at] + junk + text[at + cut :]).encode(errors="surrogateescape")
    with suppress(Stale):
        assert b"NEW" in after({file: data}, Threshold(file, "NEW", key=key))[file]
