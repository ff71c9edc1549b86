"""The scoreboard as a document: the ranking, what was spent, and which differences are significant."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import structs

from costmodel._profile.disturbance_wording import KEY_TITLES, SCREEN_TITLES, UNMEASURED
from costmodel._profile.summary_wording import VARIANT
from costmodel._score.differences import Difference
from costmodel._score.scoreboard import BoardSource, Frontier, ScoreData
from costmodel._score.tally import Passes, ScoredVariant
from costmodel._show.document import (
    COUNT,
    SECONDS,
    USD,
    WHOLE,
    Block,
    Column,
    Heading,
    Note,
    Table,
    answer,
    in_role,
    where_any,
    where_known,
)
from costmodel._show.inputs import InputRow, input_tables
from costmodel._show.words import counted, joined

# Which differences on a scoreboard are significant.

_MOST_PAIRS_LISTED = 6
_VERDICTS = {
    "significant": "significant",
    "these_tasks_only": "these tasks only",
    "not_significant": "not significant",
}
_LEADS = {
    "score": ("Who passes more often", "passes more often than"),
    "time": ("Who is faster, counting only the trials that passed", "has faster passes than"),
    "cost": ("Who is cheaper, counting every trial", "is cheaper than"),
}
_ONLY_PASSES = (
    "Differences in time count only the trials that passed. Those in cost count every trial, and must hold among the "
    "passes too. A variant that often fails can lead in either, and still spend the most for each success."
)


def difference_blocks(data: ScoreData) -> list[Block]:
    tested = [pair for pair in data.differences if pair.verdict != "untested"]
    groups = {of: list(rows) for of, rows in groupby(tested, lambda row: row.of)}
    if not groups:
        return [Note("No difference can be tested, for lack of trials of a shared task.")] if data.differences else []
    if max(map(len, groups.values())) <= _MOST_PAIRS_LISTED:
        blocks: list[Block] = [_pair_table(of, rows) for of, rows in groups.items()]
    else:
        blocks = _leads(groups, [variant.name for variant in data.variants])
    return [*blocks, *([Note(_ONLY_PASSES)] if groups.keys() - {"score"} else []), Note(_method(data))]


def _p(value: float | None) -> str | None:
    return None if value is None else "<.001" if value < 0.001 else f"{value:.3f}"


def _pair_table(of: str, pairs: Sequence[Difference]) -> Table:
    rows = [
        {
            **structs.asdict(pair),
            "across": _p(pair.p_across_tasks),
            "within": _p(pair.p_within_tasks),
            "overlap": {True: "overlap", False: "apart", None: None}[pair.intervals_overlap],
            "verdict": _VERDICTS[pair.verdict],
        }
        for pair in pairs
    ]
    figures = [
        Column("Gap", "gap", "{:.1%}"),
        Column("Its mean", "ahead_mean", SECONDS if of == "time" else USD, minor=True),
        Column("Other mean", "behind_mean", SECONDS if of == "time" else USD, minor=True),
        Column("By", "ratio", "{:.2f}×"),
        Column("95% ranges", "overlap", "{}"),
        Column("p across", "across", "{}"),
        Column("p within", "within", "{}"),
    ]
    first, second = {"score": ("Ahead", "Behind"), "time": ("Faster", "Slower"), "cost": ("Cheaper", "Dearer")}[of]
    columns = [
        Column(first, "ahead"),
        Column(second, "behind"),
        *where_known(figures, rows),
        Column("Verdict", "verdict"),
    ]
    return Table(columns, rows, f"Differences in {'the time of a pass' if of == 'time' else of}")


def _leads(groups: dict[str, list[Difference]], names: Sequence[str]) -> list[Block]:
    def led(name: str, pairs: Sequence[Difference], verdict: str) -> list[str]:
        behind = [pair.behind for pair in pairs if (pair.ahead, pair.verdict) == (name, verdict)]
        return sorted(behind, key=names.index)

    blocks: list[Block] = []
    for of, pairs in groups.items():
        title, lead = _LEADS[of]
        lines = [
            f"{where}{name} {lead} {joined(behind)}."
            for name in names
            for verdict, where in (("significant", ""), ("these_tasks_only", "On these tasks only, "))
            if (behind := led(name, pairs, verdict))
        ]
        blocks += [Heading(title), Note("\n".join(lines))] if lines else []
    if not blocks:
        return [Note(f"No difference in {joined(list(groups), 'or')} is significant.")]
    return [*blocks, Note("No other difference is significant.")]


def _method(data: ScoreData) -> str:
    pairs = data.differences
    correction = "at 5%, after Holm's correction for the number of pairs"
    if data.board:
        text = f"Fisher's exact test on the published counts, {correction}."
        if any(pair.p_across_tasks is None for pair in pairs):
            text += " Tasks were repeated and counts cannot be paired, so a lead is shown for these tasks only."
        return text
    lines = [
        f"Paired by task, {correction}. Significant means across tasks (a "
        "sign-flip test), so it should hold on similar tasks. These tasks only means within them (Fisher's test for "
        "scores, and that of compare for time and cost). Not significant does not mean equal."
    ]
    shared, needed = max(pair.shared_tasks or 0 for pair in pairs), data.tasks_needed
    if needed and shared < needed:
        lines.append(f"Significance across tasks takes {needed} shared tasks or more, and these share {shared}.")
    if untested := sum(pair.verdict == "untested" for pair in pairs):
        lines.append(f"{untested} of {len(pairs)} comparisons are untested, as no task has the figure for both.")
    return "\n".join(lines)


_RULES = {"completed": "completed", "gui_only": "GUI-only", "undisturbed": "undisturbed"}
_PLACE = Column("#", "place", WHOLE)


def score_answer(data: ScoreData) -> list[str]:
    first, *others = data.variants
    if first.score is None:
        return ["No trial was judged, so there is no ranking."]
    count = first.passes(data.ranked_by)
    tied = [each.name for each in others if each.score == first.score]
    place = "scores" if not others else f"shares the top score with {joined(tied)}, at" if tied else "leads, with"
    counted = f" ({count.passed} of {count.trials}; 95% interval {written_interval(count)})" if count.interval else ""
    lines = [f"{first.name} {place} {first.score:.1%}{counted}."]
    verdicts = {
        "significant": "Its lead over {} is significant.",
        "these_tasks_only": "Its lead over {} holds on these tasks, but may not on others.",
        "not_significant": "Its score is not significantly better than that of {}.",
    }
    pairs = [pair for pair in data.differences if pair.of == "score" and pair.ahead == first.name]
    for verdict, sentence in verdicts.items():
        if behind := [pair.behind for pair in pairs if pair.verdict == verdict]:
            lines.append(sentence.format(joined(behind)))
    return lines


def score_document(data: ScoreData) -> Iterator[Block]:
    variants, board = data.variants, data.board
    yield answer(*score_answer(data))
    if any(pair.of == "score" and pair.verdict != "significant" for pair in data.differences):
        yield Note("Where a lead is not significant, run more tasks before you rely on it.")
    yield Heading(board.title) if board else Heading("Scoreboard", role="page")
    yield from (*_ranking(data), *_spending(data), *([Note(_credit(board))] if board else []))
    detail = [
        *_rules(data),
        *_disturbance(variants, SCREEN_TITLES, "Disturbance, summed over the trials"),
        *_disturbance(variants, KEY_TITLES, "The simulated user's typing, summed over the trials"),
        *difference_blocks(data),
        *_frontier(data.frontier, variants),
        *([Note("\n".join(board.notes))] if board and board.notes else []),
    ]
    yield from in_role("detail", detail)
    yield from in_role("page", _inputs(data))


def _inputs(data: ScoreData) -> list[Block]:
    rows = []
    for variant in data.variants:
        counts = {"Tasks": variant.tasks, "Trials": variant.trials}
        basis = "reported" if data.board else "counted"
        rows += [InputRow(variant.name, label, count, basis) for label, count in counts.items() if count]
        rows += [InputRow(variant.name, label, "as above", basis) for label, basis in _bases(variant).items()]
    return input_tables(rows, plain=True)


def _bases(variant: ScoredVariant) -> dict[str, str]:
    """Where its time and its cost came from, for those that it has."""
    spent = (("Time", "time_s", variant.time_s), ("Cost", "cost_usd", variant.cost_usd))
    return {label: variant.basis[key] for label, key, value in spent if value is not None}


def _credit(board: BoardSource) -> str:
    return f"Every count, time and cost is as reported by its source: {board.source}."


def _percent(share: float) -> str:
    """A share as a percentage, with a decimal where rounding would claim all or none."""
    whole = f"{share:.0%}"
    return (f"{share:.1%}" if whole in ("0%", "100%") and share not in (0, 1) else whole).removesuffix("%")


def written_interval(count: Passes) -> str | None:
    return f"{'–'.join(map(_percent, count.interval))}%" if count.interval else None


def _fraction(count: Passes) -> str:
    return UNMEASURED if count.passed is None else f"{count.passed}/{count.trials}"


def _ranking(data: ScoreData) -> list[Block]:
    variants = data.variants
    extras = [
        *where_any([Column("Timed out", "timed_out", WHOLE)], variants),
        *where_known([Column("Mean turns", "turns", COUNT)], variants),
    ]
    counts = [variant.passes(data.ranked_by) for variant in variants]
    rows = [
        {**structs.asdict(variant), "place": place, "fraction": _fraction(count), "range": written_interval(count)}
        for place, (variant, count) in enumerate(zip(variants, counts, strict=True), 1)
    ]
    if data.ranked_by == "partial_credit":
        return [
            Table([_PLACE, VARIANT, Column("Score", "score", "{:.1%}"), *extras], rows, "Partial credit"),
            Note("These scores are not counts of passes, so they get no Wilson interval and no test."),
        ]
    full = data.ranked_by == "full_pass"
    columns = [
        Column("Passed", "fraction", "{}"),
        Column("Rate", "score", "{:.1%}"),
        Column("95% Wilson", "range", "{}"),
    ]
    rules = [_RULES[rule] for rule in data.rules]
    title = f"Full pass: {joined(rules)}" if full and len(rules) > 1 else "Completed"
    return [Table([_PLACE, VARIANT, *columns, *extras], rows, title)]


def _rule_cell(count: Passes, with_interval: bool) -> str:
    lines = [_fraction(count)]
    if count.trials and with_interval:
        lines.append(f"({written_interval(count)})")
    if count.trials and count.unmeasured:
        lines.append(f"+{count.unmeasured} {UNMEASURED}")
    return "\n".join(lines)


def _rules(data: ScoreData) -> list[Block]:
    variants = data.variants
    unmeasured = [rule for rule in data.rules if any(each.passes(rule).unmeasured for each in variants)]
    if data.board or (len(data.rules) == 1 and not unmeasured):
        return []
    rows = [
        {"name": variant.name, "full": _full_pass_cell(variant, data)}
        | {rule: _rule_cell(variant.passes(rule), rule != data.ranked_by) for rule in data.rules}
        for variant in variants
    ]
    columns = [Column(_RULES[rule][0].upper() + _RULES[rule][1:], rule, "{}") for rule in data.rules]
    blocks: list[Block] = [Table([VARIANT, *columns, Column("Full pass", "full", "{}")], rows, "Each rule")]
    if unmeasured:
        ranked = " The ranking, and every success below, is by completion." if data.ranked_by == "completed" else ""
        blocks.append(Note(f"A check that was not measured fails the full pass.{ranked}"))
    return blocks


def _full_pass_cell(variant: ScoredVariant, data: ScoreData) -> str:
    """Its full passes, without an interval where the ranking has it, or where no trial could have passed."""
    full = variant.passes("full_pass")
    if data.ranked_by != "full_pass" and all(variant.passes(rule).trials for rule in data.rules):
        return f"{_fraction(full)}\n({written_interval(full)})"
    return _fraction(full)


def _at_least(pattern: str, value: float | None, floor: bool) -> str | None:
    return None if value is None else ("≥" if floor else "") + pattern.format(value)


def _times(ratio: float | None, floors: bool | None) -> str | None:
    return None if ratio is None else f"{ratio:.{1 if ratio >= 2 else 2}f}×{'*' if floors else ''}"


def _spending(data: ScoreData) -> list[Block]:
    variants = data.variants
    per_success = any(each.time_per_success_s or each.cost_per_success_usd for each in variants)
    total_pattern = "{:,.2f}" if all((each.total_cost_usd or 1) >= 1 for each in variants) else USD
    rows = [
        {
            "name": each.name,
            "time": _at_least(SECONDS, each.time_per_success_s if per_success else each.time_s, each.time_is_floor),
            "cost": _at_least(USD, each.cost_per_success_usd if per_success else each.cost_usd, each.cost_is_floor),
            "total": _at_least(total_pattern, each.total_cost_usd, each.cost_is_floor),
            "ratio": _times(each.cost_ratio, each.ratio_rests_on_floors),
        }
        for each in variants
    ]
    per = "a success" if per_success else "a trial"
    titles = {"time": f"Seconds {per}", "cost": f"USD {per}", "total": "Total USD", "ratio": "Total over #1"}
    columns = where_known(
        [Column(title, key, "{}") for key, title in titles.items() if key != "ratio" or rows[1:]], rows
    )
    if not columns:
        return []
    notes = ["A success also carries what the failures spent."] if per_success else []
    if not data.board:
        for what in ("Time", "Cost"):
            if bases := dict.fromkeys(own[what] for own in map(_bases, variants) if what in own):
                notes.append(f"{what} is {'; or '.join(bases)}.")
    if any(each.time_is_floor or each.cost_is_floor for each in variants):
        notes.append("≥ means at least: what some trials spent is missing.")
    if any(each.ratio_rests_on_floors for each in variants):
        notes.append("* marks a ratio that rests on floors.")
    return [Table([VARIANT, *columns], rows, "Time and cost"), *([Note(" ".join(notes))] if notes else [])]


def _disturbance(variants: Sequence[ScoredVariant], titles: dict[str, str], title: str) -> list[Block]:
    totals = [each.disturbance for each in variants]
    columns = where_known([Column(name, key, "{}") for key, name in titles.items()], totals)
    blind = [each.name for each in variants if all(each.disturbance[key] is None for key in titles)]
    rows = [
        {"name": each.name}
        | {key: _at_least(WHOLE, own[key], key in each.disturbance_floors) or UNMEASURED for key in titles}
        for each, own in zip(variants, totals, strict=True)
        if each.name not in blind
    ]
    notes = [Note(f"Unmeasured for {joined(blind)}.")] if blind else []
    return [Table([VARIANT, *columns], rows, title), *notes] if columns else []


def _frontier(frontier: Frontier | None, variants: Sequence[ScoredVariant]) -> list[Block]:
    if not frontier or not frontier.variants:
        return []
    cut = any(variant.tasks > frontier.tasks for variant in variants)
    shared = f", on the {counted(frontier.tasks, 'task')} that all ran" if cut else ""
    text = (
        f"The frontier of {joined(frontier.of)}{shared}: {joined(frontier.variants)}. "
        "It holds the variants that no other beats outright, whether or not the differences are significant."
    )
    if frontier.rests_on_floors:
        text += " It rests on floors."
    if frontier.unplaced:
        text += f" Left out for lack of a figure: {joined(frontier.unplaced)}."
    return [Note(text)]
