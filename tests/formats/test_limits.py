"""Past a limit the refusal is clear, and comes within 1 GB of memory and a few seconds of processor time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from costmodel import api
from costmodel._inputs import limits as _limits
from tests.formats.test_v1 import V1

BASE = "model: {latency_s: 3}\n"
TEN = BASE + "task: {actions: 10}\n"
HEADER, VARIANT = (V1 / "run.jsonl").read_text().splitlines(keepends=True)[:2]
LOG = '{"type":"user","timestamp":"2026-05-01T00:00:00Z","message":{"content":"go"}}\n'
CSV = "driver,task,trial,completed\n"
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
CHAIN = [
    {"spanId": str(n), "parentSpanId": str(n + 1), "startTimeUnixNano": 1, "endTimeUnixNano": 2} for n in range(1100)
]


def variants(count):
    return "variants:\n" + "".join(f"  v{n}: {{driver: {{act_s: {n}}}}}\n" for n in range(count))


def grid(**counts):
    return {"vary": {key.replace("__", "."): f"0:1:{count}" for key, count in counts.items()}}


# The limit, the command, the start of the file, the size to which a hole stretches it, and the command's options.
CASES = {
    "a huge scenario": ("YAML_BYTES", "report", TEN, 3 * 10**9, {}),
    "an alias bomb": ("YAML_VALUES", "report", BOMB, 0, {}),
    "a long text under many aliases": ("YAML_BYTES", "report", f"a: &a {'x' * 10**5}\nb: [{'*a, ' * 10**4}]", 0, {}),
    "deep YAML": ("NESTING", "report", "a: " + "[" * 200, 0, {}),
    "deep aliases": (
        "NESTING",
        "report",
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
        0,
        {},
    ),
    "a scenario's steps": ("STEPS", "report", BASE + f"task: {{steps: [{'{}, ' * 10_001}]}}", 0, {}),
    "a task's steps": ("STEPS", "replay", f"app: {{command: x}}\nsteps: [{'{}, ' * 10_001}]", 0, {}),
    "actions": ("ACTIONS", "report", BASE + "task: {actions: 1e9}", 0, {}),
    "variants": ("VARIANTS", "report", TEN + variants(1001), 0, {}),
    "variants by waits": ("VARIANTS", "report", TEN + variants(501), 0, {"wait": ["none", "arc"]}),
    "variants by steps": (
        "MERGED_VALUES",
        "report",
        BASE + f"task: {{steps: [{'{}, ' * 999}]}}\n" + variants(600),
        0,
        {},
    ),
    "episodes": ("EPISODES", "report", TEN, 0, {"episodes": "1e9"}),
    "episodes by actions": ("SIMULATED_ACTIONS", "report", BASE + "task: {actions: 10k}", 0, {"episodes": "1m"}),
    "episodes by variants": ("SIMULATED_ACTIONS", "report", TEN + variants(60), 0, {"episodes": "1m"}),
    "frames": ("FRAMES", "report", TEN + "wait: stable-frames:every_s=1ms,cap_s=1h", 0, {}),
    "axes": ("AXES", "sweep", TEN, 0, grid(**{f"input{n}": 1 for n in range(11)})),
    "a grid": ("GRID_POINTS", "sweep", TEN, 0, grid(model__latency_s="1e11")),
    "a grid by variants": ("GRID_POINTS", "sweep", TEN + variants(3), 0, grid(model__latency_s="1m")),
    "look rates by actions": (
        "SIMULATED_ACTIONS",
        "sweep",
        BASE + "task: {actions: 10k}\ndriver: {returns_state: false}",
        0,
        grid(agent__look_rate="60k"),
    ),
    "simulated points": ("SIMULATED_POINTS", "sweep", TEN, 0, grid(app__ready_s="30k")),
    "points by steps": (
        "SIMULATED_VALUES",
        "sweep",
        BASE + f"task: {{steps: [{'{}, ' * 999}]}}",
        0,
        grid(app__ready_s="9k"),
    ),
    "variants of a sweep": ("COMPARED_VARIANTS", "sweep", TEN + variants(101), 0, grid(model__latency_s=2)),
    "a huge run file": ("RUN_BYTES", "profile", HEADER, 3 * 10**9, {}),
    "a run file's line": ("LINE_BYTES", "profile", HEADER, 150 * 10**6, {}),
    "a deep run file": (
        "NESTING",
        "profile",
        HEADER + VARIANT.replace('"events"', '"events","a":' + "[" * 60 + "]" * 60),
        0,
        {},
    ),
    "a huge log": ("LOG_BYTES", "profile", LOG, 5 * 10**9, {}),
    "a log's line": ("LINE_BYTES", "profile", LOG, 3 * 10**9, {}),
    "a JSON document": ("LINE_BYTES", "profile", "[\n" + "  1,\n" * 1000, 3 * 10**9, {}),
    "deep spans": (
        "SPAN_NESTING",
        "profile",
        json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": CHAIN}]}]}),
        0,
        {},
    ),
    "a huge CSV": ("CSV_BYTES", "score", CSV, 3 * 10**9, {}),
    "trials": ("TRIALS", "score", CSV + "a,t,,1\n" * 200_001, 0, {}),
    "columns": ("COLUMNS", "score", CSV.strip() + ",x" * 10**5, 0, {}),
    "drivers": ("COMPARED_VARIANTS", "score", CSV + "".join(f"d{n},t,1,1\n" for n in range(101)), 0, {}),
}
CAPPED = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from costmodel import api
for command, path, options in json.load(sys.stdin):
    start, said = time.process_time(), "not refused"
    try:
        getattr(api, command)(path, **options)
    except Exception as error:
        said = str(error) if isinstance(error, api.InputError) else repr(type(error))
    print(json.dumps([said, time.process_time() - start]))
"""


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder, calls = tmp_path_factory.mktemp("limits"), []
    for number, (_, command, start, size, options) in enumerate(CASES.values()):
        (path := folder / str(number)).write_text(start)
        os.truncate(path, size or len(start))
        calls.append([command, str(path), options])
    # Each of numpy's threads reserves address space that it never uses.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], input=json.dumps(calls), capture_output=True, text=True, env=env
    )
    assert done.returncode == 0, done.stderr
    for path in folder.iterdir():
        path.unlink()
    return dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to RLIMIT_AS")
@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_and_told_the_limit(refusals, case):
    said, seconds = refusals[case]
    assert f"the limit is {getattr(_limits, CASES[case][0]).most:,}" in said
    assert len(said) < 400
    assert seconds < 10


def test_a_log_line_that_is_nested_too_deeply_is_left_out_with_a_warning(write):
    call = LOG.replace("user", "assistant")
    log = write("log.jsonl", LOG + call + '{"type":"user","x":' + "[" * 10**5 + "]" * 10**5 + "}\n")
    assert "1 damaged line" in api.profile(log).warnings[0]


def test_the_manual_states_every_limit_as_it_is():
    rows = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text("utf-8").splitlines()
    stated = {
        tuple(cell.strip() for cell in row.split("|")[1:3]) for row in rows if row[2:3].isdigit() and row[0] == "|"
    }
    limits = [each for each in vars(_limits).values() if isinstance(each, _limits.Limit)]
    assert stated == {(f"{limit.most:,}", limit.unit) for limit in limits}
