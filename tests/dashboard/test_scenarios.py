import re
import shlex
from urllib.parse import urlencode

import pytest

from costmodel._dashboard import limits
from costmodel._inputs.bundled import DATA
from tests.dashboard.pages import Page

SMALL = """
task: {actions: 2}
model: {latency_s: 1, output_tokens: 0, prefix_tokens: 0}
variants: {slow: {driver: {act_s: 3}}, quick: {driver: {act_s: 0.5}}}
"""


def test_it_opens_on_the_worked_example_with_the_answer_and_a_months_totals():
    page = Page("page=scenarios")
    assert page.answers == ["As modelled, arc is the fastest, and cua-blind the cheapest."]
    # The article's calculator gives 2.15× and 47%.
    assert "cua takes 2.15× the time of arc and costs 1.87× as much (arc is 47% cheaper)" in page.text
    assert "never looks" in page.text
    # 35.146 s and $0.10465, 30,000 times.
    assert (page.table()["arc"]["Hours a month"], page.table()["arc"]["USD a month"]) == ("292.9", "3,139.50")
    assert page.set("tasks_a_day", 10).table()["arc"]["Hours a month"] == "2.9"
    assert not page.messages


@pytest.mark.parametrize(
    ("query", "shows"),
    [
        ("view=split", "Where the dollars go"),
        ("view=spread", "takes the same time"),
        ("view=spread&scenario=fastcua", "p95"),
        ("view=growth", "Cache read"),
        ("view=break-even", "cua is cheaper"),
        ("view=sensitivity", "20%"),
        ("view=inputs", "to the article's time ratios"),
    ],
)
def test_each_view_is_drawn_without_a_raw_key(query, shows):
    page = Page(f"page=scenarios&{query}")
    assert shows in page.text
    assert not page.messages
    assert not re.findall(r"\b[a-z]+[._][a-z]+_[a-z]+|\w+_(?:s|usd|tokens)\b", re.sub(r"\w+=", "", page.text))


@pytest.mark.parametrize(
    "query",
    [
        "model.latency_s=1500ms&task.actions=7&model.name=claude-haiku-4-5&driver.screenshot=1280x800",
        "scenario=slow-app&task.actions=3&waits=none&waits=fixed:0.4&model.latency_s={median: 2, p95: 5}",
        "scenario=run:demo-browser&wait=arc&model.cache.enabled=false",
        "page=waits&scenario=late-sheet&waiting=cua",
    ],
)
def test_the_command_on_the_page_gives_the_figures_on_the_page(query, cli, tmp_path):
    (tmp_path / "data").symlink_to(DATA)
    page = Page(query)
    *before, last = (shlex.split(line)[1:] for line in page.app.code[0].value.splitlines() if " tune " not in line)
    for words in before:
        cli(*words)
    printed = {each["name"].removeprefix("cua/"): each for each in cli(*last, "--format", "json").json["variants"]}
    assert not page.messages
    for name, row in page.table().items():
        assert (row["Total s"], row["Cost USD"]) == (
            f"{printed[name]['time_s']:.2f}",
            f"{printed[name]['cost_usd']:.4f}",
        )


def test_a_changed_input_goes_into_the_url_and_is_marked_until_it_is_undone():
    page = Page("page=scenarios").set("slide model.latency_s", 1.0)
    assert page.table()["arc"]["Total s"] == "13.15"  # 11 calls of 1 s, and 10 actions of 0.2146 s
    assert page.url == {"page": "scenarios", "scenario": "arc-vs-cua", "model.latency_s": "1"}
    assert page.widget("type model.latency_s").label == "Model latency (s), changed by you"
    assert page.click("Undo every change").table()["arc"]["Total s"] == "35.15"


def test_an_input_of_one_variant_leaves_the_others_alone():
    page = Page("page=scenarios").open("group Driver and screenshots").set("change", "cua")
    assert re.search(r"\(s\).*reported", page.widget("type driver.act_s").label)
    table = page.set("type driver.act_s", "9ms").table()
    assert (table["cua"]["Total s"], table["cua-half"]["Total s"]) == ("74.59", "59.84")
    assert page.url["cua:driver.act_s"] == "9ms"
    # The same input, then changed for every variant, must reach this one too.
    assert page.set("change", "").set("type driver.act_s", "0").table()["cua"]["Total s"] == "74.50"


def test_an_input_that_each_step_sets_is_not_shown_as_its_default():
    page = Page("scenario=run:demo-browser").open("group Driver and screenshots")
    assert page.widget("type driver.act_s").placeholder == "set step by step"


