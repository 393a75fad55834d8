import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinhook.errors import UsageError
from twinhook.mutations.edits import Replace
from twinhook.registry.load import load
from twinhook.registry.writer import add_mutation, set_edit, set_expect

from project import Project

TOP = "version: 1  # ours\ncontrols:\n  c:\n    run: x\n"
ENTRY = {"why": "Seen: twice", "remove": {"file": "g"}}
ADDED = '      n:\n        why: "Seen: twice"\n        remove: {file: g}\n'


def add(registry):
    return add_mutation(registry, "c", "n", ENTRY)


def expect(registry):
    return set_expect(registry, "c", "m", {"output": "4.50"})


def edit(registry):
    return set_edit(registry, "c", "m", {"replace": {"file": "g", "old": "a", "new": "b"}})


def written(folder, text, change):
    folder.write({"twinhook.yaml": text.encode()})
    assert change(load(folder.root)) == load(folder.root)
    return (folder.root / "twinhook.yaml").read_bytes().decode()


# «old→new» marks what is written.
@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
@pytest.mark.parametrize(
    ("change", "marked"),
    [
        (add, f"{TOP}«→    twin:\n{ADDED}»\n  # next\n  d: {{run: y}}\n"),
        (add, f"{TOP}    twin:\n      m:\n        patch: p  # p\n        # more on m\n«→{ADDED}»    hook: false\n"),
        (add, f"{TOP}    twin:\n      m:\n        patch: p\n        why: |\n          text\n«→{ADDED}»\n# end\n"),
        (add, f"{TOP}«    twin:  # none yet\n→    # none yet\n    twin:\n{ADDED}»    hook: false\n"),
        (add, f"{TOP}    twin:« {{}}\n→\n{ADDED}»"),
        (add, f'{TOP}    twin: {{m: {{patch: p}}«→, "n": {{why: "Seen: twice", remove: {{file: g}}}}»}}  # c\n'),
        (
            add,
            "version: 1\ncontrols:\n    c:\n        run: x«→\n        twin:\n            n:\n"
            '                why: "Seen: twice"\n                remove: {file: g}»',
        ),
        (expect, f'{TOP}    twin:\n      m:\n        patch: p\n«→        expect: {{output: "4.50"}}\n»'),
        (expect, f"{TOP}    twin:\n      m:\n        expect:\n          output: '«x→4.50»'  # c\n        patch: p\n"),
        (
            expect,
            f"{TOP}    twin:\n      m: {{\n        patch: p«  # c→"
            ',  # c\n        expect: {output: "4.50"}»\n      }\n',
        ),
        (expect, f'x-e: &e {{exit: 1}}\n{TOP}    twin: {{m: {{expect: «*e→{{output: "4.50"}}», patch: p}}}}\n'),
        (edit, f'{TOP}    twin:\n      m:\n        replace: {{new: "b",  old: a, file: «f→g»}} # c\n        why: w\n'),
        (
            edit,
            f"{TOP}    neutral:\n      m:\n        «edits:\n          # first\n          - patch: '#p'→"
            "# first\n        replace: {file: g, old: a, new: b}»\n        why: w\n",
        ),
    ],
)
def test_only_the_entry_is_written(folder, change, marked, save):
    head, old, new, tail = marked.replace("→", "«").replace("»", "«").split("«")
    new = new.replace(" n:\n", ' "n":\n')  # To YAML 1.1, a bare n is false.
    assert written(folder, save(head + old + tail), change) == save(head + new + tail)


@pytest.mark.parametrize("indent", [None, 1, "\t"])
def test_json_stays_json(folder, indent):
    text = json.dumps({"version": 1, "controls": {"c": {"run": "x", "twin": {"m": {"patch": "p"}}}}}, indent=indent)
    assert json.loads(written(folder, text, lambda registry: edit(expect(add(registry)))))["controls"]["c"]["twin"] == {
        "m": {"replace": {"file": "g", "old": "a", "new": "b"}, "expect": {"output": "4.50"}},
        "n": ENTRY,
    }


@pytest.mark.parametrize(
    ("change", "text", "said"),
    [
        (add, f"{TOP}    twin: &t {{m: {{patch: p}}}}\n  d: {{run: y, twin: *t}}\n", "&t is used on line 6"),
        (expect, f"x-m: &m {{patch: p}}\n{TOP}    twin: {{m: *m}}\n", r"the alias \*m"),
        (add, f"x-c: &c {{twin: {{m: {{patch: p}}}}}}\n{TOP}    <<: *c\n", "`twin` comes from a `<<` merge"),
        (edit, f"x-m: &m {{patch: p}}\n{TOP}    twin: {{m: {{<<: *m}}}}\n", "comes from a `<<` merge"),
        (add, f"{TOP}    twin: {{n: {{patch: p}}}}\n", "already has 'n'"),
        (expect, TOP, "has no mutation 'm'"),
        (lambda registry: add_mutation(registry, "c", "a:b", ENTRY), TOP, "not a valid id"),
        (lambda registry: add_mutation(registry, "c", "n", {"patch": "../p"}), TOP, "leaves the project"),
        (lambda registry: add_mutation(registry, "d", "n", ENTRY), TOP, "no control 'd'"),
    ],
)
def test_a_write_that_would_do_harm_is_refused(folder, change, text, said):
    with pytest.raises(UsageError, match=said):
        written(folder, text, change)
    assert [path.read_text() for path in folder.root.iterdir()] == [text]


def test_an_included_file_keeps_its_link_its_mode_and_newer_edits(folder):
    folder.write({"twinhook.yaml": "version: 1\ninclude: [s/l.yaml]\n", "s/real.yaml": TOP})
    (folder.root / "s/l.yaml").symlink_to("real.yaml")
    (folder.root / "s/real.yaml").chmod(0o640)
    registry = load(folder.root)
    folder.write({"s/real.yaml": "# newer\n" + TOP})
    assert add(registry).controls[0].mutations[0].edits[0].file == "s/g"
    assert (folder.root / "s/l.yaml").is_symlink() and (folder.root / "s/real.yaml").stat().st_mode == 0o100640
    assert folder.read("s/real.yaml").startswith("# newer\n")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("writer"), git=False)


texts = st.text("a1 \t\n\n\r#:,'\"\\{[*&!|-é😀\x1b\x85\u2028\ufeff\udce9", max_size=8)
layouts = st.sampled_from([TOP, TOP + "\n                  # deep\n", "{version: 1, controls: {c: {run: x}}}"])


@settings(max_examples=60)
@given(layouts, texts, texts)
def test_any_text_reads_back_as_itself(scratch, layout, first, second):
    def entry(new):
        return {"replace": {"file": "f", "old": "a\nb\n", "new": new}}

    written(scratch, layout, lambda registry: add_mutation(registry, "c", "true", entry(first)))
    registry = load(scratch.root)
    assert registry.controls[0].mutations[0].edits == (Replace("f", first, old="a\nb\n"),)
    set_edit(registry, "c", "true", entry(second))
    assert load(scratch.root).controls[0].mutations[0].edits == (Replace("f", second, old="a\nb\n"),)
    assert ("# deep" in scratch.read("twinhook.yaml")) == ("# deep" in layout)
