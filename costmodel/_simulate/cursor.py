"""When cua-driver's animated cursor (0.34 and later) reaches its target, which is when the click fires."""

from typing import Any

import numpy as np

from costmodel._scenario.inputs import CursorStyle

_ARRIVED_PT = 1.0
_FITTS_SCALE = {"signature_arc": 1.1, "comet_swoop": 1.15, "spring_settle": 1.35}
_PHASE = np.linspace(0, 1, 2001)
_MINIMUM_JERK = _PHASE**3 * (10 - 15 * _PHASE + 6 * _PHASE**2)


def arrival_s(style: CursorStyle, distance_pt: Any, target_pt: Any) -> Any:
    """Paths are taken as straight, and eased styles as minimum-jerk moves with no overshoot."""
    moves = distance_pt > _ARRIVED_PT
    distance_pt = np.maximum(distance_pt, _ARRIVED_PT)
    if style == "magnetic":
        return _magnetic_s(distance_pt) * moves
    if style == "classic":
        return _classic_s(distance_pt) * moves
    phase = np.interp(1 - _ARRIVED_PT / distance_pt, _MINIMUM_JERK, _PHASE)
    return _animation_ms(style, distance_pt, target_pt) / 1000 * phase * moves


def _animation_ms(style: CursorStyle, distance_pt: Any, target_pt: Any) -> Any:
    bits = np.log2(distance_pt / target_pt + 1)
    if style in _FITTS_SCALE:
        return np.clip(150 + 120 * bits, 300, 1000) * _FITTS_SCALE[style]
    if style == "adaptive":
        plain = np.clip(50 + 150 * bits, 180, 1400)
        sweep = np.clip(350 + 0.35 * distance_pt, 450, 1100)
        return np.where(target_pt < 16, 1.2 * plain, np.where(distance_pt > 900, sweep, plain))
    return {"fixed": 1430, "reduced": 120}[style]


def _magnetic_s(distance_pt: Any) -> Any:
    """Speeds up, cruises, and brakes to the edge of the magnet. The snap is taken at its entry speed."""
    acceleration, top_speed, entry_speed, radius_pt = 7000, 1500, 300, 40
    approach_pt = np.maximum(distance_pt - radius_pt, entry_speed**2 / (2 * acceleration))
    peak = np.minimum(top_speed, np.sqrt(acceleration * approach_pt + entry_speed**2 / 2))
    ramps_pt = (2 * peak**2 - entry_speed**2) / (2 * acceleration)
    snap_s = np.maximum(distance_pt - approach_pt - _ARRIVED_PT, 0) / entry_speed
    return (2 * peak - entry_speed) / acceleration + (approach_pt - ramps_pt) / peak + snap_s


def _classic_s(distance_pt: Any) -> Any:
    """A lower bound: the real path curves. Speed is taken as linear in distance on each half."""
    start, peak, end = 300, 900, 200
    return distance_pt / 2 * (np.log(peak / start) / (peak - start) + np.log(peak / end) / (peak - end))
