"""A measured run, as `replay` and `profile` show it: the answer, what to do about it, and then every figure."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from msgspec import structs

from costmodel._compare.ranking import by_speed
from costmodel._profile.breakdown_wording import (
    advice_notes,
    advice_table,
    breakdown_blocks,
    cache_blocks,
    cost_sentence,
    first_change,
    loss_cause,
    tool_table,
)
from costmodel._profile.budgets import budget_blocks
from costmodel._profile.disturbance_wording import disturbance_blocks
from costmodel._profile.profiling import ProfileData, ProfiledVariant, episode_rows
from costmodel._profile.steps import step_rows
from costmodel._profile.summary_wording import (
    VARIANT,
    WHERE,
    failure_lines,
    failure_table,
    figures_sentence,
    main_table,
    spread_table,
    step_table,
)
from costmodel._show.document import (
    COUNT,
    Block,
    Column,
    Heading,
    Note,
    Row,
    Sections,
    Table,
    answer,
    as_shown,
    in_role,
    where_any,
)
from costmodel._show.inputs import InputRow, input_tables, set_up_rows, setting_rows
from costmodel._show.words import SECONDS, dollars, joined, mean_count, seconds, single_line
from costmodel._trace.records import Trace
from costmodel._waits.policies import parse_policy

_AUDIT = (
    Column("Over-waited s", "over_waited_s", SECONDS),
    Column("Merely late", "late_looks", COUNT),
    Column("Forced looks", "forced_looks", COUNT),
)
_MOST_TOLD_OF = 2
_MOST_EPISODES_LISTED = 2000
_MOST_FIRST_TOKENS = 10
_WHERE_IN_A_STEP = WHERE | {"act_s": "acting", "wait_s": "waiting", "observe_s": "looking"}


def run_document(data: ProfileData, trace: Trace) -> Iterator[Block]:
    variants = data.variants
    only, first = variants[0] if len(variants) == 1 else None, name_column(variants)
    ranked = are_alike(variants) or len(variants) <= _MOST_TOLD_OF
    yield from budget_blocks(data.budgets or [])
    yield answer(*_answer(data, ranked))
    if only:
        yield from first_change(only)
    elif ranked:
        yield Note(_next_step(variants))
    else:
        yield Note(
            "Give one run at a time to get its advice, and to see which figures are measured or estimated.", role="hint"
        )
    yield Heading(run_title(variants), role="main" if ranked else "page")
    yield main_table(variants, first)
    checks = [*cause_table(variants), *disturbance_blocks(variants, first)]
    # The first screen has the other changes if there are any, or else where the device's time went.
    tools_first = bool(only and not only.advice[1:] and only.origin != "replay")
    if ranked:
        yield from checks
        yield from _tools(only) if only and tools_first else advice_table(only) if only and only.advice[1:] else ()
        yield Note("\n".join(basis_lines(variants)))
    yield from in_role(
        "detail", _detail(data, [] if ranked else [*checks, Note("\n".join(basis_lines(variants)))], tools_first)
    )
    worst = worst_steps(data.steps or step_rows(trace), variants)
    if lines := _worst(worst, episode_names(trace)):
        yield answer(*map(single_line, lines), *(_model_calls(only) if only else ()))
    yield from in_role("page", run_inputs(variants))


def _answer(data: ProfileData, ranked: bool) -> list[str]:
    variants = data.variants
    if not ranked:
        lines = [
            f"These {len(variants)} variants differ in task, think time or how they were measured, so none is ranked."
        ]
        return lines + failure_lines(variants, in_means=True)
    lines = _finding(data)
    shown = [each for each in variants if each.name == data.fastest] if lines else variants[:_MOST_TOLD_OF]
    lines += [figures_sentence(variant, ("took", "cost")) for variant in shown] + failure_lines(variants, in_means=True)
    return lines + (cost_sentence(variants[0]) if len(variants) == 1 else [])


def _tools(variant: ProfiledVariant) -> list[Block]:
    return tool_table(variant.breakdown.by_tool) if variant.breakdown else []


def _detail(data: ProfileData, held_back: Sequence[Block], tools_shown: bool) -> Iterator[Block]:
    variants, first = data.variants, name_column(data.variants)
    yield from (*held_back, *failure_table(variants, first), *spread_table(variants, first))
    if waited := [variant for variant in variants if variant.policy]:
        yield from (_wait_table(waited, first), Note("\n".join(_legend(variants))))
    yield from step_table(data.steps or [])
    for variant in variants:
        yield from [Heading(variant.name)] if variants[1:] else []
        yield from [] if tools_shown else _tools(variant)
        yield from breakdown_blocks(variant)
        yield from advice_table(variant) if variants[1:] or not variant.advice[1:] else []
        yield from advice_notes(variant)


def run_sections(data: ProfileData, trace: Trace) -> Sections:
    variants = as_shown(data.variants)

    def steps(episode: int | None = None, steps: tuple[int, int] | None = None) -> list[Block]:
        rows = [row for row in data.steps or step_rows(trace) if episode in (None, row["episode"])]
        tables = step_table(as_shown([row for row in rows if not steps or steps[0] <= row["step"] <= steps[1]]))
        name = episode_names(trace).get(episode or 0)
        return [replace(each, title=name) if name and isinstance(each, Table) else each for each in tables]

    def calls() -> list[Block]:
        blocks: list[Block] = []
        for variant in variants:
            own = [] if variant.origin == "replay" else cache_blocks(variant)
            blocks += [Heading(variant.name), *own] if own and variants[1:] else own
        return blocks + _first_tokens(data.steps or step_rows(trace), episode_names(trace))

    return {
        "figures": lambda: [main_table(variants)],
        "episodes": lambda: [_episode_table(trace)] if len(trace.episodes) > len(variants) else [],
        "calls": calls,
        "steps": steps,
    }


def _episode_table(trace: Trace) -> Table:
    names, floors = episode_names(trace), {"time_s": "time_is_floor", "cost_usd": "cost_is_floor"}
    slowest = sorted(episode_rows(trace), key=lambda row: -(row["time_s"] or 0))[:_MOST_EPISODES_LISTED]
    rows = [
        {
            **row,
            "name": names[row["episode"]],
            "origin": trace.variants[row["variant"]].origin,
            "lower_bounds": [key for key, mark in floors.items() if row[mark]],
        }
        for row in slowest
    ]
    cut = f" (the first {len(rows):,} of {len(names):,})" if len(rows) < len(names) else ""
    return replace(main_table(rows, Column("Episode", "name")), title=f"Each episode, slowest first{cut}")


def _first_tokens(steps: Sequence[Row], names: Mapping[int, str]) -> list[Block]:
    timed = sorted((row for row in steps if row["first_token_s"]), key=lambda row: -row["first_token_s"])
    columns = [
        Column("Episode", "name"),
        Column("Step", "step", "{}"),
        Column("First token s", "first_token_s", SECONDS),
        Column("Agent s", "agent_s", SECONDS),
    ]
    rows = [{**row, "name": names[row["episode"]]} for row in timed[:_MOST_FIRST_TOKENS]]
    return [Table(columns, rows, "The longest waits for a first token")] if rows else []


def name_column(variants: Sequence[ProfiledVariant]) -> Column:
    by_policy = all(v.policy and v.origin == "replay" for v in variants) and len(_each(variants, "driver")) == 1
    return Column("Wait", "name") if by_policy else VARIANT


def cause_table(variants: Sequence[ProfiledVariant]) -> list[Block]:
    failures = [{"name": variant.name, **structs.asdict(each)} for variant in variants for each in variant.failures]
    columns = [Column("Episode", "episode", "{}"), Column("Step", "step", "{}"), Column("Cause", "cause")]
    columns += where_any([Column("Log", "source")], failures)
    return [Table([name_column(variants), *columns], failures)] if failures else []


def _each(variants: Sequence[ProfiledVariant], key: str) -> list[str]:
    return list(dict.fromkeys(value for variant in variants if (value := getattr(variant, key))))


def episode_names(trace: Trace) -> dict[int, str]:
    """By number: the name of its log or else of its variant, and the number too where that would not tell it apart."""
    starts = (episode.start for episode in trace.episodes.values())
    names = {each.episode: single_line(PurePath(each.source).name if each.source else each.variant) for each in starts}
    uses = Counter(names.values())
    return {number: name if uses[name] == 1 else f"{name}, episode {number}" for number, name in names.items()}


def run_title(variants: Sequence[ProfiledVariant]) -> str:
    agents = [variant for variant in variants if variant.origin == "agent recording"]
    runs = [variant for variant in variants if variant.origin not in ("logs", "agent recording")]
    drivers = dict.fromkeys(f"{v.driver or 'a driver'} ({v.driver_version or 'version unknown'})" for v in runs)
    subjects = [f"{', '.join(_each(runs, 'task')) or 'A live agent'} on {', '.join(drivers)}"] if runs else []
    subjects += [f"A live agent on {', '.join(_each(agents, 'model')) or 'its model'}"] if agents else []
    subjects += [name for variant in variants for name in variant.log_formats]
    counts = sorted({variant.episodes for variant in variants}) or [0]
    episodes = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    each = " a variant" if len(variants) > 1 or any(variant.origin == "replay" for variant in variants) else ""
    return f"{'; '.join(subjects)}: {episodes} episode{'' if counts == [1] else 's'}{each}"


def are_alike(variants: Sequence[ProfiledVariant]) -> bool:
    """Whether they did the same work and were measured in the same way, so that one can be called the fastest."""
    return len({(each.origin, each.task, each.settings.get("think_s")) for each in variants}) <= 1


def _finding(data: ProfileData) -> list[str]:
    named = {variant.name: variant for variant in data.variants}
    fastest, lightest = named.get(data.fastest or ""), named.get(data.least_device or "")
    if len(named) < 2 or not fastest or not lightest or not are_alike(data.variants):
        return []
    if data.cheapest == fastest.name:
        text = f"Fastest in this run, and as cheap as any: {fastest.name}."
    else:
        text = f"Fastest in this run: {fastest.name}." + (f" Cheapest: {data.cheapest}." if data.cheapest else "")
    if data.lead and data.lead.ratio:
        text += (
            f" Its lead over {data.lead.over} {'is more than' if data.lead.change == 'better' else 'may be'} chance."
        )
    if (lightest.stale_looks or 0) <= (fastest.stale_looks or 0) or (lightest.time_s or 0) <= (fastest.time_s or 0):
        return [text]
    return [
        text,
        f"{'The wait' if lightest.policy else 'The variant'} “{lightest.name}” spent the least time on the device, "
        "but it looked too soon: it took "
        f"{lightest.model_calls:.3g} model calls to {fastest.model_calls:.3g}, and {lightest.time_s:.1f} s to "
        f"{fastest.time_s:.1f} s.",
    ]


def _next_step(variants: Sequence[ProfiledVariant]) -> str:
    ranked = [
        (each.name, parse_policy(each.policy or "none")) for each in by_speed(variants) if each.origin == "replay"
    ]
    usable = [(name, policy) for name, policy in ranked if not policy.needs_expect]
    lines = []
    if usable and usable[0] != ranked[0]:
        lines.append(f"A live agent cannot use until, which knows what to expect. Next is {usable[0][0]}.")
    if usable and not any(policy.how_to_use for _, policy in usable):
        lines.append("Try --wait settle as well, which any agent can use.")
    if usable and usable[0][1].how_to_use:
        lines.append(usable[0][1].how_to_use)
    return " ".join(lines) or "To see whether a difference is more than chance, use costmodel compare."


def _wait_table(variants: Sequence[ProfiledVariant], first: Column) -> Table:
    endings = {"ready": "Ready", "no_reaction": "No reaction", "timed_out": "Timed out", "elapsed": "Blind"}
    columns = [
        first,
        Column("Waited s", "wait_s", SECONDS),
        *(Column(title, f"wait_outcomes.{key}", COUNT) for key, title in endings.items()),
        *where_any([Column("Left running", "wait_outcomes.left_running", COUNT)], variants),
        *where_any(_AUDIT, variants),
    ]
    return Table(columns, variants, "How the waits ended")


def _legend(variants: Sequence[ProfiledVariant]) -> list[str]:
    waits = [(v.name.removeprefix(f"{v.driver}/"), v.policy) for v in variants if v.policy]
    lines = [f"{name}: {parse_policy(policy).describe()}." for name, policy in waits]
    if any(variant.over_waited_s is not None for variant in variants):
        lines.append(
            "By the app's own log: over-waited is waiting after it was ready, and merely late are the stale "
            "looks at an action that had worked."
        )
    return list(dict.fromkeys(lines))


def basis_lines(variants: Sequence[ProfiledVariant]) -> list[str]:
    """Which figures were measured, and which were not."""
    lines = []
    if any(variant.origin == "replay" for variant in variants):
        lines.append("A stale look is a screen read before the app was ready. Each costs one more model call.")
    for variant in variants:
        settings = variant.settings
        scripted = settings.keys() >= {"think_s", "model.prefix_tokens", "model.bytes_per_token"}
        if variant.origin == "replay" and scripted:
            pace = "the task's think times" if settings["think_s"] is None else f"{settings['think_s']:g} s a call"
            lines.append(
                f"Device time is measured. Agent time is scripted, at {pace}. Cost is "
                f"an estimate, at {variant.model or 'the given'} rates, for {settings['model.prefix_tokens']:,.0f} "
                f"tokens of prefix and {settings['model.bytes_per_token']:g} bytes of text a token."
            )
        else:
            lines.append(_bases(variant))
        if size := variant.tool_definition_bytes:
            counted = settings.get("driver.tools_in_prefix")
            where = "are added to it" if counted else "are not priced; --set driver.tools_in_prefix=true adds them"
            lines.append(f"The tool definitions of {variant.driver or 'the driver'}, {size:,} bytes, {where}.")
    return list(dict.fromkeys(lines))


def _bases(variant: ProfiledVariant) -> str:
    basis = variant.basis
    parts = [
        f"{what} time is {joined(getattr(basis, key).split(' and '))}"
        for what, key in (("Agent", "agent_s"), ("Device", "device_s"))
        if getattr(basis, key)
    ]
    if variant.origin == "agent recording" and basis.tokens != "estimated":
        parts.append("Tokens are as the model's server reported them")
    elif basis.tokens == "reported":
        parts.append("Cost is recomputed from the logged tokens, at the list prices of the log's date, or else today's")
    elif basis.tokens:
        parts.append(f"Tokens are {basis.tokens}, and priced at {variant.model or 'the given'} rates")
    if variant.lower_bounds:
        parts.append("≥ means at least: some of what was spent is missing")
    if variant.episodes > 1:
        parts.append("Figures are means for one episode")
    return " ".join(f"{part}." for part in parts)


def _step(step: Row, places: Mapping[int, str]) -> str:
    label = f" ({step['label']})" if step["label"] else ""
    number = step["episode"]
    return f"step {step['step']:,}{label}{f' of {places[number]}' if len(places) > 1 else ''}"


def _causes(step: Row) -> str:
    causes = []
    if step["stale_looks"]:
        causes.append(f"It looked before the app was ready, and so took {step['model_calls']:g} model calls.")
    if loss := step["loss"]:
        causes.append(f"Its call paid again for {loss.tokens:,.0f} cached tokens: {loss_cause(loss)}.")
    return "".join(f" {cause}" for cause in causes)


def _worst(worst: "WorstSteps", places: Mapping[int, str]) -> list[str]:
    slowest, costliest = worst
    lines = []
    if slowest:
        part = f"{seconds(slowest[slowest['largest']])} {_WHERE_IN_A_STEP[slowest['largest']]}"
        person = ", not counting the wait for a person" if slowest["human_s"] else ""
        both = costliest and (costliest["episode"], costliest["step"]) == (slowest["episode"], slowest["step"])
        lines.append(
            f"The slowest{' and costliest' if both else ''} is {_step(slowest, places)}: {seconds(slowest['own_s'])}"
            f"{person}, with {part}.{_causes(slowest)}"
        )
        costliest = None if both else costliest
    if costliest:
        lines.append(
            f"The costliest is {_step(costliest, places)}: {dollars(costliest['cost_usd'])}.{_causes(costliest)}"
        )
    return lines


def _model_calls(variant: ProfiledVariant) -> list[str]:
    """What only a log or a live agent can show."""
    lines = []
    if variant.first_token_s is not None:
        lines.append(f"A call's first token came after {seconds(variant.first_token_s)}, on average.")
    losses = variant.breakdown.cache_losses if variant.breakdown else None
    if losses and losses.count:
        cost = "" if losses.cost_usd is None else f", which cost {dollars(losses.cost_usd)}"
        lines.append(f"The cache was missed in {mean_count(losses.count)} of an episode's calls{cost}.")
    return [" ".join(lines)] if lines else []


def run_inputs(variants: Sequence[ProfiledVariant]) -> list[Block]:
    """What a run's figures rest on, for a page that is read without its command line."""
    rows = []
    for variant in variants:
        name = variant.name
        rows += set_up_rows(name, variant) + (
            [InputRow(name, "Priced as", variant.model, "setting")] if variant.model else []
        )
        rows += [InputRow(name, "Log format", each, "reported") for each in variant.log_formats]
        bases = zip(("Agent time", "Device time", "Tokens"), structs.astuple(variant.basis), strict=True)
        rows += [InputRow(name, label, "as above", basis or "unknown") for label, basis in bases]
        rows += setting_rows(name, variant.settings)
    return input_tables(rows, plain=True)


