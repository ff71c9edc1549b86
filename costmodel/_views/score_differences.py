"""Which differences on a scoreboard are significant."""

from collections.abc import Sequence
from itertools import groupby

from costmodel._views.document import Block, Column, Heading, Note, Row, Table, where_known
from costmodel._views.words import joined

_MOST_PAIRS_LISTED = 6
_VERDICTS = {
    "significant": "significant",
    "these_tasks_only": "these tasks only",
    "not_significant": "not significant",
}
_LEADS = {
    "score": ("Who passes more often", "passes more often than"),
    "time": ("Who is faster, counting only the trials that passed", "has faster passes than"),
    "cost": ("Who is cheaper, counting only the trials that passed", "has cheaper passes than"),
}
_ONLY_PASSES = (
    "Differences in time and cost count only the trials that passed. A variant that often fails can lead in them, "
    "and still spend the most for each success."
)


def difference_blocks(data: Row, variants: Sequence[Row]) -> list[Block]:
    tested = [pair for pair in data["differences"] if pair["verdict"] != "untested"]
    groups = {of: list(rows) for of, rows in groupby(tested, lambda row: row["of"])}
    if not groups:
        return (
            [Note("No difference can be tested, for lack of trials of a shared task.")] if data["differences"] else []
        )
    if max(map(len, groups.values())) <= _MOST_PAIRS_LISTED:
        blocks: list[Block] = [_pair_table(of, rows) for of, rows in groups.items()]
    else:
        blocks = _leads(groups, [variant["name"] for variant in variants])
    return [*blocks, *([Note(_ONLY_PASSES)] if groups.keys() - {"score"} else []), Note(_method(data))]


def _p(value: float | None) -> str | None:
    return None if value is None else "<.001" if value < 0.001 else f"{value:.3f}"


def _pair_table(of: str, pairs: Sequence[Row]) -> Table:
    rows = [
        {
            **pair,
            "across": _p(pair["p_across_tasks"]),
            "within": _p(pair["p_within_tasks"]),
            "overlap": {True: "overlap", False: "apart", None: None}[pair["intervals_overlap"]],
            "verdict": _VERDICTS[pair["verdict"]],
        }
        for pair in pairs
    ]
    figures = [
        Column("Gap", "gap", "{:.1%}"),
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
    return Table(columns, rows, "Differences in score" if of == "score" else f"Differences in a passing trial's {of}")


def _leads(groups: dict[str, list[Row]], names: Sequence[str]) -> list[Block]:
    def led(name: str, pairs: Sequence[Row], verdict: str) -> list[str]:
        behind = [pair["behind"] for pair in pairs if (pair["ahead"], pair["verdict"]) == (name, verdict)]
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


def _method(data: Row) -> str:
    pairs = data["differences"]
    correction = "at 5%, after Holm's correction for the number of pairs"
    if data["board"]:
        text = f"Fisher's exact test on the published counts, {correction}."
        if any(pair["p_across_tasks"] is None for pair in pairs):
            text += " Tasks were repeated and counts cannot be paired, so a lead is shown for these tasks only."
        return text
    lines = [
        f"Paired by task, each weighing the same, {correction}. Significant means across tasks (a "
        "sign-flip test), so it should hold on similar tasks. These tasks only means within them (Fisher's or the "
        "rank-sum test, stratified). Not significant does not mean equal."
    ]
    shared, needed = max(pair["shared_tasks"] for pair in pairs), data["tasks_needed"]
    if needed and shared < needed:
        lines.append(f"Significance across tasks takes {needed} shared tasks or more, and these share {shared}.")
    if untested := sum(pair["verdict"] == "untested" for pair in pairs):
        lines.append(f"{untested} of {len(pairs)} comparisons are untested, as no task has the figure for both.")
    return "\n".join(lines)
