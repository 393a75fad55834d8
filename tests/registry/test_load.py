import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinhook.errors import RegistryError, UsageError
from twinhook.locate import find
from twinhook.mutations.edits import Create, Move, Patch, Remove, Replace, Threshold
from twinhook.registry.load import load, load_file
from twinhook.registry.model import Control, Discover, Fixes, Mutation
from twinhook.verdict.facts import Expect

SAMPLE = """\
version: 1
x-base: &base {timeout: 2.5, tags: [slow]}
controls:
  café:
    <<: *base
    run: [pytest, tests/a.py::b, 1.50, true]
    timeout: 9
    env: {A: 010, B: no}
    twin:
      low:  # a comment
        threshold: {file: ./a.toml, key: a.b, to: 4.50}
        expect: &expect {exit: 1}
      two:
        why: Seen twice
        edits:
          - patch: missing.patch
          - create:
              file: new
              content: |
                one
                two
        expect: *expect
"""


def loaded(folder, text, files=None):
    folder.write({"twinhook.yaml": text if isinstance(text, bytes) else text.encode(), **(files or {})})
    return load(folder.root / "twinhook.yaml")


def refusal(folder, text, files=None):
    with pytest.raises(RegistryError) as caught:
        loaded(folder, text, files)
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n"), SAMPLE.rstrip(), f"%YAML 1.2\n---\n{SAMPLE}...\n"],
    ids=["clean", "windows", "unended", "directive"],
)
def test_scalars_count_as_typed_and_aliases_merge(folder, text):
    low = Mutation("low", (Threshold("a.toml", "4.50", key="a.b"),), expect=Expect(exit=1))
    two = Mutation("two", (Patch("missing.patch"), Create("new", "one\ntwo\n")), "Seen twice", Expect(exit=1))
    run, env = ("pytest", "tests/a.py::b", "1.50", "true"), (("A", "010"), ("B", "no"))
    assert loaded(folder, text).controls == (
        Control("café", run, env=env, tags=("slow",), timeout=9, mutations=(low, two)),
    )


def test_json_with_tabs_and_escapes_is_a_registry(folder):
    text = json.dumps({"version": 1, "controls": {"c": {"run": "echo 😀 a/b"}}}, indent="\t").replace("/", "\\/")
    assert loaded(folder, text).controls[0].run == "echo 😀 a/b"


@pytest.mark.parametrize("word", ["a::b", "http://x/?y", "a\u2028b", "a\x85b", "\U0010fff0:a", "-", "a#b"])
def test_what_yaml_1_2_calls_text_is_text(folder, word):
    assert loaded(folder, f"version: 1\ncontrols: {{c: {{run: [x, {word}]}}}}").controls[0].run == ("x", word)


def test_an_included_file_has_its_own_folder_and_inherits_defaults(folder):
    root = """{version: 1, include: ["**/twinhook.yaml"], wrap: "box '{copy}'", defaults: {attempts: 2, env: {A: a}}}"""
    inner = """
        version: 1
        defaults: {timeout: 5}
        discover: ["*.sh", "make:v-*"]
        controls:
          c:
            run: true
            cwd: sub
            env: {B: b}
            inputs: [../lib/**, src/]
            report: out.xml
            twin: {m: {edits: [{patch: p.patch}, {move: {file: a, to: ../b}}]}}
    """
    registry = loaded(folder, root, {"s[1]/twinhook.yaml": inner})
    assert registry.files == ("twinhook.yaml", "s[1]/twinhook.yaml")
    assert registry.discover == (Discover("file", r"s\[1\]/*.sh", "s[1]"), Discover("make", "v-*", "s[1]"))
    assert registry.controls == (
        Control(
            "c",
            "true",
            cwd="s[1]/sub",
            env=(("A", "a"), ("B", "b")),
            inputs=("lib/**", r"s\[1\]/src"),
            report="s[1]/out.xml",
            attempts=2,
            timeout=5,
            wrap=("box", "{copy}"),
            mutations=(Mutation("m", (Patch("s[1]/p.patch", "s[1]"), Move("s[1]/a", "b"))),),
        ),
    )
    assert (registry.controls[0].position.file, registry.controls[0].position.line) == ("s[1]/twinhook.yaml", 5)


def test_the_registry_is_found_upwards_and_the_root_is_the_work_tree(project, monkeypatch):
    project.write({"app/twinhook.yaml": "version: 1\nfixes: {tests: [t/**], weak: off}\n", "app/deep/x": ""})
    monkeypatch.chdir(project.root / "app/deep")
    registry = load()
    assert (registry.root, registry.files) == (project.root.resolve(), ("app/twinhook.yaml",))
    assert registry.fixes == Fixes(cwd="app", tests=("app/t/**",), weak="off")


