import json
from functools import cache
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from costmodel import api
from costmodel._inputs.bundled import DATA, bundled
from tools.make_schemas import FOLDER, schemas

V1 = Path(__file__).parent / "v1"
TASK = "app: {command: galculator}\nsteps:\n"


@cache
def schema(kind):
    return json.loads((FOLDER / f"{kind}.json").read_bytes())


def complaints(kind, text):
    """A loader that guesses at scalars, as an editor's does; dates stay text there."""
    content = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in Draft202012Validator(schema(kind)).iter_errors(content)]


def test_the_schemas_are_current():
    stale = [name for name, text in schemas().items() if (FOLDER / name).read_text("utf-8") != text]
    assert not stale, "run python -m tools.make_schemas"


@pytest.mark.parametrize("kind", ["scenario", "task", "driver"])
def test_a_schema_is_valid_and_accepts_every_file_that_we_ship(kind):
    Draft202012Validator.check_schema(schema(kind))
    for path in [*bundled(kind).values(), *V1.glob(f"{kind}*.yaml")]:
        assert complaints(kind, path.read_text("utf-8")) == [], path.name
    assert all("description" in each or "$ref" in each for each in schema(kind)["properties"].values())


def test_the_schema_accepts_what_calibrate_writes():
    scenario = api.calibrate(DATA / "runs" / "demo-browser.jsonl").scenario
    assert complaints("scenario", yaml.safe_dump(scenario)) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("scenario", "model: {latency_s: 300ms, prefix_tokens: '15,000', output_tokens: 1.5k}"),
        ("scenario", "variants: {a: {agent: {look_rate: 50%}}, b: , c: {driver.act_s: 0.3s, wait: 'fixed:1'}}"),
        ("scenario", "app: {ready_s: {uniform: [100ms, 1.2s], basis: measured}, reacts: {value: 'no', source: me}}"),
        ("task", TASK + "- {click: 7, expect: Saved}\n- {type: {name: 007, text: true}, think_s: 300ms}"),
        ("driver", "extends: cua-driver\ncommand: [/opt/cua, mcp]"),
    ],
)
def test_a_schema_accepts_what_people_type(kind, text):
    assert complaints(kind, text) == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("scenario", "modle: {latency_s: 3}"),
        ("scenario", "variants: {a: {model: {latncy_s: 3}}}"),
        ("scenario", "model: {latency_s: {mediam: 3, p95: 7}}"),
        ("scenario", "model: {latency_s: soon}"),
        ("scenario", "agent: {look_rate: 50}"),
        ("scenario", "wait: ark"),
        ("task", TASK + "- {clik: Save}"),
        ("task", TASK + "- {type: Name}"),
        ("task", "steps: [{key: a}]"),
        ("driver", "extends: cua-driver\ncomand: [x]"),
        ("driver", "calls: {click: {tol: press}}"),
    ],
)
def test_a_schema_rejects_a_misspelt_key_or_an_impossible_value(kind, text):
    assert complaints(kind, text)
