"""What people type, and what other tools do to a file, is read as meant or refused. It is never misread."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._cli.common import settings
from costmodel._inputs.yaml_file import parse_yaml
from costmodel._replay.task import load_task
from costmodel._scenario.loading import load_scenario
from tests.formats.test_v1 import V1
from tests.logs import test_speedrun
from tests.logs.builders import ending, figures, prompt, reply, result, save, split, stamp, streamed, streamed_result

BASE = "task: {actions: 10}\nmodel: {latency_s: 3}\n"
TASK = "app: {command: [x]}\nsteps:\n"


def inputs(write, text):
    return load_scenario(write("s.yaml", BASE + text)).variants[0].inputs


def test_a_comma_in_a_number_or_a_wait_does_not_end_it_between_braces(write):
    read = inputs(write, "title: Été ☀\r\ndriver: {observation_tokens: 15,000, own_wait: quiet:quiet_s=1,cap_s=9}")
    assert (read.driver.observation_tokens, read.driver.own_wait.cap_s) == (15_000, 9)


@given(st.integers(0, 10**9), st.text("é☀😀a", max_size=3))
def test_a_count_with_commas_is_one_value_wherever_it_stands(count, before):
    assert parse_yaml(f"{{t: 'x{before}', a: {count:,}, b: {count:,}}}", "test")["b"] == f"{count:,}"


def test_a_tight_list_is_a_list(write):
    assert inputs(write, "driver: {ack_tokens: {samples: [100,200,300]}}").driver.ack_tokens.values == (100, 200, 300)


def test_indentation_pasted_from_a_web_page_is_indentation(write):
    assert inputs(write, "driver:\n\u00a0\u00a0act_s:\u00a02 mins").driver.act_s == 120


def test_a_heading_whose_lines_are_commented_out_changes_nothing(write):
    assert inputs(write, "driver: {act_s: 2}\nvariants:\n  a:\n    driver:\n      # act_s: 5").driver.act_s == 2


def test_a_merged_key_may_be_overridden(write):
    text = "variants:\n  a: {driver: &a {act_s: 1, observe_s: 2}}\n  b: {driver: &b {<<: *a, act_s: 3}}\n"
    variants = load_scenario(write("s.yaml", BASE + text + "  c: {driver: {<<: *b}}")).variants
    assert [(each.inputs.driver.act_s, each.inputs.driver.observe_s) for each in variants] == [(1, 2), (3, 2), (3, 2)]


def test_variants_may_be_named_like_yamls_own_words(write):
    variants = load_scenario(write("s.yaml", BASE + "variants: {no: , on: , null: , 1.10: , 007: }")).variants
    assert [each.name for each in variants] == ["no", "on", "null", "1.10", "007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("driver: {act_s: 0,5}", "driver.act_s is 0,5; write decimals with a point"),
        ("driver: {act_s: 1,500}", "the comma could mark thousands or decimals"),
        ("driver: {ack_tokens: {samples: [900, 1,500]}}", "line 3: not valid YAML: 1,500 could be one number or two"),
        ("driver: {ack_tokens: {samples: [1,000]}}", "1,000 could be one number or two"),
        ("driver: {act_s:2, observe_s: 1}", "act_s:2 has no value; put a space after its colon"),
        ("driver: {act_s: 2, returns_state}", "returns_state has no value"),
        ("driver:\n  act_z:", "driver.act_z is not a known key; did you mean act_s?"),
        ("driver: {act_s: {basis: measured}}", "driver.act_s has a basis or a source but no value"),
        ("driver: {act_s: {mediam: 1, p95: 2}}", "driver.act_s.mediam is not a known key; did you mean median?"),
        ("driver: {act_s: {valeu: 1}}", "did you mean value?"),
        ("variant: {a: }", "variant is not a known key; did you mean variants?"),
        ("look_rate: 1", "look_rate is not a known key; did you mean agent.look_rate?"),
        ("variants: {a: }\nVariants: {b: }", "variants is given twice"),
        ("wait.cap_s: 1\nwait: arc", "wait is given both whole and in parts"),
        ("title: Slow: very", "put quotes round text"),
        ("title: [draft]", "title: give text"),
        ("title: !urgent", "!urgent is read as a tag"),
        ("title: *new", "put quotes round text that starts with *"),
        ("about: &a [*a]", "refers to no finished &a"),
        ("---\ntitle: another", "remove the ---"),
        ("model.date: 5/1/26", "give a date such as 2026-05-31"),
    ],
)
def test_what_cannot_be_read_as_meant_is_refused_with_a_remedy(write, text, message):
    with pytest.raises(api.InputError, match=re.escape(message)):
        inputs(write, text)


def test_text_in_another_encoding_is_refused_with_its_cause(tmp_path):
    (tmp_path / "s.yaml").write_bytes(f"{BASE}title: Été".encode("cp1252"))
    with pytest.raises(api.InputError, match=r"invalid continuation byte, at position \d+.*save it as UTF-8"):
        api.report(tmp_path / "s.yaml")


def test_a_file_named_without_its_ending_is_suggested(write):
    with pytest.raises(api.InputError, match=r"did you mean .*mine\.yml\?"):
        api.report(write("mine.yml", BASE).with_suffix(""))


def test_a_flag_is_read_as_a_file_would_be_and_only_once():
    changes = settings(["model.latency_s=300ms", "model.prefix_tokens=15,000", "agent.look_rate=50%"])
    read = load_scenario("slow-app", changes).variants[0].inputs
    assert (read.model.latency_s, read.model.prefix_tokens, read.agent.look_rate) == (0.3, 15_000, 0.5)
    with pytest.raises(api.InputError, match="given twice"):
        settings(["model.latency_s=1", "Model.latency-s=2"])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("click: {role: button, name: Null}", "steps.1.click.name is empty; put quotes round null"),
        ("click:\n    role: link\n    name: #general", "steps.1.click.name is empty"),
        ("click: Order #42", "YAML takes #42 for a comment"),
        ("key: ~", "key is empty"),
        ("type: {name: Note, text: Hello, world}", "put quotes round text that holds a comma"),
    ],
)
def test_text_that_yaml_would_drop_from_a_task_is_refused(write, step, message):
    with pytest.raises(api.InputError, match=re.escape(message)):
        load_task(write("t.yaml", f"{TASK}- {step}"))


def test_a_comment_after_a_name_is_a_comment(write):
    assert load_task(write("t.yaml", f"{TASK}- click: Save # the blue one")).steps[0].click.name == "Save"


def _codex(at_s, kind, **payload):
    return {"timestamp": stamp(at_s), "type": kind, "payload": payload}


def _span(number, start_s, end_s, operation, **values):
    values |= {"operation.name": operation}
    attributes = [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in values.items()]
    times = {"startTimeUnixNano": (1 + start_s) * 10**9, "endTimeUnixNano": (1 + end_s) * 10**9}
    return {"spanId": str(number), "attributes": attributes, **times}


@pytest.mark.parametrize(
    "records",
    [
        [prompt(0), reply(6, "a", "click", input=5), result(10, "a")],
        [streamed("a", "click", input=5), streamed_result("a"), ending(10, 6, 0.1, input=5)],
        [
            _codex(0, "event_msg", type="task_started"),
            _codex(2, "response_item", type="message", role="assistant"),
            _codex(6, "response_item", type="function_call", name="click", call_id="a"),
            _codex(10, "response_item", type="function_call_output", call_id="a"),
        ],
        [{"resourceSpans": [{"scopeSpans": [{"spans": [_span(1, 0, 6, "chat"), _span(2, 6, 10, "execute_tool")]}]}]}],
        test_speedrun.events(),
    ],
)
def test_the_letter_case_of_a_logs_keywords_means_nothing(tmp_path, records):
    keywords = r'("(?:type|subtype|role|event|action|reason|stringValue)": )("\w+")'
    lines = [re.sub(keywords, lambda match: match[1] + match[2].upper(), json.dumps(each)) for each in records]
    variant = figures(save(tmp_path / "log.jsonl", lines))
    assert (split(variant), variant["failed"]) == ((10, 6, 4, 0, 0), 0)


def test_usage_under_other_names_is_unknown_and_not_zero(tmp_path):
    call = reply(6, "a")
    call["message"]["usage"] = {"prompt_tokens": 500}
    variant = figures(save(tmp_path / "log.jsonl", prompt(0), call))
    assert variant["cost_usd"] is None
    assert "no token count" in variant["warnings"]


def test_a_request_of_an_unknown_kind_is_warned_of(tmp_path):
    events = test_speedrun.events()
    events[2]["event"] = "peek"
    assert "1 request of an unknown kind" in figures(save(tmp_path / "runlog.jsonl", events))["warnings"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"duration_s":0.5', '"duration_s":-0.5', "line 7: Expected `float` >= 0.0 - at `$.duration_s`"),
        ('"text":"a warning of the episode"', '"note":1', "line 17: Object missing required field `text`"),
        ('"kind":"wait"', '"kind":"Wait"', "line 11: Invalid enum value 'Wait'"),
    ],
)
def test_a_damaged_line_of_a_run_file_is_named(write, old, new, cause):
    edited = write("run.jsonl", (V1 / "run.jsonl").read_text().replace(old, new))
    assert cause in api.profile(edited).warnings[0]


def test_a_run_file_that_went_through_another_json_tool_reads_the_same(write):
    text = re.sub(r'(":\d+)([,}])', r"\1.0\2", (V1 / "run.jsonl").read_text()).replace('"ready"}', '"Ready"}')
    assert api.profile(write("run.jsonl", text)).variants.equals(api.profile(V1 / "run.jsonl").variants)


def test_calibrating_from_a_run_with_a_part_missing_says_which(write):
    lines = [line for line in (V1 / "run.jsonl").read_text().splitlines() if '"episode":3' not in line]
    kept = [line for line in lines if "logged" not in line and '"kind":"act"' not in line]
    with pytest.raises(api.InputError, match=r"missing lines left out of every figure \(first episode 1\)"):
        api.calibrate(write("run.jsonl", "\n".join(kept)))
