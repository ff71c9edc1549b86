"""Before and after a change: what got better or worse, by how much, and what accounts for it."""

from costmodel._compare.verdict_wording import doubt, share_of_change
from costmodel._show.document import SECONDS, UNKNOWN, USD, Block, Column, Heading, Note, Row, Table
from costmodel._show.words import BUCKETS, counted, joined, written

NAMES = {"time": "Time", "cost": "Cost", "calls": "Model calls", "device": "Device time", "success": "Success"}
_AMOUNTS = {
    "time": f"{SECONDS} s",
    "cost": f"${USD}",
    "calls": "{:,.1f}",
    "device": f"{SECONDS} s",
    "success": "{:.0%}",
}
_KINDS = {"model": "Model calls", "human": "Waiting for a person", "other": "Other time"}
_MOST_PARTS = 8
_NOTABLE_PART = 0.15
_TEXT = "{}"


def amount(measure: str, value: float | None) -> str:
    return written(_AMOUNTS[measure], value)


def signed(measure: str, value: float) -> str:
    return f"{'-' if value < 0 and amount(measure, -value) != amount(measure, 0) else '+'}{amount(measure, abs(value))}"


def part_name(part: Row) -> str:
    names = {"tool": {}, "bucket": BUCKETS}.get(part["kind"], _KINDS)
    return str(names.get(part["name"], part["name"]))


def _percent(share: float) -> str:
    return f"{share:+z.1%}" if abs(share) < 0.095 else f"{share:+,.0%}"


def change_of(row: Row) -> str:
    if row["difference"] is not None:
        return f"{100 * row['difference']:+z.0f} points"
    return UNKNOWN if row["ratio"] is None else _percent(row["ratio"] - 1)


def interval_of(row: Row) -> str:
    if not row["interval"]:
        return UNKNOWN
    if row["measure"] == "success":
        return " to ".join(f"{100 * end:+z.0f}" for end in row["interval"])
    return " to ".join(_percent(end - 1) for end in row["interval"])


def _row(data: Row, measure: str) -> Row:
    found: Row = next(row for row in data["measures"] if row["measure"] == measure)
    return found


def _finding(row: Row) -> str:
    name = NAMES[row["measure"]]
    if row["ratio"] is None:
        return f"{name} cannot be compared: each side needs two runs that passed and that show it."
    interval = f"95% interval {interval_of(row)}"
    if row["change"] == "unclear":
        return f"{name} shows no clear change: {change_of(row)} ({interval})."
    way = "down" if row["ratio"] < 1 else "up"
    return f"{name} got {row['change']}: {way} {share_of_change(row['ratio'])} ({interval})."


def _cause(data: Row, measure: str) -> list[str]:
    """The parts that moved the same way as the whole, and by a notable share of all that did."""
    row, of = _row(data, measure), "time" if measure == "device" else measure
    parts = [part for part in data["parts"] if part["of"] == of and (measure != "device" or part["kind"] == "tool")]
    moved = [part for part in parts if part["added"] * (row["ratio"] - 1) > 0]
    total = sum(abs(part["added"]) for part in moved)
    named = [
        f"{part_name(part) if part['kind'] == 'tool' else part_name(part).lower()} ({signed(of, part['added'])} a run)"
        for part in moved[:3]
        if abs(part["added"]) >= _NOTABLE_PART * total
    ]
    return [f"The largest {'part is' if len(named) == 1 else 'parts are'} {joined(named)}."] if named else []


def check_sentence(data: Row, check: Row) -> str:
    if check["name"] != "failures":
        return _finding(_row(data, check["name"]))
    row = _row(data, "success")
    if check["p"] is None:
        return "Too few runs finished to compare success."
    rates = f"from {amount('success', row['baseline'])} to {amount('success', row['candidate'])}"
    return {
        "slower": f"Success got worse: {rates} (p = {check['p']:g}).",
        "inconclusive": f"Success fell {rates}, but that may be chance (p = {check['p']:g}).",
        "pass": f"Success got better: {rates}." if row["change"] == "better" else "Success is not shown to be worse.",
    }[check["verdict"]]


