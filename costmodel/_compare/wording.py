"""A comparison in words and tables: what is known first, then the figures, and what accounts for the change."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec import structs

from costmodel._compare.calls import PartChange
from costmodel._compare.checks import Check
from costmodel._compare.sides import SIDES
from costmodel._compare.verdict import Described, Expectation, Judgement, Measure
from costmodel._show.document import COUNT, FINE_SECONDS, Block, Column, Heading, Note, Table, answer, in_role
from costmodel._show.inputs import InputRow, input_tables, set_up_rows, setting_rows
from costmodel._show.words import BUCKETS, SECONDS, UNKNOWN, USD, counted, joined, printable, written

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
CHECK_TITLES = {
    "device_time": "Device time, s",
    "failures": "Share of episodes failed",
    "stale_looks": "Steps with a stale look",
    "forced_looks": "Steps with a forced look",
}
_FAULTS = {
    "failures": "fails more often",
    "stale_looks": "looks too soon in more steps",
    "forced_looks": "loses its target in more steps",
}
_RATIO = "{:.3f}"
# Not `skipped` for an inconclusive check: most CI pages show that as a pass.
_JUNIT_TAGS = {"slower": "failure", "inconclusive": "error"}


def amount(measure: str, value: float | None) -> str:
    return written(_AMOUNTS[measure], value)


def signed(measure: str, value: float) -> str:
    return f"{'-' if value < 0 and amount(measure, -value) != amount(measure, 0) else '+'}{amount(measure, abs(value))}"


def part_name(part: PartChange) -> str:
    names = {"tool": {}, "bucket": BUCKETS}.get(part.kind, _KINDS)
    return str(names.get(part.name, part.name))


def _percent(share: float) -> str:
    return f"{share:+z.1%}" if abs(share) < 0.095 else f"{share:+,.0%}"


def change_of(row: Measure) -> str:
    if row.difference is not None:
        return f"{100 * row.difference:+z.0f} points"
    return UNKNOWN if row.ratio is None else _percent(row.ratio - 1)


def interval_of(row: Measure) -> str:
    if not row.interval:
        return UNKNOWN
    if row.measure == "success":
        return " to ".join(f"{100 * end:+z.0f}" for end in row.interval)
    return " to ".join(_percent(end - 1) for end in row.interval)


def share_of_change(ratio: float) -> str:
    """`46%` for 0.537, and `0.4%` for 1.004."""
    share = abs(ratio - 1)
    return f"{share:.0%}" if 0.095 <= share < 0.995 or share > 1.005 else f"{share:.1%}"


def _driver(side: Described) -> str:
    version = f" ({side.driver_version})" if side.driver_version else ""
    return f"{side.driver or side.name}{version}"


def _drivers(data: Judgement) -> tuple[str, str]:
    """The baseline's and the candidate's. Two runs of one driver are told apart by their variants."""
    before, after = _driver(data.baseline), _driver(data.candidate)
    if before == after and data.baseline.name != data.candidate.name:
        return f"“{data.baseline.name}” on {before}", f"“{data.candidate.name}” on {after}"
    return before, after


def _margin(data: Judgement) -> str:
    return f"{100 * data.margin:g}%"


def _ends(interval: Sequence[float | None] | None) -> str:
    return " to ".join(map(_RATIO.format, interval)) if interval else UNKNOWN


def _finding(row: Measure) -> str:
    """A ratio is given as the finding only if its interval bears it out."""
    name = NAMES[row.measure]
    if row.ratio is None:
        return f"{name} cannot be compared: each side needs two runs that passed and that show it in full."
    if row.change == "unclear":
        return f"{name} shows no clear change: it may be anything from {interval_of(row)} (95% interval)."
    way = "down" if row.ratio < 1 else "up"
    return f"{name} got {row.change}: {way} {share_of_change(row.ratio)} (95% interval {interval_of(row)})."


def _cause(data: Judgement, measure: str) -> list[str]:
    """The parts that moved the same way as the whole, and by a notable share of all that did."""
    row, of = data.row(measure), "time" if measure == "device" else measure
    parts = [part for part in data.parts if part.of == of and (measure != "device" or part.kind == "tool")]
    moved = [part for part in parts if row.change != "unclear" and part.added * ((row.ratio or 1) - 1) > 0]
    total = sum(abs(part.added) for part in moved)
    named = [
        f"{part_name(part) if part.kind == 'tool' else part_name(part).lower()} ({signed(of, part.added)} a run)"
        for part in moved[:3]
        if abs(part.added) >= _NOTABLE_PART * total
    ]
    return [f"The largest {'part is' if len(named) == 1 else 'parts are'} {joined(named)}."] if named else []


def _check_sentence(data: Judgement, check: Check) -> str:
    if check.name == "device_time":
        return _timing_sentence(data, check)
    if check.name in NAMES:
        text, row = _finding(data.row(check.name)), data.row(check.name)
        if check.verdict == "inconclusive" and row.change == "worse":
            rise = f"{NAMES[check.name]} rose, but it is not known whether by more than the margin of {_margin(data)}"
            text = f"{rise}: the 95% interval is {interval_of(row)}."
        return text
    fault = _FAULTS[check.name]
    if check.p is None:
        return f"Too few runs finished to tell whether the candidate {fault}."
    if data.is_gate:
        return {
            "slower": f"The candidate {fault} (p = {check.p:g}).",
            "inconclusive": f"The candidate {fault}, but that may be chance (p = {check.p:g}).",
            "pass": f"These launches do not show that the candidate {fault}.",
        }[check.verdict]
    row = data.row("success")
    rates = f"from {amount('success', row.baseline)} to {amount('success', row.candidate)}"
    return {
        "slower": f"Success got worse: {rates} (p = {check.p:g}).",
        "inconclusive": f"Success went {rates}, and a fall is not ruled out (p = {check.p:g}).",
        "pass": f"Success got better: {rates}." if row.change == "better" else "Success is not shown to be worse.",
    }[check.verdict]


def _timing_sentence(data: Judgement, check: Check) -> str:
    if data.ratio is None:
        return "Too few launches finished the task to time it: each driver needs two."
    (before, after), margin, ends = _drivers(data), _margin(data), _ends(data.interval)
    if check.verdict == "inconclusive":
        return (
            f"It is not known whether the candidate, {after}, is over {margin} slower than the baseline, {before}. The "
            f"ratio of their device times may be anything from {ends} (95% interval)."
        )
    if data.change != "unclear":
        size = f"{share_of_change(data.ratio)} {'less' if data.ratio < 1 else 'more'} device time than"
        taken = f"takes {size} the baseline, {before}: a ratio of {data.ratio:.3f}"
    else:
        taken = f"shows no clear change in device time from the baseline, {before}"
    passed = "shows a speed-up" if data.change == "better" else f"rules out a slowdown of more than {margin}"
    meaning = f"shows a slowdown of more than the margin of {margin}" if check.verdict == "slower" else passed
    whose = "The ratio's" if data.change == "unclear" else "The"
    return f"The candidate, {after}, {taken}. {whose} 95% interval, {ends}, {meaning}."


def _doubt(data: Judgement) -> str | None:
    """Why the checks, whatever they say, settle nothing."""
    if not data.finished:
        return f"The run stopped early, after {counted(data.pairs or 0, 'pair')}, so it settles nothing."
    if data.too_damaged and data.verdict != "slower":
        lost = counted(data.lost_episodes, "episode is", "episodes are")
        return f"{lost} damaged or incomplete, so the rest cannot give a pass. Use a whole copy, or run it again."
    if not data.same_actions:
        return "The two sides did not do the same actions, so their figures settle nothing. Run both on one task."
    return None


def _gate_answer(data: Judgement) -> list[str]:
    timing, *others = data.checks
    lines = [_check_sentence(data, check) for check in others if check.verdict != "pass" and check.p is not None]
    lines.insert(len(lines) if timing.verdict == "pass" else 0, _check_sentence(data, timing))
    if data.verdict != "pass" and data.slower_call:
        call = data.calls[0]
        lines.append(
            f"The call that added most is {call.call}: {call.candidate_s:.3f} s against {call.baseline_s:.3f} s."
        )
    if reason := _doubt(data):
        lines.insert(0, reason)
    elif data.pairs_needed:
        how = "pairs (--pairs)" if data.paired_by == "launch" else "launches of each (replay --repeat)"
        lines.append(f"About {data.pairs_needed} {how} should settle it.")
    elif data.verdict == timing.verdict == "inconclusive" and data.ratio:
        lines.append("The ratio is too near the margin for any practical number of launches to settle it.")
    return lines


def _agent_answer(data: Judgement) -> list[str]:
    own, failures = data.checks
    if reason := _doubt(data):
        return [reason]
    others = [data.row(each) for each in ("time", "cost", "calls") if each != data.on]
    lines = [" ".join([_check_sentence(data, own), *_cause(data, data.on)])]
    lines += [" ".join([_finding(row), *_cause(data, row.measure)]) for row in others if row.change != "unclear"]
    if unclear := [NAMES[row.measure].lower() for row in others if row.change == "unclear" and row.ratio]:
        lines.append(f"There is no clear change in {joined(unclear, 'or')}.")
    if failures.verdict != "pass":
        lines.insert(
            0 if failures.verdict == "slower" or own.verdict == "pass" else len(lines), _check_sentence(data, failures)
        )
    elif data.row("success").change == "better":
        lines.append(_check_sentence(data, failures))
    return lines + _advice(data)


def _advice(data: Judgement) -> list[str]:
    row, own = data.row(data.on), data.checks[0]
    margin, name = _margin(data), NAMES[data.on].lower()
    lines = []
    if row.more_runs:
        more = counted(row.more_runs, "more run")
        lines.append(f"About {more} on each side would show a change in {name} of {row.more_runs_would_show:.0%}.")
    if row.ratio is None:
        return lines
    if own.verdict == "inconclusive":
        if row.change != "worse":
            lines.append(f"A rise in {name} of more than the margin of {margin} is neither shown nor ruled out.")
        if own.pairs_needed and not row.more_runs:
            lines.append(f"About {own.pairs_needed:,} runs on each side, in all, should settle that.")
        elif not row.more_runs and not row.unknown_runs:
            lines.append("No practical number of runs like these would settle that.")
    elif row.change != "better":
        shown = "shown" if own.verdict == "slower" else "ruled out"
        lines.append(f"A rise in {name} of more than the margin of {margin} is {shown}.")
    return lines


def _answer(data: Judgement) -> list[str]:
    lines = _gate_answer(data) if data.is_gate else _agent_answer(data)
    if not data.too_damaged:
        for side, when in ((data.baseline, "before"), (data.candidate, "after")):
            if side.cut_off:
                lines.append(f"Cut off {when} the change, and so counted as failed: {joined(side.cut_off)}.")
    return lines


def _expectation(expected: Expectation) -> Iterator[Block]:
    changes = joined(expected.changes)
    short = joined([NAMES[row.measure].lower() for row in expected.measures if row.outcome == "fell short"])
    yield answer(
        {
            True: f"The saving that was predicted for {changes} came true.",
            False: f"The saving that was predicted for {changes} fell short in {short}.",
            None: f"These runs cannot tell whether the saving that was predicted for {changes} came true.",
        }[expected.came_true]
    )
    rows = [
        {
            "name": NAMES[row.measure],
            "predicted": _saved(row.measure, row.predicted),
            "real": _saved(row.measure, row.real),
            "ends": row.interval and " to ".join(_saved(row.measure, end) for end in row.interval),
            "outcome": row.outcome,
        }
        for row in expected.measures
    ]
    figures = [Column("Predicted", "predicted", _TEXT), Column("Real", "real", _TEXT), Column("95% interval", "ends")]
    yield Table([Column("Saving in", "name"), *figures, Column("Outcome", "outcome")], rows, whole=True)


def _saved(measure: str, value: float | None) -> str:
    return UNKNOWN if value is None else signed(measure, value).removeprefix("+")


def _method(data: Judgement) -> str:
    before, after = data.baseline, data.candidate
    if data.is_gate:
        tasks = " and ".join(dict.fromkeys(side.task or "a recording" for side in (before, after)))
        waits = " and ".join(dict.fromkeys(side.policy or "none" for side in (before, after)))
        size = f"{before.launches} and {after.launches} launches, not paired"
        if data.paired_by == "launch":
            size = f"{data.pairs} pairs of launches in a balanced random order, after a warm-up"
        if data.sequential:
            size += ". Pairs were added until the answer was clear or time ran out, and the intervals allow for that"
        drivers = _drivers(data)
        return f"Baseline: {drivers[0]}. Candidate: {drivers[1]}.\nMeasured on {tasks}, with the wait {waits}: {size}."
    sides = [f"{side.name}, {counted(side.launches, 'run')}" for side in (before, after)]
    if data.paired_by == "launch":
        pairing = f"They were timed in {counted(data.pairs or 0, 'pair')} of launches."
    elif data.paired:
        pairing = f"Runs are paired by {data.paired_by}, over {counted(data.pairs or 0, 'task')}."
    elif before.task and before.task == after.task:
        pairing = f"All are of the task {before.task}."
    else:
        pairing = (
            "Runs are not paired by task, so both sides must hold the same mix of tasks. To pair them, name the files "
            "alike on both sides, as in login-run1.jsonl."
        )
    bases = joined(list(dict.fromkeys(side.tokens_basis for side in (before, after) if side.tokens_basis)))
    failures = before.failed_launches or after.failed_launches
    notes = [
        "Change is the ratio of the two means.",
        *(["Cost includes the runs that failed; the other means leave them out."] if failures else []),
        "A run succeeds if it ends without an error.",
        *([f"Cost is priced from {bases} tokens."] if bases else []),
        *(["A replay's model time is scripted."] if "replay" in (before.origin, after.origin) else []),
    ]
    return f"Before: {sides[0]}. After: {sides[1]}. {pairing}\n{' '.join(notes)}"


def _gate_tables(data: Judgement) -> Iterator[Block]:
    columns = [
        Column("Mean of an episode", "name"),
        Column("Baseline", "baseline", FINE_SECONDS),
        Column("Candidate", "candidate", FINE_SECONDS),
        Column("p", "p", "{:.2g}"),
        Column("Verdict", "verdict"),
    ]
    yield Table(columns, [structs.replace(check, name=CHECK_TITLES[check.name]) for check in data.checks])
    if data.calls:
        columns = [
            Column("Call", "call"),
            Column("Calls", "candidate_calls", COUNT, minor=True),
            Column("Baseline s", "baseline_s", FINE_SECONDS),
            Column("Candidate s", "candidate_s", FINE_SECONDS),
            Column("Ratio", "ratio", _RATIO),
            Column("95% interval", "ends"),
            Column("Added s", "added_s", "{:+,.3f}"),
            Column("Change", "change"),
        ]
        yield Table(
            columns, [structs.asdict(row) | {"ends": _ends(row.interval)} for row in data.calls], "Time of one call"
        )
        yield Note(
            "Added time is for a whole episode. A change is named only if it holds after Holm's correction for the "
            "number of calls; the intervals are not corrected."
        )


_SIDES = (Column("Before", "before", _TEXT), Column("After", "after", _TEXT), Column("Change", "by", _TEXT))


def _cells(measure: str, row: Measure | PartChange) -> dict[str, str]:
    return {"before": amount(measure, row.baseline), "after": amount(measure, row.candidate)}


def _measures_table(data: Judgement) -> Table:
    rows = [
        _cells(row.measure, row)
        | {"name": NAMES[row.measure], "by": change_of(row), "ends": interval_of(row), "finding": row.change}
        for row in data.measures
    ]
    return Table(
        [Column("One run", "name"), *_SIDES, Column("95% interval", "ends"), Column("Finding", "finding")],
        rows,
        whole=True,
    )


def _parts_table(data: Judgement, of: str) -> list[Block]:
    parts = [part for part in data.parts if part.of == of]
    rows = [_cells(of, part) | {"name": part_name(part), "by": signed(of, part.added)} for part in parts]
    cut = f" (the largest {_MOST_PARTS} of {len(rows)})" if len(rows) > _MOST_PARTS else ""
    first = Column("Spent on" if of == "time" else "Tokens", "name")
    return [Table([first, *_SIDES], rows[:_MOST_PARTS], f"Where the {of} changed{cut}")] if rows else []


def _inputs(data: Judgement) -> list[Block]:
    """Without the model's settings: a gate's verdict is on time alone."""
    rows = []
    for name, side in zip(SIDES, (data.baseline, data.candidate), strict=True):
        rows += [*set_up_rows(name, side), InputRow(name, "Device time", "as above", "measured")]
        rows += [row for row in setting_rows(name, side.settings) if not row.key.startswith(("model.", "regress."))]
    return input_tables(rows, plain=True)


def comparison_document(data: Judgement) -> Iterator[Block]:
    yield Heading(f"Verdict{'' if data.is_gate else f' on {NAMES[data.on].lower()}'}: {data.verdict}")
    yield answer(*_answer(data))
    if data.expected:
        yield from _expectation(data.expected)
    if data.is_gate:
        yield from (*_gate_tables(data), Note(_method(data)))
        yield from in_role("page", _inputs(data))
        return
    first, second = ("cost", "time") if data.on == "cost" else ("time", "cost")
    yield from (_measures_table(data), *([] if data.expected else _parts_table(data, first)), Note(_method(data)))
    yield from in_role("detail", (_parts_table(data, first) if data.expected else []) + _parts_table(data, second))


def as_junit(data: Judgement, printed: str) -> str:
    """JUnit XML, with a test case for each check."""
    cases = [(check.name, check.verdict, _check_sentence(data, check)) for check in data.checks]
    if reason := _doubt(data):
        cases = [(name, "inconclusive", reason) for name, _, _ in cases]
    verdicts: list[str] = [verdict for _, verdict, _ in cases]
    counts = {"tests": str(len(cases))} | {f"{tag}s": str(verdicts.count(each)) for each, tag in _JUNIT_TAGS.items()}
    name = printable(f"costmodel.regress.{data.candidate.task or 'run'}")
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=name)
    for check, verdict, sentence in cases:
        case = SubElement(suite, "testcase", classname=name, name=check)
        if verdict in _JUNIT_TAGS:
            details = printable("\n".join(_answer(data)))
            SubElement(case, _JUNIT_TAGS[verdict], type=verdict, message=sentence).text = details
    SubElement(suite, "system-out").text = printed
    SubElement(suite, "system-err").text = printable("\n".join(data.warnings))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
