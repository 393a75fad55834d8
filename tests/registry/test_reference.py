"""The definition, the JSON Schema and docs/registry.md say the same."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from twinhook.errors import RegistryError
from twinhook.registry import definition
from twinhook.registry.load import load_file
from twinhook.registry.records import RecordShape
from twinhook.registry.schema import json_schema

from project import CHECKOUT

PAGE = CHECKOUT / "docs/registry.md"
VALIDATOR = jsonschema.Draft7Validator(json_schema())
# Their keys are all in the tables of a mutation and of a control.
SUBSETS = (definition.NEUTRAL, definition.DEFAULTS)
RECORDS = {
    name: value for name, value in vars(definition).items() if isinstance(value, RecordShape) and value not in SUBSETS
}


def table(record):
    rows = [
        f"| `{name}` | {key.shape.noun} | {'Required. ' * key.required}{key.doc} |" for name, key in record.keys.items()
    ]
    return "\n".join(["| Key | Value | Meaning |", "|---|---|---|", *rows])


def loads(text):
    try:
        return bool(load_file(Path(__file__).parent, "twinhook.yaml", {"twinhook.yaml": text}))
    except RegistryError:
        return False


@pytest.mark.parametrize("name", RECORDS)
def test_the_page_has_the_table_of_every_record(name):
    wanted = table(RECORDS[name])
    assert f"\n\n{wanted}\n\n" in PAGE.read_text(), f"docs/registry.md needs this table:\n{wanted}"


def test_the_examples_of_the_page_load_and_fit_the_schema():
    jsonschema.Draft7Validator.check_schema(json_schema())
    examples = re.findall(r"```yaml\n(version: .*?)```", PAGE.read_text(), re.DOTALL)
    assert examples
    for example in examples:
        assert loads(example), example
        VALIDATOR.validate(YAML(typ="safe", pure=True).load(example))


FULL = {
    "version": 1,
    "defaults": {"timeout": 1, "env": {"A": "b"}},
    "fixes": {"weak": "warn", "tests": ["t"]},
    "controls": {
        "c": {
            "run": ["x"],
            "critical": True,
            "exempt": "why",
            "twin": {"m": {"replace": {"file": "f", "old": "a", "new": "b", "count": 2}, "expect": {"exit": 1}}},
            "neutral": {"n": {"edits": [{"patch": "p"}]}},
        }
    },
}


def variations(value):
    """The value with each of its parts in turn left out, joined by a stranger, or of another type."""
    yield from (None, True, 0, 2.5, "", "text", [], ["x"], {})
    if isinstance(value, list):
        yield from ([other] for other in variations(value[0]) if other != "")
    if isinstance(value, dict):
        yield value | {"a:b": 1}
        for key in value:
            yield {name: item for name, item in value.items() if name != key}
            yield from (value | {key: other} for other in variations(value[key]))


def test_the_schema_and_the_parser_agree():
    samples = [FULL, *variations(FULL)]
    # JSON's `null` is a word to the parser, and cannot be told from no value at all by a schema.
    texts = [json.dumps(sample) for sample in samples if "null" not in json.dumps(sample)]
    verdicts = {text: (loads(text), VALIDATOR.is_valid(json.loads(text))) for text in texts}
    assert {text for text, (ours, theirs) in verdicts.items() if ours != theirs} == set()
    assert {ours for ours, _ in verdicts.values()} == {True, False}