def _advice(data: Row) -> list[str]:
    row, (own, _) = _row(data, data["on"]), data["checks"]
    margin, name = f"{100 * data['margin']:g}%", NAMES[data["on"]].lower()
    lines = []
    if row["more_runs"]:
        more = counted(row["more_runs"], "more run")
        lines.append(f"About {more} on each side would show a change in {name} of {row['more_runs_would_show']:.0%}.")
    if row["ratio"] is None:
        return lines
    if own["verdict"] == "inconclusive":
        lines.append(f"A rise in {name} of more than the margin of {margin} is neither shown nor ruled out.")
        if own["pairs_needed"] and not row["more_runs"]:
            lines.append(f"About {own['pairs_needed']:,} runs on each side, in all, should settle that.")
        elif not row["more_runs"] and not row["unknown_runs"]:
            lines.append("No practical number of runs like these would settle that.")
    elif row["change"] != "better":
        shown = "shown" if own["verdict"] == "slower" else "ruled out"
        lines.append(f"A rise in {name} of more than the margin of {margin} is {shown}.")
    return lines


def answer(data: Row) -> list[str]:
    if reason := doubt(data):
        return [reason]
    others = [each for each in ("time", "cost", "calls") if each != data["on"]]
    clear = [each for each in others if _row(data, each)["change"] != "unclear"]
    lines = [
        " ".join([_finding(_row(data, each)), *(_cause(data, each) if _row(data, each)["change"] != "unclear" else ())])
        for each in (data["on"], *clear)
    ]
    if unclear := [NAMES[each].lower() for each in others if each not in clear and _row(data, each)["ratio"]]:
        lines.append(f"There is no clear change in {joined(unclear, 'or')}.")
    failures = data["checks"][1]
    if failures["verdict"] != "pass":
        lines.insert(0 if failures["verdict"] == "slower" else len(lines), check_sentence(data, failures))
    elif _row(data, "success")["change"] == "better":
        lines.append(check_sentence(data, failures))
    return lines + _advice(data)


def _method(data: Row) -> str:
    before, after = data["baseline"], data["candidate"]
    sides = [f"{side['name']}, {counted(side['compared_runs'], 'run')}" for side in (before, after)]
    if data["paired_by"] == "launch":
        pairing = f"They were timed in {counted(data['pairs'], 'pair')} of launches."
    elif data["paired"]:
        pairing = f"Runs are paired by {data['paired_by']}, over {counted(data['pairs'], 'task')}."
    else:
        pairing = (
            "Runs are not paired by task, so both sides must hold the same mix of tasks. To pair them, name the files "
            "alike on both sides, as in login-run1.jsonl."
        )
    bases = joined(list(dict.fromkeys(side["tokens_basis"] for side in (before, after) if side["tokens_basis"])))
    notes = [
        "Before and After are means over the runs that passed. Change is that of a typical run, a geometric mean.",
        "A run succeeds if it ends without an error.",
        *([f"Cost is priced from {bases} tokens."] if bases else []),
        *(["A replay's model time is scripted."] if "replay" in (before["origin"], after["origin"]) else []),
    ]
    return f"Before: {sides[0]}. After: {sides[1]}. {pairing}\n{' '.join(notes)}"


def before_after_document(data: Row) -> list[Block]:
    sides = [Column("Before", "before", _TEXT), Column("After", "after", _TEXT), Column("Change", "by", _TEXT)]

    def cells(measure: str, row: Row) -> dict[str, str]:
        return {"before": amount(measure, row["baseline"]), "after": amount(measure, row["candidate"])}

    measures = [
        cells(row["measure"], row)
        | {"name": NAMES[row["measure"]], "by": change_of(row), "ends": interval_of(row), "finding": row["change"]}
        for row in data["measures"]
    ]
    columns = [Column("One run", "name"), *sides, Column("95% interval", "ends"), Column("Finding", "finding")]
    blocks: list[Block] = [
        Heading(f"Verdict on {NAMES[data['on']].lower()}: {data['verdict']}"),
        Note("\n".join(answer(data))),
        Table(columns, measures),
    ]
    for of, title in (("time", "Spent on"), ("cost", "Tokens")):
        parts = [part for part in data["parts"] if part["of"] == of]
        rows = [cells(of, part) | {"name": part_name(part), "by": signed(of, part["added"])} for part in parts]
        cut = f" (the largest {_MOST_PARTS} of {len(rows)})" if len(rows) > _MOST_PARTS else ""
        if rows:
            blocks.append(Table([Column(title, "name"), *sides], rows[:_MOST_PARTS], f"Where the {of} changed{cut}"))
    return [*blocks, Note(_method(data))]


def before_after_brief(data: Row) -> list[Block]:
    verdict, findings, measures, *parts, method = before_after_document(data)
    # The parts of time come before those of cost.
    return [verdict, findings, measures, *(parts[-1:] if data["on"] == "cost" else parts[:1]), method]
