"""The scoreboard: scores with their intervals, disturbance, and the frontier."""

from collections.abc import Sequence
from functools import partial

from costmodel._profile.disturbance_wording import SCREEN_TITLES
from costmodel._score.scoreboard import ScoreData
from costmodel._score.wording import written_interval
from costmodel._show.chart import BAR, FIRST, NEUTRAL, Axis, Chart, Charts, Datum, Layer, bar, by_variant
from costmodel._show.words import MEASURES, amount, axis_title, joined

_SCORES = {"full_pass": "Full passes", "completed": "Trials completed", "partial_credit": "Partial credit"}


def score_charts(data: ScoreData) -> Charts:
    frontiers: Charts = {f"{measure}_frontier": partial(_frontier_chart, measure, data) for measure in MEASURES}
    return {"scores": partial(_scores_chart, data), "disturbance": partial(_disturbance_chart, data), **frontiers}


def _measure(data: ScoreData) -> str:
    return _SCORES["completed" if data.rules == ["completed"] else data.ranked_by]


def _source(data: ScoreData) -> str:
    return " As reported by its source." if data.board else ""


def _scores_chart(data: ScoreData) -> Chart:
    strokes, dots, labels = [], [], []
    for row, variant in enumerate(data.variants):
        score, count = variant.score, variant.passes(data.ranked_by)
        if score is None:
            labels.append(Datum(0, row, text="unmeasured"))
            continue
        tip, text, end = {"Variant": variant.name, "Score": f"{score:.1%}"}, f"{score:.1%}", score
        if count.interval:
            tip |= {"Passed": f"{count.passed}/{count.trials}", "95% interval": written_interval(count) or ""}
            text, (start, end) = f"{text} ({tip['Passed']})", count.interval
            strokes.append(Datum(start, row, end, series="Score", tip=tip))
        dots.append(Datum(score, row, series="Score", tip=tip))
        labels.append(Datum(end, row, text=text))
    return Chart(
        "Who passes most" if strokes else "Who scores most",
        Axis(f"{_measure(data)} (%)", ticks="percent", include=(0, 1)),
        Axis(names=[variant.name for variant in data.variants]),
        [Layer("stroke", strokes), Layer("dot", dots), Layer("text", labels)],
        {"Score": FIRST},
        ("A line is the 95% Wilson interval." if strokes else "These scores have no interval.") + _source(data),
        row_px=28,
        keyed=False,
    )


def _disturbance_chart(data: ScoreData) -> Chart | None:
    variants = data.variants
    kinds = {
        key: title
        for key, title in SCREEN_TITLES.items()
        if key != "cursor_travel_px" and any(each.disturbance[key] is not None for each in variants)
    }
    if not kinds:
        return None
    boxes, labels, half = [], [], 1.35 * BAR / len(kinds)
    for row, variant in enumerate(variants):
        for position, (key, title) in enumerate(kinds.items()):
            at, count = row + half * (2 * position + 1 - len(kinds)), variant.disturbance[key]
            text = "unmeasured" if count is None else f"{'≥' * (key in variant.disturbance_floors)}{count:,.0f}"
            tip = {"Variant": variant.name, "What": title, "Count": text, "Trials": str(variant.trials or "–")}
            boxes.append(bar(at, 0, count or 0, title, tip, 0.9 * half))
            labels.append(Datum(count or 0, at, text=text))
    uneven = " The variants ran different numbers of trials." if len({each.trials for each in variants}) > 1 else ""
    return Chart(
        "How much each disturbs the user",
        Axis("Events, summed over the trials", ticks="whole", include=(0, 1)),
        Axis(names=[variant.name for variant in variants]),
        [Layer("box", boxes), Layer("text", labels)],
        by_variant(SCREEN_TITLES.values()),
        f"Fewer is better.{uneven}{_source(data)}",
        row_px=max(30, 19 * len(kinds)),
    )


def _kept_apart(labels: Sequence[Datum]) -> list[Layer]:
    """The labels of some dots.

    A label that would cover a dot or another label drops until it is clear, on a line from its dot.
    """
    dots = [(label.x, label.y or 0) for label in labels]
    xs, ys = zip(*dots, strict=True)
    wide, tall = 0.05 * max(xs), 0.06 * (max(ys) - min(ys) or 0.1)
    placed: list[tuple[float, float]] = []
    leaders, moved = [], []
    for label, (x, dot_y) in sorted(zip(labels, dots, strict=True), key=lambda pair: -pair[0].x):
        y, in_the_way = dot_y, [dot for dot in dots if dot[0] > x] + placed
        while any(other_x - x <= wide and abs(other_y - y) < 0.95 * tall for other_x, other_y in in_the_way):
            y -= tall
        placed.append((x, y))
        moved.append(label._replace(y=y))
        leaders += [Datum(x, dot_y, x, y), Datum(x, y, x + wide / 8, y)] if y != dot_y else []
    return [Layer("leader", leaders), Layer("text", moved)]


def _frontier_chart(measure: str, data: ScoreData) -> Chart | None:
    frontier = data.frontier
    # The frontier is then of the shared tasks, and the variants' own figures are of others.
    if not frontier or measure not in frontier.of or any(v.tasks > frontier.tasks for v in data.variants):
        return None
    partial_credit, unit = data.ranked_by == "partial_credit", MEASURES[measure][1].lower()
    key = f"{measure}_{unit}" if partial_credit else f"{measure}_per_success_{unit}"
    dots, rings, labels, unplaced, colours = [], [], [], [], {}
    for place, variant in enumerate(data.variants, 1):
        spent = getattr(variant, key)
        if variant.score is None or spent is None:
            unplaced.append(variant.name)
            continue
        series, floor = f"{place}. {variant.name}", getattr(variant, f"{measure}_is_floor")
        series += " (a floor)" * floor
        unbeaten = variant.name in frontier.variants
        tip = {"Variant": variant.name, "Score": f"{variant.score:.1%}"}
        tip |= {MEASURES[measure][0]: "≥" * floor + amount(measure, spent)}
        dot = Datum(spent, variant.score, series=series, tip=tip | {"Frontier": "yes" if unbeaten else "no"})
        dots.append(dot)
        rings += [dot._replace(series=None)] if unbeaten else []
        labels.append(dot._replace(series=None, text=str(place)))
        colours[series] = FIRST if unbeaten else NEUTRAL
    if not dots:
        return None
    left_out = f" Left out, with no success or no figure: {joined(unplaced)}." if unplaced else ""
    return Chart(
        f"Score against {measure}",
        Axis(axis_title(measure, "of a trial" if partial_credit else "for each success")),
        Axis(f"{_measure(data)} (%)", ticks="percent", include=(0, 1)),
        [*_kept_apart(labels), Layer("dot", dots), Layer("ring", rings)],
        colours,
        f"Up and to the left is better. A ring marks the frontier: no other variant beats it outright on "
        f"{joined(frontier.of)}. The differences may not be significant.{left_out}{_source(data)}",
    )
