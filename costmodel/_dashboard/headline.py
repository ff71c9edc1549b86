"""The answer on What if and Waits, in words and as a table."""

from collections import Counter
from collections.abc import Sequence

from costmodel._dashboard.question import FITTED, Question
from costmodel._predict.switching import monthly, switch
from costmodel._profile.summary_wording import main_table
from costmodel._scenario.distributions import typical
from costmodel._show.document import Column, Row, Table
from costmodel._show.inputs import input_label
from costmodel._show.words import mean_count

_WAYS = {
    "time": {"down": "faster", "up": "slower", "same": "about as fast"},
    "cost": {"down": "cheaper", "up": "dearer", "same": "about the same in cost"},
}


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:,.2f}"


def _way(measure: str, change: Row) -> str:
    if change["unsure"]:
        return f"not clearly {_WAYS[measure]['down']} or {_WAYS[measure]['up']}"
    size, pattern = (change["times"], "{:.2f}× ") if measure == "time" else (change["share"], "{:.0%} ")
    return (pattern.format(size) if size and change["way"] != "same" else "") + _WAYS[measure][change["way"]]


def _unfinished(variants: Sequence[Row]) -> list[str]:
    """What the two figures of the answer do not show."""
    lines = []
    for each in variants:
        if each["failed"]:
            lines.append(
                f"Under {each['name']}, {each['failed']:,} of {each['episodes']:,} tries fail. The figures above "
                "include what those spend, and the table's means do not."
            )
        if each["blind_actions"]:
            lines.append(
                f"{each['name']} acts on a stale screen {each['blind_actions']:.2f} times a task, and the harm of "
                "that is not priced."
            )
    unseen = "never looks at what its actions did, and the harm of that is not priced."
    return lines + [f"{each['name']} {unseen}" for each in variants if each["never_looks"]]


def _why(before: Row, after: Row) -> str:
    """Which part of the time moved most."""
    agent_s, device_s = (abs(after[key] - before[key]) for key in ("agent_s", "device_s"))
    if before["failed"] or after["failed"] or max(agent_s, device_s) < 0.005 * before["time_s"]:
        return ""
    if device_s > agent_s:
        return f"The device's time changes most, from {before['device_s']:,.2f} s to {after['device_s']:,.2f} s."
    calls = [mean_count(each["model_calls"]) for each in (before, after)]
    count = (
        f"with {calls[1]} calls in place of {calls[0]}" if calls[0] != calls[1] else f"over the same {calls[0]} calls"
    )
    return f"The model's time changes most, {count}."


def why_failing(question: Question, variants: Sequence[Row]) -> list[str]:
    """For the variants that never succeed."""
    failing, lines = {each["name"] for each in variants if not each["success_rate"]}, []
    for inputs in (variant.inputs for variant in question.scenario.variants if variant.name in failing):
        task, causes = inputs.task, []
        if not typical(task.success_rate):
            lines.append("The task's success rate is 0.")
            continue
        if ready_s := max(typical(step.ready_s) for step in inputs.steps()):
            looks = inputs.agent.second_looks
            causes.append(
                f"the app takes {ready_s:,g} s to be ready, and the agent gives up after {looks} second looks"
            )
        if task.budget_s is not None or task.budget_turns is not None:
            causes.append("the task runs over its budget")
        lines += [f"That is because {'; or because '.join(causes)}."] if causes else []
    return list(dict.fromkeys(lines))


def your_changes(question: Question) -> str:
    """So that the figures are never taken for the scenario's own."""
    listed = [f"{input_label(edit.name)}: {edit.text}" for edit in question.edits]
    return f"With your changes. {'; '.join(listed)}." if listed else ""


def subject(question: Question, data: Row) -> str:
    source = question.source
    return source.label if source.shareable or source.name.startswith(FITTED) else f"{data['title']} ({source.label})"


def of_switch(before: Row, after: Row, tasks_a_day: int) -> list[str]:
    changes = switch(before, after, tasks_a_day)
    time, cost = changes["time"], changes["cost"]
    if time is None:
        failing = " or ".join(each["name"] for each in (before, after) if not each["success_rate"])
        return [f"No task succeeds under {failing}, so there is nothing to compare."]
    ways = [_way(measure, change) for measure, change in changes.items() if change]
    joint = " but " if cost and {time["way"], cost["way"]} == {"up", "down"} else " and "
    figures = f"A task goes from {time['before']:,.2f} s to {time['after']:,.2f} s"
    figures += f", and from ${cost['before']:,.4f} to ${cost['after']:,.4f}." if cost else ". Its cost is unknown."
    amounts: dict[str, list[str]] = {}
    for change, pattern in ((time, "{} hours"), (cost, "${}")):
        if change and change["way"] != "same":
            verb = "saves" if change["way"] == "down" else "adds"
            amounts.setdefault(verb, []).append(pattern.format(_amount(change["a_month"])))
    if month := " and ".join(f"{verb} {' and '.join(each)}" for verb, each in amounts.items()):
        figures += f" At {tasks_a_day:,} a day, that {month} a month."
    answer = f"Switching from {before['name']} to {after['name']} makes a task {joint.join(ways)}."
    return [answer, f"{figures} {_why(before, after)}".strip(), *_unfinished([before, after])]