_OWN_TIMES = ("agent_s", "act_s", "wait_s", "observe_s", "other_s")
"""A person's time is not the agent's to save."""


class WorstSteps(NamedTuple):
    """The step of a run that took longest, and the one that cost most."""

    slowest: Row | None
    """Its row, with `own_s`, which leaves out human time, and the key of its `largest` part."""
    costliest: Row | None


def worst_steps(steps: Sequence[Row], variants: Sequence[ProfiledVariant]) -> WorstSteps:
    """Each has the `loss` of the cache that its model call met, if that is among a variant's costliest."""
    losses = {
        (loss.episode, loss.step): loss
        for variant in variants
        if variant.breakdown and variant.breakdown.cache_losses
        for loss in variant.breakdown.cache_losses.costliest
    }

    def own_s(step: Row) -> float:
        return sum(step[key] or 0 for key in _OWN_TIMES)

    def described(step: Row | None) -> Row | None:
        if step is None:
            return None
        largest = max(_OWN_TIMES, key=lambda key: step[key] or 0)
        return {**step, "own_s": own_s(step), "largest": largest, "loss": losses.get((step["episode"], step["step"]))}

    slowest = max(filter(own_s, steps), key=own_s, default=None)
    costliest = max((step for step in steps if step["cost_usd"]), key=lambda step: step["cost_usd"], default=None)
    return WorstSteps(described(slowest), described(costliest))
