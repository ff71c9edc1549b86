"""Variants side by side: where the seconds and dollars go, and how much episodes differ."""

from collections.abc import Mapping, Sequence

from costmodel._profile.parts import Spread, Stack
from costmodel._show.chart import TIMES, TOKENS, Axis, Chart, Datum, Layer, bar, by_variant
from costmodel._show.document import Row
from costmodel._show.words import amount, axis_title


def basis_note(measure: str, variants: Sequence[Row]) -> str:
    def of(key: str) -> str:
        return " or ".join(dict.fromkeys(each["basis"][key] for each in variants if each["basis"][key]))

    if of("agent_s") == of("device_s") == "modelled":
        return "Modelled."
    subjects = (
        {"agent_s": "Agent time is", "device_s": "Device time is"}
        if measure == "time"
        else {"tokens": "Priced from tokens that are"}
    )
    return " ".join(f"{subject} {of(key)}." for key, subject in subjects.items() if of(key))


def stack_chart(measure: str, variants: Sequence[Row], stacks: Sequence[Stack]) -> Chart | None:
    if not any(stack.parts for stack in stacks):
        return None
    kinds = TIMES if measure == "time" else TOKENS | {"unknown": TIMES["unknown"]}
    boxes, totals = [], []
    for row, (variant, stack) in enumerate(zip(variants, stacks, strict=True)):
        for part in stack.parts:
            label = kinds[part.kind][0]
            tip = {"Variant": variant["name"], "Part": label, "Amount": amount(measure, part.amount)}
            boxes.append(bar(row, part.start, part.end, label, tip | {"Share": f"{part.share:.1%}"}))
        missing = "every episode failed" if variant["failed"] == variant["episodes"] else "unknown"
        totals.append(
            Datum(stack.total or 0, row, text=missing if stack.total is None else amount(measure, stack.total))
        )
    failures = " Failed episodes are left out." if any(variant["failed"] for variant in variants) else ""
    return Chart(
        f"Where the {'seconds' if measure == 'time' else 'dollars'} go",
        Axis(axis_title(measure, "of the mean episode")),
        Axis(names=[variant["name"] for variant in variants]),
        [Layer("box", boxes), Layer("text", totals)],
        dict(kinds.values()),
        basis_note(measure, variants) + failures,
    )


def spread_chart(measure: str, variants: Sequence[Row], spreads: Mapping[str, Spread | None]) -> Chart:
    """A few episodes are shown as they are: percentiles of three would claim too much."""
    boxes, whiskers, medians, dots, labels = [], [], [], [], []
    for row, (name, spread) in enumerate(spreads.items()):
        if spread is None:
            labels.append(Datum(0, row, text="unknown"))
        elif spread.episodes:
            tips = [{"Variant": name, "Episode": amount(measure, value)} for value in spread.episodes]
            dots += [Datum(value, row, series=name, tip=tip) for value, tip in zip(spread.episodes, tips, strict=True)]
            labels.append(Datum(max(spread.episodes), row, text=f"mean {amount(measure, spread.mean)}"))
        else:
            at = spread.percentiles
            tip = {"Variant": name, "Episodes": f"{spread.size:,}", "Mean": amount(measure, spread.mean)}
            tip |= {f"{rank}th percentile": amount(measure, value) for rank, value in at.items()}
            whiskers.append(Datum(at[5], row, at[95], series=name, tip=tip))
            boxes.append(bar(row, at[25], at[75], name, tip))
            medians.append(bar(row, at[50], at[50], None, tip))
            labels.append(Datum(at[95], row, text=f"median {amount(measure, at[50])}"))
    notes = ["A box holds the middle half of the episodes, and its line 90% of them."] if boxes else []
    notes += ["A dot is one episode."] if dots else []
    marks = (Layer("stroke", whiskers), Layer("box", boxes), Layer("stroke", medians), Layer("dot", dots))
    return Chart(
        f"How much the {measure} varies",
        Axis(axis_title(measure, "of an episode")),
        Axis(names=list(spreads)),
        [*marks, Layer("text", labels)],
        by_variant(spreads),
        " ".join([*notes, basis_note(measure, variants)]),
        keyed=False,
    )
