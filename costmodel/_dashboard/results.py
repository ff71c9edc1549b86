"""What the library makes of a source. Each is worked out once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from costmodel import api
from costmodel._dashboard.sources import Source
from costmodel._show.document import Row
from costmodel._waits.policies import parse_policy


class Profiled(NamedTuple):
    result: api.Profile
    data: Row
    answer: list[str]
    episodes: Sequence[Row]


@lru_cache(8)
def profile(source: Source) -> Profiled:
    result = api.profile(*source.paths, steps=True)
    frame = result.episodes
    episodes = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return Profiled(result, result.to_dict(), result.answer, [{str(k): v for k, v in row.items()} for row in episodes])


@lru_cache(64)
def variant_names(source: Source) -> list[str]:
    return [variant["name"] for variant in profile(source).data["variants"]]


@lru_cache(8)
def calibration(source: Source) -> api.Calibration:
    return api.calibrate(*source.paths)


@lru_cache(16)
def score(source: Source) -> api.Scoreboard:
    return api.score(*source.paths)


@lru_cache(16)
def comparison(runs: tuple[Source, ...], baseline: str, candidate: str, on: str | None) -> api.Comparison:
    return api.compare(*(run.path for run in runs), baseline=baseline, candidate=candidate, on=on)


@lru_cache(16)
def validation(source: Source) -> api.Validation:
    return api.validate(source.paths[0])


def _works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except api.CostmodelError:
        return False
    return True


@lru_cache(256)
def can_score(source: Source) -> bool:
    return _works(lambda: score(source))


@lru_cache(256)
def can_compare(source: Source) -> bool:
    name = variant_names(source)[0]
    return _works(lambda: comparison((source, source), name, name, None))


def can_validate(source: Source) -> bool:
    """It takes a replay under `until` and another wait. A file of any other name would be run as a task."""
    replays = [each for each in profile(source).data["variants"] if each["origin"] == "replay" and each["policy"]]
    kinds = {parse_policy(each["policy"]).needs_expect for each in replays}
    return len(kinds) == 2 and [path.suffix for path in source.paths] == [".jsonl"]
