"""The answer that opens a page, in a sentence or two."""

from collections.abc import Mapping, Sequence

from costmodel._predict.report_wording import comparisons
from costmodel._profile.breakdown_wording import loss_cause
from costmodel._profile.run_wording import finding
from costmodel._profile.worst_steps import WorstSteps
from costmodel._show.document import Row, mean_count
from costmodel._show.words import dollars, joined, seconds

_WHERE = {
    "agent_s": "in the model",
    "device_s": "on the device",
    "human_s": "waiting for a person",
    "other_s": "outside any call",
}
_WHERE_IN_A_STEP = _WHERE | {"act_s": "acting", "wait_s": "waiting", "observe_s": "looking"}


def figures_sentence(variant: Row, verbs: tuple[str, str]) -> str:
    if variant["failed"] == variant["episodes"]:
        return f"“{variant['name']}”: no episode succeeded."
    time = "an unknown time" if variant["time_s"] is None else seconds(variant["time_s"])
    cost = "an unknown amount" if variant["cost_usd"] is None else dollars(variant["cost_usd"])
    text = f"“{variant['name']}” {verbs[0]} {time} and {verbs[1]} {cost} an episode"
    if variant["agent_s"] is not None and variant["device_s"] is not None:
        shown = [key for key in _WHERE if key in ("agent_s", "device_s") or (variant[key] or 0) >= 0.05]
        text += f", with {joined([f'{seconds(variant[key])} {_WHERE[key]}' for key in shown])}"
    return f"{text}."


def failure_lines(variants: Sequence[Row]) -> list[str]:
    failing = [f"{v['failed']:,} of {v['episodes']:,} for “{v['name']}”" for v in variants if v["failed"]]
    return [f"Failed episodes, which the means leave out: {'; '.join(failing)}."] if failing else []


def report_answer(data: Row) -> list[str]:
    variants = data["variants"]
    first = f"As modelled, {figures_sentence(variants[0], ('takes', 'costs'))}"
    return [first, *comparisons(variants), *failure_lines(variants)]


def _step(step: Row, places: Mapping[int, str]) -> str:
    label = f" ({step['label']})" if step["label"] else ""
    number = step["episode"]
    return f"step {step['step']:,}{label}{f' of {places[number]}' if len(places) > 1 else ''}"


def _causes(step: Row) -> str:
    causes = []
    if step["stale_looks"]:
        causes.append(f"It looked before the app was ready, and so took {step['model_calls']:g} model calls.")
    if loss := step["loss"]:
        causes.append(f"Its call paid again for {loss['tokens']:,.0f} cached tokens: {loss_cause(loss)}.")
    return "".join(f" {cause}" for cause in causes)


def _worst(worst: WorstSteps, places: Mapping[int, str]) -> list[str]:
    slowest, costliest = worst
    lines = []
    if slowest:
        part = f"{seconds(slowest[slowest['largest']])} {_WHERE_IN_A_STEP[slowest['largest']]}"
        person = ", not counting the wait for a person" if slowest["human_s"] else ""
        both = costliest and (costliest["episode"], costliest["step"]) == (slowest["episode"], slowest["step"])
        lines.append(
            f"The slowest{' and costliest' if both else ''} is {_step(slowest, places)}: {seconds(slowest['own_s'])}"
            f"{person}, with {part}.{_causes(slowest)}"
        )
        costliest = None if both else costliest
    if costliest:
        lines.append(
            f"The costliest is {_step(costliest, places)}: {dollars(costliest['cost_usd'])}.{_causes(costliest)}"
        )
    return lines


def _model_calls(variant: Row) -> list[str]:
    """What only a log or a live agent can show."""
    lines = []
    if variant["first_token_s"] is not None:
        lines.append(f"A call's first token came after {seconds(variant['first_token_s'])}, on average.")
    losses = (variant["breakdown"] or {}).get("cache_losses")
    if losses and losses["count"]:
        cost = "" if losses["cost_usd"] is None else f", which cost {dollars(losses['cost_usd'])}"
        lines.append(f"The cache was missed in {mean_count(losses['count'])} of an episode's calls{cost}.")
    return [" ".join(lines)] if lines else []


def run_answer(data: Row, worst: WorstSteps, places: Mapping[int, str]) -> list[str]:
    """`places` names each episode."""
    variants = data["variants"]
    lines = (finding(data) or "").splitlines()
    shown = [each for each in variants if each["name"] == data["fastest"]] if lines else variants
    lines += [figures_sentence(variant, ("took", "cost")) for variant in shown]
    lines += _worst(worst, places) + (_model_calls(variants[0]) if len(variants) == 1 else [])
    if len(variants) == 1 and variants[0]["advice"]:
        lines.append(f"The first change to try, as modelled: {variants[0]['advice'][0]['what'].rstrip('.')}.")
    return lines + failure_lines(variants)
