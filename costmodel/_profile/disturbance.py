"""What the monitor saw, for each variant and each step."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from costmodel._trace.records import DISTURBANCES, KEY_COUNTS, Episode, Variant
from costmodel._trace.summary import mean


def _monitored(variant: Variant, episodes: Sequence[Episode]) -> bool:
    return bool(variant.settings.get("monitor") or any(episode.checks.get("monitored") for episode in episodes))


def disturbance_of(variant: Variant, episodes: Sequence[Episode]) -> dict[str, float | None]:
    """Failed episodes are in the means: they disturbed the user too, and may have failed because they did."""
    checks = [episode.checks for episode in episodes]
    verdicts = Counter(each.get("undisturbed") for each in checks)
    return {
        "monitored": _monitored(variant, episodes),
        "undisturbed": False if verdicts[False] else None if verdicts[None] or not checks else True,
        "disturbed_episodes": verdicts[False] if verdicts[None] < len(checks) else None,
        "unmeasured_episodes": verdicts[None],
        **{key: mean([each[key] for each in checks if each.get(key) is not None]) for key in DISTURBANCES},
    }


def step_disturbance(variant: Variant, episode: Episode) -> dict[int, dict[str, float | None]]:
    """The counts of any step. There are none for what was not asked for."""
    if not _monitored(variant, [episode]):
        return defaultdict(dict)
    checks = episode.checks
    left_out = ("keys_typed",) if variant.settings.get("simulate_user") else KEY_COUNTS
    steps: dict[int, dict[str, float | None]] = defaultdict(
        lambda: {key: None if checks.get(key) is None else 0 for key in DISTURBANCES if key not in left_out}
    )
    for event in episode.named("disturbance"):
        counts = steps[event.step]
        for key, amount in ((event.detail.get("kind", ""), 1), ("cursor_travel_px", event.detail.get("travel_px", 0))):
            if (count := counts.get(key)) is not None:
                counts[key] = count + amount
    return steps