def test_another_scenario_starts_without_the_changes_to_the_last():
    assert Page("model.latency_s=1&from=arc").set("scenario", "late-sheet").url == {"scenario": "late-sheet"}


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ("task.actions=-3", "0 or more"),
        ("task.actions=10000", "the page's limit is 1,000"),
        ("task.action=3", "did you mean actions?"),
        ("model.name=gpt-none", "no rates"),
        ("nobody:task.actions=3", "no variant is named nobody"),
        ("waits=soon", "no wait policy is named soon"),
        ("driver.act_s=[[[", "not valid YAML"),
        ("driver.act_s=" + "1" * 500, "400 characters"),
    ],
)
def test_an_input_that_is_refused_is_named_and_no_figure_is_shown_until_it_is_left_out(bad, said):
    page = Page(f"{bad}&model.latency_s=1")
    assert page.answers == ["These inputs cannot be predicted yet."]
    assert said in page.text
    assert "<table>" not in page.markup
    assert page.click("Leave out what is refused").table()["arc"]["Total s"] == "13.15"


def test_the_prices_that_a_message_asks_for_have_boxes():
    page = Page("model.name=gpt-none&model.cache.enabled=false")
    page.set("mend model.prices.input", "1").set("mend model.prices.output", "0")
    assert page.answers[0].startswith("As modelled, arc is the fastest")


@pytest.mark.parametrize(
    ("bad", "said"),
    [("tasks_a_day=1e99", "the limit is"), ("page=admin", "not one of the choices"), ("colour=red", "no page reads")],
)
def test_a_bad_part_of_a_link_that_is_no_input_is_named_and_the_rest_is_kept(bad, said):
    page = Page(f"{bad}&model.latency_s=1")
    (message,) = page.messages
    assert said in message
    assert page.table()["arc"]["Total s"] == "13.15"


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        ("scenarios/slow-app.yaml", "not one of the choices"),
        ("run:../runs/demo-browser", "not one of the choices"),
        ("upload:mine.yaml", "This page needs the file mine.yaml."),
    ],
)
def test_no_other_scenario_stands_in_for_one_that_is_not_there(scenario, said):
    page = Page(f"scenario={scenario}&model.latency_s=1")
    assert said in page.answers[0]
    assert "<table>" not in page.markup
    assert not page.app.slider


def test_a_simulation_that_runs_on_is_stopped_and_the_inputs_stay_usable(monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_S", 0.2)
    page = Page("scenario=slow-app&task.actions=1000&app.ready_s=1000000&agent.second_looks=1000&agent.retry_rate=0.95")
    assert "stopped after 0.2 s" in page.messages[0]
    monkeypatch.undo()
    assert page.set("scenario", "arc-vs-cua").table()["arc"]["Total s"] == "35.15"


def test_an_uploaded_scenario_is_predicted_and_the_page_says_that_a_link_cannot_carry_it():
    page = Page("page=scenarios").upload("mine.yaml", SMALL)
    assert page.answers == ["As modelled, quick is the fastest."]
    assert [(row["Total s"], row["Cost USD"]) for row in page.table().values()] == [("9.00", "–"), ("4.00", "–")]
    assert "A link cannot carry your file" in page.text


def test_a_link_to_an_upload_keeps_its_changes_when_the_file_is_uploaded_again():
    link = urlencode(Page("page=scenarios").upload("mine.yaml", SMALL).set("type model.latency_s", "2").url)
    page = Page(link).upload("mine.yaml", SMALL)
    assert (page.table()["slow"]["Total s"], page.messages) == ("12.00", [])


def test_a_file_that_was_changed_and_uploaded_again_is_shown_as_it_now_is():
    page = Page("page=scenarios").upload("mine.yaml", SMALL).set("type task.actions", "40")
    page.upload("mine.yaml", SMALL.replace("actions: 2", "actions: 25"))
    assert page.table()["slow"]["Total s"] == "101.00"  # 26 calls of 1 s, and 25 actions of 3 s
    assert [each.label for each in page.visitor.files.values()] == ["mine.yaml", "mine.yaml (2)"]


def test_the_break_even_is_of_the_chosen_pair_and_can_move_one_of_them():
    page = Page("page=scenarios").upload("mine.yaml", SMALL).set("view", "break-even").set("vary", "driver.act_s")
    page.set("vary_in", "only slow").set("vary_to", "2")
    assert re.search(r"slow is faster below 0\.5\b|quick is faster above 0\.5\b", page.text)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "mine.yaml: is empty"),
        (b"\xff\x00\x89PNG", "mine.yaml"),
        (SMALL.replace("latency_s: 1", "latency_s: -1"), "mine.yaml (variant slow): model.latency_s is -1"),
        (SMALL + "app: {command: [touch, started]}", "app.command is not a known key"),
        (SMALL + "extends: slow-app.yaml", "extends is not a known key"),
        ("title: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "the limit is"),
        ("task: {actions: 1}\nvariants:\n" + "".join(f"  v{n}:\n" for n in range(31)), "the page's limit is 30"),
    ],
    ids=["empty", "binary", "value", "command", "another file", "python", "aliases", "variants"],
)
def test_a_bad_upload_is_named_and_changes_nothing(content, said):
    page = Page("model.latency_s=1").upload("mine.yaml", content)
    (message,) = page.messages
    assert said in message
    assert "costmodel-dashboard-" not in message
    assert page.table()["arc"]["Total s"] == "13.15"
