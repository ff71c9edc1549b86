"""What the library makes of a source. Each is worked out once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from costmodel import api
from costmodel._dashboard.sources import Source
from costmodel._show.document import Row
from costmodel._waits.policies import parse_policy


class Profiled(NamedTuple):
    """With what takes too long to ask of a long run at each redraw."""

    result: api.Profile
    title: str
    answer: list[str]
    episodes: Sequence[Row]
    slowest_step: tuple[int, int] | None


@lru_cache(8)
def profile(source: Source) -> Profiled:
    result = api.profile(source.path, steps=True)
    episodes = [{str(key): value for key, value in row.items()} for row in result.episodes.to_dict("records")]
    return Profiled(result, result.title, result.answer, episodes, result.slowest_step)


@lru_cache(8)
def calibration(source: Source) -> api.Calibration:
    return api.calibrate(source.path)


@lru_cache(16)
def score(source: Source) -> api.Scoreboard:
    return api.score(source.path)


@lru_cache(16)
def validation(source: Source) -> api.Validation:
    return api.validate(source.path)


def can_validate(source: Source) -> bool:
    """It takes a replay under `until` and another wait. A file of any other name would be run as a task."""
    variants = profile(source).result.data.variants
    kinds = {parse_policy(each.policy).needs_expect for each in variants if each.origin == "replay" and each.policy}
    return len(kinds) == 2 and source.path.suffix == ".jsonl" and source.path.is_file()