def of_the_rest(data: Row, pair: Sequence[Row]) -> list[str]:
    """So that the best variant is not missed for being outside the two that are compared."""
    shown = [None, *(variant["name"] for variant in pair)]
    leads = [f"the {what} is {data[what]}" for what in ("fastest", "cheapest") if data[what] not in shown]
    named = [each for each in data["variants"] if each["name"] in {data["fastest"], data["cheapest"]} - {*shown}]
    said = [f"Of all {len(data['variants'])} variants, {' and '.join(leads)}.", *_unfinished(named)]
    return [" ".join(said)] if leads else []


def of_one(variant: Row, tasks_a_day: int) -> list[str]:
    time_s, cost_usd = variant["time_per_success_s"], variant["cost_per_success_usd"]
    if time_s is None:
        return ["No task succeeds with these inputs."]
    month = monthly(variant, tasks_a_day)
    cost = ", and its cost is unknown" if cost_usd is None else f" and costs ${cost_usd:,.4f}"
    bill = "" if month["cost_usd"] is None else f" and ${_amount(month['cost_usd'])}"
    lines = [
        f"A task takes {time_s:,.2f} s{cost}.",
        f"At {tasks_a_day:,} a day, that is {_amount(month['time_h'] or 0)} hours{bill} a month.",
    ]
    return [*lines, *_unfinished([variant])]


def of_waits(data: Row, now: str | None, searched: bool) -> list[str]:
    """`now` names the scenario's own wait. Only after a search is the fastest called the best."""
    named = {variant["name"]: variant for variant in data["variants"]}
    if (fastest := named.get(data["fastest"])) is None:
        return ["No task succeeds under any of these waits."]
    which = "The best wait" if searched else "The fastest of the waits below"
    answer = f"{which} is {fastest['name']}, at {fastest['time_per_success_s']:,.2f} s a task."
    changes = {name: switch(each, fastest, 1)["time"] for name, each in named.items() if each is not fastest}
    lines = ["That is the scenario's own wait."] if now == fastest["name"] else []
    if (own := changes.get(now or "")) and own["way"] == "down" and now != "none":
        lines.append(
            f"The scenario's own, {now}, takes {own['before']:,.2f} s, with {named[now]['stale_looks']:,.1f} stale "
            f"looks against {fastest['stale_looks']:,.1f}, and {named[now]['device_s']:,.1f} s on the device against "
            f"{fastest['device_s']:,.1f} s."
        )
    if level := [name for name, change in changes.items() if change and change["way"] == "same"]:
        lines.append(f"Too close to tell from it: {', '.join(level)}.")
    if (unwaited := changes.get("none")) and unwaited["way"] == "down":
        lines.append(
            f"Not waiting takes {unwaited['before']:,.2f} s, because {named['none']['stale_looks']:,.1f} looks a task "
            "come before the app is ready."
        )
    if data["cheapest"] not in (None, fastest["name"]):
        lines.append(f"The cheapest is {data['cheapest']}.")
    return [answer, " ".join(lines), *_unfinished([fastest])]


def basis(data: Row, variants: Sequence[Row]) -> str:
    """How the figures of these variants were made, and what they rest on."""
    names = {variant["name"] for variant in variants}
    inputs = {(row["key"], str(row["value"]), row["basis"]) for row in data["inputs"] if row["variant"] in names}
    counts = sorted(Counter(each or "of no stated basis" for _, _, each in inputs).items(), key=lambda c: (-c[1], c[0]))
    episodes = max((variant["episodes"] for variant in variants if not variant["exact"]), default=0)
    how = f"Modelled, as means of {episodes:,} simulated tasks" if episodes else "Modelled, not measured"
    return f"{how}. Inputs: {', '.join(f'{count} {each}' for each, count in counts)}."


def table(variants: Sequence[Row], tasks_a_day: int) -> Table:
    month = [Column("Hours a month", "month.time_h", "{:,.1f}"), Column("USD a month", "month.cost_usd", "{:,.2f}")]
    rows = [{**variant, "month": monthly(variant, tasks_a_day)} for variant in variants]
    return Table([*main_table(variants).columns, *month], rows)
