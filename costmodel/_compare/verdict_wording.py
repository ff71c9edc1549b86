"""A regression verdict: the answer, the checks behind it, and the calls."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from costmodel._show.document import COUNT, FINE_SECONDS, UNKNOWN, Block, Column, Heading, Note, Row, Table
from costmodel._show.words import counted, printable

# A regression verdict: the answer, the checks behind it, and the calls.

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
    before, after = _driver(data["baseline"]), _driver(data["candidate"])
    margin, ratio = _percent(data["margin"]), data["ratio"]
    if data["change"] != "unclear":
        size = f"{share_of_change(ratio)} {'less' if ratio < 1 else 'more'} device time than"
        taken = f"takes {size} the baseline, {before}: a ratio of {ratio:.3f}"
    else:
        taken = f"takes {ratio:.3f} times the device time of the baseline, {before}"
    meaning = {
        "slower": f"shows a slowdown of more than the margin of {margin}",
        "inconclusive": f"neither shows nor rules out a slowdown of more than {margin}",
        "pass": "shows a speed-up" if data["change"] == "better" else f"rules out a slowdown of more than {margin}",
    }
    return f"The candidate, {after}, {taken}. The 95% interval, {_interval(data)}, {meaning[check['verdict']]}."


def share_of_change(ratio: float) -> str:
    """`46%` for 0.537, and `0.4%` for 1.004."""
    share = abs(ratio - 1)
    return f"{share:.0%}" if 0.095 <= share < 0.995 or share > 1.005 else f"{share:.1%}"


def doubt(data: Row) -> str | None:
    """Why the checks, whatever they say, settle nothing."""
    if data["lost_episodes"] and data["verdict"] != "slower":
        lost = counted(data["lost_episodes"], "episode is", "episodes are")
        return f"{lost} damaged or incomplete, so the rest cannot give a pass. Use a whole copy, or run it again."
    if not data["finished"]:
        return f"The run stopped early, after {counted(data['pairs'], 'pair')}, so it settles nothing."
    if not data["same_actions"]:
        return "The two sides did not do the same actions, so their figures settle nothing. Run both on one task."
    return None


def answer(data: Row) -> list[str]:
    timing, *others = data["checks"]
    lines = [check_sentence(data, check) for check in others if check["verdict"] != "pass" and check["p"] is not None]
    lines.insert(len(lines) if timing["verdict"] == "pass" else 0, check_sentence(data, timing))
    if data["verdict"] != "pass" and data["slower_call"]:
        call = next(row for row in data["calls"] if row["call"] == data["slower_call"])
        times = f"{call['candidate_s']:.3f} s against {call['baseline_s']:.3f} s"
        lines.append(f"The call that added most is {call['call']}: {times}.")
    if reason := doubt(data):
        lines.insert(0, reason)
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
    if data["sequential"]:
        size += ". Pairs were added until the answer was clear or time ran out, and the intervals allow for that"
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
            Column("Calls", "candidate_calls", COUNT, minor=True),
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


# A regression verdict as JUnit XML, with a test case for each check.

# Not `skipped` for an inconclusive check: most CI pages show that as a pass.
_TAGS = {"slower": "failure", "inconclusive": "error"}


def as_junit(data: Row, sentence_of: Callable[[Row, Row], str], answer: Sequence[str], printed: str) -> str:
    cases = [(check["name"], check["verdict"], sentence_of(data, check)) for check in data["checks"]]
    if reason := doubt(data):
        cases = [(name, "inconclusive", reason) for name, _, _ in cases]
    verdicts = [verdict for _, verdict, _ in cases]
    counts = {"tests": str(len(cases))} | {f"{tag}s": str(verdicts.count(each)) for each, tag in _TAGS.items()}
    name = printable(f"costmodel.regress.{data['candidate']['task'] or 'run'}")
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=name)
    for check, verdict, sentence in cases:
        case = SubElement(suite, "testcase", classname=name, name=check)
        if verdict in _TAGS:
            details = printable("\n".join(answer))
            SubElement(case, _TAGS[verdict], type=verdict, message=sentence).text = details
    SubElement(suite, "system-out").text = printed
    SubElement(suite, "system-err").text = printable("\n".join(data["warnings"]))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
