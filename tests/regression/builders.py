"""Runs whose launches take the times that a test asks for."""

from typing import NamedTuple

from costmodel._trace.records import EpisodeEnd, EpisodeStart, Header, Span, Trace, Variant
from costmodel._trace.run_file import RunWriter


class Timed(NamedTuple):
    """One episode: the time of each step's click, and of each look."""

    clicks: tuple = (1.0,)
    look_s: float = 0
    stale: int = 0
    failed: bool = False


def records(sides, paired=True, one_launch=False, tools=("click", "look"), **fields):
    """`sides` maps a variant's name to its episodes, each a `Timed` or just a number of seconds."""
    defaults = {"driver": "d", "policy": "none", "task": "form", "task_hash": "1"}
    yield from (Variant(name, **defaults | fields) for name in sides)
    number = 0
    for name, episodes in sides.items():
        for pair, given in enumerate(episodes, 1):
            timed, number, now = given if isinstance(given, Timed) else Timed((given,)), number + 1, 0.0
            yield EpisodeStart(number, name, 1 if one_launch else number, pair if paired else None)
            for step, click_s in enumerate(timed.clicks, 1):
                looks = [("observe", timed.look_s, tools[1], "stale")] * (timed.stale if step == 1 else 0)
                for kind, seconds, tool, outcome in [
                    ("model", 0.5, None, None),
                    ("act", click_s, tools[0], "done"),
                    *looks,
                    ("observe", timed.look_s, tools[1], "fresh"),
                ]:
                    yield Span(number, step, kind, now, seconds, "measured", outcome, tool=tool)
                    now += seconds
            yield EpisodeEnd(number, now, timed.failed)


def trace(sides, **options):
    built = Trace()
    for record in records(sides, **options):
        built.add(record)
    return built


def run_file(path, sides, machine=None, **options):
    with RunWriter(path) as run:
        for record in records(sides, **options):
            run.add(record)
    if machine:
        ours = Header.now().machine["id"]
        path.write_text(path.read_text().replace(ours, machine))
    return path


def pairs(baseline, candidate):
    return {"baseline": baseline, "candidate": candidate}