def test_a_registry_above_the_work_tree_is_not_this_projects(project, monkeypatch):
    (project.outside / "twinhook.yaml").write_text("version: 1\n")
    monkeypatch.chdir(project.root)
    assert find(project.root) is None
    for path in (None, Path("nowhere.yaml")):
        with pytest.raises(UsageError, match="twinhook init"):
            load(path)


@pytest.mark.parametrize(
    ("control", "said"),
    [
        ("{run: x, critcal: true}", "unknown key 'critcal' in a control; did you mean `critical`?"),
        ("{run: x, run: y}", "duplicate key 'run'"),
        ("{run: x, pre-commit: y}", "both `run` and `pre-commit`"),
        ("{cwd: x}", "needs one of `run`, `pre-commit`"),
        ("{run: []}", "not '[]'"),
        ('{run: "a\\0"}', "NUL"),
        ('{run: "\\ud800"}', "surrogate"),
        ("{run: ! grep x}", "quote the value"),
        ("{run: x, critical: yes}", "`true` or `false`, not 'yes'"),
        ("{run: x, timeout: 5m}", "seconds, not '5m'"),
        ("{run: x, timeout: 0}", "the range is"),
        ("{run: x, attempts: 1.5}", "a whole number"),
        ("{run: x, inputs: src}", "put it in `[...]`"),
        ("{run: x, inputs: ['*/../../x']}", "could leave the project"),
        ("{run: x, outputs: ['{..,a}/x']}", "could leave the project"),
        ("{run: x, outputs: [out/**]}", "through a symlink"),
        ("{run: x, report: 'target/**.xml'}", "`**` stands alone"),
        ("{run: x, cwd: /tmp}", "'/tmp' is absolute"),
        ("{run: x, exempt: true}", "a reason in words"),
        ("{run: x, runner: pytets}", "did you mean `pytest`?"),
        ("{run: x, green-when: 'x*'}", "matches the empty string"),
        ("{run: x, env: {A=B: c}}", "variable's name"),
        ('{run: x, wrap: "a \'"}', "No closing quotation"),
        ("{run: x, twin: {'a:b': {patch: p}}}", "'a:b' in `twin` is not a valid id"),
        ("{run: x, twin: {'': {patch: p}}}", "not a valid id"),
        ("{run: x, neutral: {n: {patch: p, expect: {exit: 1}}}}", "a neutral must stay green"),
        ("{run: x, twin: {m: {patch: p}}, neutral: {m: {patch: p}}}", "both a mutation and a neutral"),
        ("{run: x, twin: {m: {why: x}}}", "needs one of `patch`"),
        ("{run: x, twin: {m: {patch: p, remove: {file: f}}}}", "under `edits`"),
        ("{run: x, twin: {m: {patch: p, output: x}}}", "belongs under `expect`"),
        ("{run: x, twin: {m: {patch: p, expect: {}}}}", "`expect` is empty"),
        ("{run: x, twin: {m: {patch: p, expect: {output: ' '}}}}", "which is empty"),
        ("{run: x, twin: {m: {patch: p, expect: {exit: 0}}}}", "a failing exit code, not '0'"),
        ("{run: x, twin: {m: {patch: p, expect: {matches: 'a|'}}}}", "matches the empty string"),
        ("{run: x, twin: {m: {patch: p, expect: {matches: '(unclosed'}}}}", "'(unclosed'"),
        ("{run: x, twin: {m: {patch: p, expect: {matches: '[[:digit:]]'}}}}", "not a valid Python regex"),
        ("{run: x, twin: {m: {threshold: {file: f, pattern: a, to: 1}}}}", "one group"),
        ("{run: x, twin: {m: {replace: {file: f, old: a}}}}", "`replace` needs `new`"),
        ("{run: x, twin: {m: {replace: {file: f, old: '', new: a}}}}", "which is empty"),
        ("{run: x, twin: {m: {remove: {file: a/../../f}}}}", "'a/../../f' leaves the project"),
        ("{run: x, twin: {m: {remove: {file: .git/config}}}}", "enters .git"),
        ("{run: x, twin: {m: {remove: {file: out/f}}}}", "leaves the project through a symlink"),
        ("{run: x, twin: {m: {patch: bad.patch}}}", "'../f' in bad.patch leaves the project"),
        ("{run: x, twin: {m: {patch: linked.patch}}}", "'out/f' in linked.patch leaves the project through"),
        ("{run: 'x}", "not valid YAML"),
        ("{run: *.sh}", "quote it"),
        ("{<<: 1}", "`<<` merges a mapping"),
        ("{run: \x1b}", "does not allow the character"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(folder, control, said):
    (folder.root / "out").symlink_to(folder.outside)
    patch = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-a\n+b\n".format
    files = {"bad.patch": patch("../f"), "linked.patch": patch("out/f")}
    message = refusal(folder, f"version: 1\ncontrols:\n  c: {control}\n", files)
    assert message.startswith("twinhook.yaml:3: ") and said in message


BOMB = "x-0: &0 [a]\n" + "".join(f"x-{n + 1}: &{n + 1} [{f'*{n}, ' * 9}]\n" for n in range(30))
CHAIN = "x-0: &0 {run: x}\n" + "".join(f"x-{n + 1}: &{n + 1} {{<<: *{n}}}\n" for n in range(700))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# nothing\n", ":1: the registry is empty"),
        ("controls: {}\n", "needs `version`"),
        ("future: 1\nversion: 2\n", ":2: this registry has version 2"),
        ("version: 1\ncontrols:\n\tc: {}\n", ":3: not valid YAML: a tab"),
        ("version:\xa01\ncontrols: {}\n", "line 1 has a no-break space"),
        ("version: 1\n---\nversion: 1\n", ":3: a second YAML document"),
        ("version: 1\ncontrols:\n  c:\n    run: #x\n", ":4: `run` must be a string or a list of words, but has no"),
        ("version: 1\ndiscover: ['mak:x']\n", "did you mean `make`?"),
        (b"version: 1\n# caf\xe9\n", ":2: the byte 0xe9 is not UTF-8"),
        ("version: 1\n".encode("utf-16"), "save the file as UTF-8"),
        ("version: 1\ninclude: [gone.yaml]\n", ":2: the included registry 'gone.yaml' is not a file"),
        ("version: 1\ninclude: [back.yaml]\n", "back.yaml:1: an include cycle"),
        (
            "version: 1\ninclude: [c.yaml]\ncontrols: {c: {run: x}}",
            "c.yaml:1: duplicate control id 'c'; the first is at",
        ),
        ("x-a: &a [*a]\n", "no anchor before it"),
        ("a: " + "[" * 1_000_000, "nested more than 64 deep"),
        (BOMB, "once aliases are expanded"),
        (CHAIN + "version: 1\ncontrols: {c: *700}\n", "chain of `<<` merges"),
        ("#" * 9_000_000, "limit of 8 MiB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_file_is_refused(folder, text, said):
    files = {"back.yaml": "{version: 1, include: [twinhook.yaml]}", "c.yaml": "{version: 1, controls: {c: {run: x}}}"}
    assert said in refusal(folder, text, files)


def test_a_link_out_of_the_project_can_be_removed_but_not_edited(folder):
    (folder.root / "l").symlink_to(folder.outside / "f")
    (folder.root / "inside").symlink_to("f")
    folder.control("x", {"remove": {"file": "l"}}, {"replace": {"file": "inside", "old": "a", "new": ""}})
    edits = [mutation.edits for mutation in load(folder.root).controls[0].mutations]
    assert edits == [(Remove("l"),), (Replace("inside", "", old="a"),)]
    folder.control("x", {"replace": {"file": "l", "old": "a", "new": ""}})
    with pytest.raises(RegistryError, match="through a symlink"):
        load(folder.root)


def test_an_absolute_link_inside_the_project_is_followed(folder):
    (folder.root / "l").symlink_to(folder.root / "real")
    folder.control("x", {"edits": [{"create": {"file": "l", "content": ""}}, {"remove": {"file": "l/f"}}]})
    assert load(folder.root).controls[0].mutations[0].edits == (Create("real", ""), Remove("real/f"))


junk = st.text("[]{}\"'\\#:,&*!|>-?%<~. \n\t\r\x85\u2028é0", max_size=4)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, len(SAMPLE)), st.integers(0, 12), junk), min_size=1, max_size=3))
def test_a_damaged_registry_loads_or_is_refused(damage):
    text = SAMPLE
    for at, cut, new in damage:
        text = text[:at] + new + text[at + cut :]
    with suppress(RegistryError):
        registry = load_file(Path(__file__).parent, "twinhook.yaml", {"twinhook.yaml": text})
        assert all(control.run for control in registry.controls)


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("allow: {connect: [5432]}", "localhost:5432"),
        ("allow: {connect: ['postgresql://db:5432/shop']}", "localhost:5432"),
        ("allow: {connect: ['db:70000']}", "localhost:5432"),
        ("allow: {write: [$HOME/.shop]}", "no variable"),
        ("allow: {writes: [/srv]}", "`write`"),
        ("rewrites: true, in-place: true", "remove `in-place`"),
    ],
)
def test_what_cannot_be_allowed_is_refused_with_the_form_that_can(tmp_path, entry, advice):
    with pytest.raises(RegistryError, match=advice):
        load_file(tmp_path, "twinhook.yaml", {"twinhook.yaml": f"version: 1\ncontrols: {{c: {{run: x, {entry}}}}}"})
