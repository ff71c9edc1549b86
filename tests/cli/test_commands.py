import csv
import doctest
import io
import subprocess
import sys

import pytest
from typer.main import get_command

from costmodel import api
from costmodel._cli.main import build_app
from costmodel._inputs.bundled import DATA

HOSTILE = """\
task: {actions: 1}
model: {latency_s: 1, prices: {input: 1, output: 1, cache_read: 1, cache_write: 1}}
variants:
  "=1+1": {}
  "<script>a|b</script> [red]x[/red] \\e[2J": {}
"""


def test_report_prints_the_contracts_json(cli):
    arc = cli("report", "arc-vs-cua", "--format", "json").json["variants"][0]
    contract = {
        "name": "arc",
        "episodes": 1,
        "failed": 0,
        "model_calls": 11,
        "stale_looks": 0,
        "time_s": 35.146,
        "agent_s": 33.0,
        "device_s": 2.146,
        "human_s": 0,
        "other_s": 0,
        "cost_usd": 0.10465,
        "tokens": {"input": 0, "cache_write": 15800, "cache_read": 243250, "output": 1650},
    }
    assert {key: arc[key] for key in contract} == contract


def test_set_reads_values_as_a_file_would(cli):
    changes = ["--set", "model.latency_s=500ms", "--set", "driver.act_s={samples: [0.84]}"]  # and a wait of 0.16
    assert cli("report", "arc-vs-cua", *changes, "--format", "json").json["variants"][0]["time_s"] == 15.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "arc-vs-cuda"], "did you mean arc-vs-cua?"),
        (["report", "arc-vs-cua", "--set", "oops"], "give KEY=VALUE"),
        (["report", "arc-vs-cua", "--wait", "arc", "--wait", "arc"], "given twice"),
        (["profile", "nowhere.jsonl"], "nowhere.jsonl"),
        (["replay", "demo", "--think", "-1"], "think is -1; give seconds"),
        (["replay", "demo", "--set", "driver.screenshot=true"], "did you mean screenshots?"),
        (["replay", "calculator"], "try --driver cua-driver"),
    ],
)
def test_bad_input_exits_2_with_the_remedy_and_prints_no_result(cli, arguments, message):
    done = cli(*arguments, expect=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_names_stay_text_in_every_format(write):
    result = api.report(write("names.yaml", HOSTILE))
    assert next(csv.DictReader(io.StringIO(result.render("csv"))))["name"] == "'=1+1"
    assert "<script>" not in result.render("html") + result.render("markdown") + result._repr_html_()
    assert r"a\|b" in result.render("markdown")
    assert "[red]x[/red]" in result.render("table")
    assert "\x1b" not in result.render("table")


@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown", "html"])
@pytest.mark.parametrize(
    ("make", "shows"),
    [
        (api.list, "reactions-native"),
        (lambda: api.report("late-sheet", steps_of=1), "arc"),
        (lambda: api.sweep("arc-vs-cua", vary={"agent.look_rate": "0:1:2"}), "75.59"),
        (lambda: api.tune("late-sheet", policy="none"), "none"),
    ],
)
def test_every_result_has_every_format(make, shows, format):
    assert shows in make().render(format)


def test_a_narrow_terminal_cuts_no_number():
    assert "243,250" in api.report("arc-vs-cua")._render("table", 30, detail=True)
    verdict = api.compare(DATA / "runs/regress/cua-0.34-to-0.37.jsonl")
    for width in range(60, 100):
        assert "unclear" in verdict._render("table", width, True)


def test_each_command_has_a_function_of_the_same_name_and_an_example():
    for name, command in get_command(build_app()).commands.items():
        assert callable(getattr(api, name))
        assert f"costmodel {name}" in command.help


def test_the_apis_own_example_runs():
    assert doctest.testmod(api) == (0, 2)


def test_the_reading_of_logs_can_start_before_numpy_and_the_prices_have_loaded():
    code = "import sys, costmodel._cli.main, costmodel._logs.sessions; costmodel.api.profile; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "genai_prices"} & set(modules)


def test_a_closed_form_report_imports_nothing_heavy():
    code = "import sys, costmodel._cli.main; costmodel.api.report('arc-vs-cua').render(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "mcp", "playwright", "genai_prices", "PIL", "distributed"} & set(modules)
