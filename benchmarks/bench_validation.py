"""The largest errors of prediction in each real replay under `data/runs/`. Nothing is replayed."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from costmodel import api
from costmodel._inputs.bundled import DATA


def run() -> Iterator[Figure]:
    replays = sorted(set((DATA / "runs").glob("*.jsonl")) - set((DATA / "runs").glob("pixel-agent*")))
    for path in [*replays, DATA / "runs" / "drivers" / "demo-web.jsonl"]:
        result = api.validate(path)
        worst = result.variants.filter(like="error.").abs().max()
        shares = {"time": "time_s", "calls": "model_calls", "cost": "cost_usd", "device": "device_s"}
        errors = [f"{name} {worst[f'error.{key}.share']:.1%}" for name, key in shares.items()]
        errors.append(f"stale looks {worst['error.stale_looks.difference']:.2f}")
        yield Figure(path.stem, ", ".join(errors), "validate's tolerance", result.within)
