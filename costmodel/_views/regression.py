"""A regression verdict: the answer, the checks behind it, and the calls."""

from costmodel._views.document import COUNT, FINE_SECONDS, UNKNOWN, Block, Column, Heading, Note, Row, Table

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


def _interval(row: Row) -> str:
    return " to ".join(map(_RATIO.format, row["interval"])) if row["interval"] else UNKNOWN


def _percent(share: float) -> str:
    return f"{share:.2%}".replace(".00%", "%")


def _driver(side: Row) -> str:
    version = f" ({side['driver_version']})" if side["driver_version"] else ""
    return f"{side['driver'] or side['name']}{version}"


def check_sentence(data: Row, check: Row) -> str:
    if check["name"] != "device_time":
        fault = _FAULTS[check["name"]]
        if check["p"] is None:
            return f"Too few launches finished to tell whether the candidate {fault}."
        return {
            "slower": f"The candidate {fault} (p = {check['p']:g}).",
            "inconclusive": f"The candidate {fault}, but that may be chance (p = {check['p']:g}).",
            "pass": f"These launches do not show that the candidate {fault}.",
        }[check["verdict"]]
    if data["ratio"] is None:
        return "Too few launches finished the task to time it: each driver needs two."
    where = {"slower": "is all beyond", "inconclusive": "reaches both sides of", "pass": "is all within"}
    return (
        f"The candidate takes {data['ratio']:.3f} times the baseline's device time. Its 95% interval, "
        f"{_interval(data)}, {where[check['verdict']]} the margin of {_percent(data['margin'])}."
    )


def answer(data: Row) -> list[str]:
    timing, *others = data["checks"]
    lines = [check_sentence(data, check) for check in others if check["verdict"] != "pass" and check["p"] is not None]
    lines.insert(len(lines) if timing["verdict"] == "pass" else 0, check_sentence(data, timing))
    if data["verdict"] != "pass" and data["slower_call"]:
        call = next(row for row in data["calls"] if row["call"] == data["slower_call"])
        times = f"{call['candidate_s']:.3f} s against {call['baseline_s']:.3f} s"
        lines.append(f"The call that added most is {call['call']}: {times}.")
    if not data["finished"]:
        lines.insert(0, f"The run stopped early, after {data['pairs']} pair(s), so it settles nothing.")
    elif data["pairs_needed"]:
        how = "pairs (--pairs)" if data["paired"] else "launches of each (replay --repeat)"
        lines.append(f"About {data['pairs_needed']} {how} should settle it.")
    elif data["verdict"] == timing["verdict"] == "inconclusive" and data["ratio"]:
        lines.append("The ratio is too near the margin for any practical number of launches to settle it.")
    return lines


def _method(data: Row) -> str:
    before, after = data["baseline"], data["candidate"]
    tasks = " and ".join(dict.fromkeys(side["task"] or "a recording" for side in (before, after)))
    waits = " and ".join(dict.fromkeys(side["policy"] or "none" for side in (before, after)))
    size = (
        f"{data['pairs']} pairs of launches in a balanced random order, after a warm-up"
        if data["paired"]
        else f"{before['launches']} and {after['launches']} launches, not paired"
    )
    drivers = f"Baseline: {_driver(before)}. Candidate: {_driver(after)}."
    return f"{drivers}\nMeasured on {tasks}, with the wait {waits}: {size}."


def regression_document(data: Row) -> list[Block]:
    checks = Table(
        [
            Column("Mean of an episode", "title"),
            Column("Baseline", "baseline", FINE_SECONDS),
            Column("Candidate", "candidate", FINE_SECONDS),
            Column("p", "p", "{:.2g}"),
            Column("Verdict", "verdict"),
        ],
        [{**check, "title": CHECK_TITLES[check["name"]]} for check in data["checks"]],
    )
    blocks: list[Block] = [Heading(f"Verdict: {data['verdict']}"), Note("\n".join(answer(data))), checks]
    if data["calls"]:
        columns = [
            Column("Call", "call"),
            Column("Calls", "candidate_calls", COUNT),
            Column("Baseline s", "baseline_s", FINE_SECONDS),
            Column("Candidate s", "candidate_s", FINE_SECONDS),
            Column("Ratio", "ratio", _RATIO),
            Column("95% interval", "ends"),
            Column("Added s", "added_s", "{:+,.3f}"),
            Column("Change", "change"),
        ]
        blocks += [
            Table(columns, [{**row, "ends": _interval(row)} for row in data["calls"]], "Time of one call"),
            Note(
                "Added time is for a whole episode. A change is named only if it holds after Holm's correction for "
                "the number of calls; the intervals are not corrected."
            ),
        ]
    return [*blocks, Note(_method(data))]
