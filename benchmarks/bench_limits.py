"""Ten times the input should cost about ten times the time, for each kind of input, with its table printed."""

import gc
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.figures import Figure
from costmodel import api
from costmodel._inputs.bundled import DATA
from costmodel._replay.task import load_task

_MOST = 15
_TRIES = 3
_MODEL = "model: {latency_s: 3, output_tokens: 150, prefix_tokens: 15k, prices: {input: 2, output: 10}}\n"
_RUN = [json.loads(line) for line in (DATA / "runs" / "demo-browser.jsonl").read_bytes().splitlines()]
_FIRST = [record for record in _RUN if record.get("episode") == 1]
_HEAD = [record for record in _RUN if "episode" not in record][:2]


def _jsonl(records: list[dict]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def _task(count: int) -> str:
    steps = (f"  - click: {{role: button, name: Save {n}}}\n    expect: {{text: Saved {n}}}\n" for n in range(count))
    return "app: {command: [galculator]}\nsteps:\n" + "".join(steps)


def _variants(count: int) -> str:
    variants = (f"  v{n}: {{driver: {{act_s: {n}ms, observation_tokens: 1300}}}}\n" for n in range(count))
    return _MODEL + "task: {actions: 10}\nvariants:\n" + "".join(variants)


def _steps(count: int) -> str:
    """In a variant, over a top level that has as many."""
    steps = "".join(f"      - {{act_s: {n}ms, ready_s: 0.1}}\n" for n in range(count))
    return f"{_MODEL}task:\n    steps:\n{steps}variants:\n  v:\n    task:\n     steps:\n{steps}"


def _episodes(count: int) -> str:
    return _jsonl(_HEAD + [record | {"episode": n} for n in range(1, count + 1) for record in _FIRST])


def _long_episode(count: int) -> str:
    step = [record for record in _FIRST if record["type"] in ("span", "event") and record["step"] == 2]
    once = [
        record for record in _FIRST if record["type"] == "episode_start" or record.get("name") == "first_observation"
    ]
    later = [
        record | {"step": n} | {key: record[key] + 5 * n for key in ("start_s", "at_s") if key in record}
        for n in range(1, count + 1)
        for record in step
    ]
    variant = _HEAD[1] | {"steps": ["click"] * count}
    return _jsonl([_HEAD[0], variant, *once, *later, _FIRST[-1] | {"wall_s": 5 * count + 10}])


def _stamp(second: int) -> str:
    return f"2026-05-01T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}Z"


def _claude(count: int, stamped: bool) -> list[dict]:
    records = []
    for n in range(count):
        usage = {"input_tokens": 5, "cache_read_input_tokens": 20 * n, "output_tokens": 9}
        use = {"type": "tool_use", "id": f"t{n}", "name": "click", "input": {}}
        call = {"id": f"m{n}", "model": "claude-sonnet-4-6", "content": [use], "usage": usage}
        answer = {"content": [{"type": "tool_result", "tool_use_id": f"t{n}", "content": "done"}]}
        for second, (kind, message) in enumerate([("assistant", call), ("user", answer)], 2 * n):
            place = {"sessionId": "s", "timestamp": _stamp(second)} if stamped else {"session_id": "s"}
            records.append({"type": kind, "message": message, **place})
    return records


def _stream(count: int) -> str:
    result = {"type": "result", "duration_ms": 2000 * count, "duration_api_ms": 1000 * count, "total_cost_usd": 1}
    return _jsonl([*_claude(count, stamped=False), result])


def _codex(count: int) -> str:
    lines = [("turn_context", {"model": "gpt-5"})]
    for n in range(1, count + 1):
        lines += [
            ("response_item", {"type": "function_call", "name": "click", "call_id": str(n)}),
            ("event_msg", {"type": "token_count", "info": {"total_token_usage": {"input_tokens": 100 * n}}}),
            ("response_item", {"type": "function_call_output", "call_id": str(n), "output": "done"}),
        ]
    return _jsonl([{"timestamp": _stamp(n), "type": kind, "payload": each} for n, (kind, each) in enumerate(lines)])


def _otlp(count: int) -> str:
    def span(n: int, values: dict[str, str]) -> dict:
        attributes = [{"key": f"gen_ai.{key}", "value": {"stringValue": value}} for key, value in values.items()]
        times = {"startTimeUnixNano": 10**18 + n * 10**9, "endTimeUnixNano": 10**18 + (n + 1) * 10**9}
        return {"spanId": str(n), "parentSpanId": "0" if n else "", "attributes": attributes, **times}

    kinds = [{"tool.name": "click"}, {"request.model": "gpt-5", "usage.input_tokens": "100"}]
    spans = [span(0, {}), *(span(n, kinds[n % 2]) for n in range(1, 2 * count))]
    return _jsonl([{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}])


def _speedrun(count: int) -> str:
    steps = [{"event": "step", "t_mono_arrive": 2 * n + 1, "dur": 1, "actions": [{}]} for n in range(count)]
    return _jsonl([{"event": "armed", "t_mono": 0}, *steps, {"event": "finished", "t_mono": 2 * count}])


def _trials(count: int) -> str:
    rows = (f"d{n % 4},t{n // 20},{n},{n % 3 > 0},{10 + n % 7},0.{n % 89 + 10}\n" for n in range(count))
    return "driver,task,trial,completed,time_s,cost_usd\n" + "".join(rows)


def _sweep(key: str, format: str, **options: object) -> Callable[[Path], object]:
    return lambda path: api.sweep("arc-vs-cua", vary={key: f"0:1:{path.read_text()}"}, **options).render(format)


def _table(command: Callable[..., api.Result], **options: object) -> Callable[[Path], object]:
    return lambda path: command(path, **options).render("table")


_CASES: list[tuple[str, int, Callable[[int], str], Callable[[Path], object]]] = [
    ("a task's steps", 500, _task, load_task),
    ("a scenario's variants", 30, _variants, _table(api.report)),
    ("a scenario's steps", 100, _steps, _table(api.report, steps_of=1)),
    ("simulated episodes", 20_000, str, lambda path: api.report("slow-app", episodes=path.read_text()).render("table")),
    ("a run's episodes", 100, _episodes, _table(api.profile, detail=True)),
    ("a run's episodes, step by step", 15, _episodes, _table(api.profile, steps=True)),
    ("a run's episodes, scored", 100, _episodes, _table(api.score)),
    ("a run's steps, calibrated", 30, _long_episode, _table(api.calibrate)),
    ("a transcript's calls", 2000, lambda count: _jsonl(_claude(count, stamped=True)), _table(api.profile)),
    ("a stream-json log's calls", 2000, _stream, _table(api.profile)),
    ("a Codex rollout's calls", 2000, _codex, _table(api.profile)),
    ("an OpenTelemetry export's calls", 1000, _otlp, _table(api.profile)),
    ("a cua-speedrun log's steps", 2000, _speedrun, _table(api.profile)),
    ("a CSV's trials", 2000, _trials, _table(api.score)),
    ("a grid's points, as CSV", 1000, str, _sweep("driver.act_s", "csv")),
    ("a grid's simulated points", 10, str, _sweep("app.ready_s", "table", episodes=100)),
]


def _seconds(path: Path, content: str, use: Callable[[Path], object]) -> float:
    """The least processor time, which other work on the machine disturbs least."""
    path.write_text(content, encoding="utf-8")
    taken = []
    for _ in range(_TRIES):
        gc.collect()
        start = time.process_time()
        use(path)
        taken.append(time.process_time() - start)
    return min(taken)


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for what, count, make, use in _CASES:
            small_s, large_s = _seconds(path, make(count), use), _seconds(path, make(10 * count), use)
            measured = f"{large_s / small_s:.1f}× ({small_s:.2f} to {large_s:.2f} s)"
            yield Figure(
                f"{what}: {count:,} to {10 * count:,}", measured, f"{_MOST}× or less", large_s <= _MOST * small_s
            )
