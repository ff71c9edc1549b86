"""A fitted latency, as a scenario's `model` section spells it."""

import numpy as np

from costmodel._analysis.profile.latency_fit import Flags, fit_calls, is_timed
from costmodel._analysis.profile.rounds import Rounds
from costmodel._scenario.distributions import few_samples


def latency_inputs(rounds: Rounds, calls: Flags) -> dict[str, object]:
    """Empty where the calls do not show that their time depends on their tokens."""
    if not is_timed(rounds)[calls].mean() > 0.9:
        return {}
    calls = calls & is_timed(rounds)
    each_s, fixed_s = fit_calls(rounds, calls)
    terms = {
        "input_tokens_per_s": each_s.input and 1 / each_s.input,
        "input_slowdown_s": each_s.input_by_context,
        "tokens_per_s": each_s.output and 1 / each_s.output,
        "output_slowdown_s": each_s.output_by_context,
    }
    kept: dict[str, object] = {key: float(f"{value:.4g}") for key, value in terms.items() if value}
    if not kept:
        return {}
    # The scatter about the fit goes with the fixed part. None can be negative, so the rest shrink to keep the mean.
    samples, mean_s = np.maximum(few_samples(fixed_s), 0), max(float(fixed_s.mean()), 0)
    samples *= mean_s / (samples.mean() or 1)
    fixed = {"samples": samples.round(4).tolist()} if np.ptp(samples) >= 1e-3 else round(mean_s, 4)
    source = f"the times of {calls.sum():,} calls, with up to {rounds.bills.prompt[calls].max():,.0f} tokens of context"
    if not (each_s.input_by_context and each_s.output_by_context):
        source += "; a longer context may slow it more than these could show"
    return {
        key: {"value": value, "basis": "fitted", "source": source}
        for key, value in ({"first_token_s": fixed} | kept).items()
    }
