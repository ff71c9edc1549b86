"""The answer that opens a page, in a sentence or two."""

from collections.abc import Sequence

from costmodel._views.document import Row
from costmodel._views.report import comparisons
from costmodel._views.run import finding
from costmodel._views.score import ranked_count, written_interval
from costmodel._views.words import dollars, joined, seconds


def _figures(variant: Row, verbs: tuple[str, str]) -> str:
    if variant["failed"] == variant["episodes"]:
        return f"“{variant['name']}”: no episode succeeded."
    time = "an unknown time" if variant["time_s"] is None else seconds(variant["time_s"])
    cost = "an unknown amount" if variant["cost_usd"] is None else dollars(variant["cost_usd"])
    text = f"“{variant['name']}” {verbs[0]} {time} and {verbs[1]} {cost} an episode"
    if variant["agent_s"] is not None and variant["device_s"] is not None:
        text += f", with {seconds(variant['agent_s'])} in the model and {seconds(variant['device_s'])} on the device"
    return f"{text}."


def _failures(variants: Sequence[Row]) -> list[str]:
    failing = [f"{v['failed']:,} of {v['episodes']:,} for “{v['name']}”" for v in variants if v["failed"]]
    return [f"Failed episodes, which the means leave out: {'; '.join(failing)}."] if failing else []


def report_answer(data: Row) -> list[str]:
    variants = data["variants"]
    first = f"As modelled, {_figures(variants[0], ('takes', 'costs'))}"
    return [first, *comparisons(variants), *_failures(variants)]


def run_answer(data: Row) -> list[str]:
    variants = data["variants"]
    lines = (finding(data) or "").splitlines()
    shown = [each for each in variants if each["name"] == data["fastest"]] if lines else variants
    lines += [_figures(variant, ("took", "cost")) for variant in shown]
    if len(variants) == 1 and variants[0]["advice"]:
        lines.append(f"The first change to try, as modelled: {variants[0]['advice'][0]['what'].rstrip('.')}.")
    return lines + _failures(variants)


def score_answer(data: Row) -> list[str]:
    first, *others = data["variants"]
    if first["score"] is None:
        return ["No trial was judged, so there is no ranking."]
    count = ranked_count(data, first)
    tied = [each["name"] for each in others if each["score"] == first["score"]]
    place = "scores" if not others else f"shares the top score with {joined(tied)}, at" if tied else "leads, with"
    counted = (
        f" ({count['passed']} of {count['trials']}; 95% interval {written_interval(count)})"
        if count["interval"]
        else ""
    )
    lines = [f"{first['name']} {place} {first['score']:.1%}{counted}."]
    verdicts = {
        "significant": "Its lead over {} is significant.",
        "these_tasks_only": "Its lead over {} holds on these tasks, but may not on others.",
        "not_significant": "Its score is not significantly better than that of {}.",
    }
    pairs = [pair for pair in data["differences"] if pair["of"] == "score" and pair["ahead"] == first["name"]]
    for verdict, sentence in verdicts.items():
        if behind := [pair["behind"] for pair in pairs if pair["verdict"] == verdict]:
            lines.append(sentence.format(joined(behind)))
    return lines
