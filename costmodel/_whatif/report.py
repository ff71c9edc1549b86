"""The whole answer to a what-if: a run before and after some changes, in figures, words and charts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

from msgspec import Struct, structs

from costmodel._show.chart import FIRST, NEUTRAL, SECOND, Axis, Chart, Charts, Datum, Layer, bar
from costmodel._show.document import (
    COUNT,
    Block,
    Column,
    Heading,
    Note,
    Sections,
    Table,
    answer,
    as_shown,
    in_role,
    where_any,
)
from costmodel._show.words import MEASURES, SECONDS, USD, amount, axis_title, counted, dollars, joined, seconds, some
from costmodel._trace.episodes import figure
from costmodel._whatif.base import Change
from costmodel._whatif.changes import CHANGES
from costmodel._whatif.context import CompactAt, compactions
from costmodel._whatif.savings import WORTH_SAYING, Advice, ChangeMade, MeanEpisode, Saving, Savings
from costmodel.formula import in_a_month

_NOTABLE_ERROR = 0.01
_UNTRUSTED_ERROR = 0.1


class Month(Struct):
    """What is saved in 30 days."""

    tasks_a_day: float
    saves_h: float | None
    saves_usd: float | None


class CacheCheck(Struct):
    """The run's own bill for a mean episode, beside what the cache function gives with nothing changed."""

    bill_usd: float | None
    modelled_usd: float | None
    error: float | None
    """The second over the first, less 1."""
    unexplained_misses: float | None
    """The calls of a mean episode that read less than the vendor's rules allow. They miss in every what-if too."""


class WhatIfData(Saving, kw_only=True):
    variant: str
    episodes: int
    failed: int
    agent: str
    """The kind of agent that `how` is written for."""
    parts: str
    """`recorded` if the run lists each prompt's parts, or `rebuilt` if they were inferred from its usage."""
    before: MeanEpisode
    lower_bounds: list[str]
    """The figures of `before`, and so of `after`, of which only a part is known."""
    asked: bool
    """The changes are the user's. Otherwise they are the best combination."""
    ranking: list[Advice]
    """Each change on its own, the best first. Empty if changes were asked for."""
    ranking_episodes: int
    month: Month | None
    cache_check: CacheCheck
    basis: str = "modelled"
    warnings: list[str]


def what_if(savings: Savings, asked: Sequence[Change], tasks_a_day: float | None, warnings: list[str]) -> WhatIfData:
    """With no change asked for, the best combination of those that need no trial, or else the best of those that do."""
    ranking = [] if asked else savings.ranking()
    changes = asked or savings.best_combination()
    if not changes:
        paying = [each.spelling for each in ranking if savings.gain(each) >= WORTH_SAYING][:1]
        changes = [change for change in savings.candidates if str(change) in paying]
    saving, measured, episodes = savings.of(changes), savings.measured, len(savings.episodes)
    check = CacheCheck(None, None, None, None)
    if measured.bill_usd:
        bills = measured.bill_usd, measured.modelled_usd
        error = figure(round(bills[1] / bills[0] - 1, 6))
        check = CacheCheck(
            figure(bills[0] / episodes), figure(bills[1] / episodes), error, figure(measured.misses / episodes)
        )
    if abs(check.error or 0) > _UNTRUSTED_ERROR:
        warnings = [
            *warnings,
            f"the cache rules give this run's own bill {check.error:+.0%} off, so a change in cost may be as far off",
        ]
    moves_them = any(each.applies for each in saving.changes) and not any(
        isinstance(each, CompactAt) for each in changes
    )
    if moves_them and saving.saves_usd and any(map(compactions, savings.sample.measured.threads)):
        warnings = [
            *warnings,
            "the agent's compactions are kept where they were, though a prompt of another size would move them; "
            "add --change compact_at=SIZE, with the agent's own limit, to have them move",
        ]
    month = None
    if tasks_a_day is not None:
        month = Month(tasks_a_day, *in_a_month(tasks_a_day, saving.saves_s, saving.saves_usd))
    return WhatIfData(
        **structs.asdict(saving),
        variant=savings.variant.name,
        episodes=episodes,
        failed=sum(episode.failed for episode in savings.episodes),
        agent=savings.agent.name,
        parts="recorded" if measured.is_recorded else "rebuilt",
        before=savings.before,
        lower_bounds=savings.lower_bounds,
        asked=bool(asked),
        ranking=ranking,
        ranking_episodes=0 if asked else len(savings.sample.episodes),
        month=month,
        cache_check=check,
        warnings=warnings,
    )


class _Saves(Protocol):
    saves_s: float | None
    saves_usd: float | None


def saving_words(saving: _Saves) -> str:
    """`saves 4.50 s and $0.0160`, or `saves 2.00 s but adds $0.0100`."""
    amounts: dict[str, list[str]] = {"saves": [], "adds": []}
    for value, write in ((saving.saves_s, seconds), (saving.saves_usd, dollars)):
        if value and write(abs(value)) != write(0):
            amounts["saves" if value > 0 else "adds"].append(write(abs(value)))
    return " but ".join(f"{verb} {joined(own)}" for verb, own in amounts.items() if own) or "saves nothing"


class Option(NamedTuple):
    """A change that can be asked for."""

    change: str
    value: str | None
    """One to start from. None for a change that takes none."""
    about: str
    """What it is and, if it was ranked, what it saves on its own."""
    advised: bool
    """It is in the ranking, or among the changes of the answer."""


def options(data: WhatIfData) -> list[Option]:
    found: dict[str, Option] = {}
    for each in data.ranking:
        about = f"{each.what}. On its own it {saving_words(each)}{', and it needs a trial' * each.needs_trial}."
        found[each.change] = Option(each.change, each.value, about, True)
    for made in data.changes:
        found.setdefault(made.change, Option(made.change, made.value, f"{made.what}.", True))
    for name, kind in CHANGES.items():
        found.setdefault(name, Option(name, kind.example, f"{kind(kind.example).what}.", False))
    return list(found.values())


def bound_sentence(saving: Saving | Advice) -> list[str]:
    if saving.saves_usd_at_most is None:
        return []
    most = saving.saves_usd_at_most
    best = f"it saves at most {dollars(most)}" if most > 0 else f"it adds at least {dollars(-most)}"
    return [f"This run does not show its cache marks; with the best use of them {best}."]


def break_even_sentence(saving: Saving | Advice) -> list[str]:
    if not saving.break_even_calls:
        return []
    which = f" in {saving.break_even_of}" if saving.break_even_of else ""
    calls = some(round(saving.break_even_calls, 1) or saving.break_even_calls, "more model call")
    return [f"The saving{which} is gone if an episode takes {calls}."]


def trial_sentence(changes: Sequence[ChangeMade | Advice]) -> list[str]:
    return ["It needs a trial, as the agent may do worse."] if any(each.needs_trial for each in changes) else []


def ranking_table(ranking: Sequence[Advice], title: str) -> Table:
    columns = [
        Column("", "number", "{}"),
        Column("Change", "spelling"),
        Column("Saves s", "saves_s", "{:z,.2f}"),
        Column("Saves USD", "saves_usd", "{:z,.4f}"),
        *where_any([Column("At most USD", "saves_usd_at_most", USD)], ranking),
        Column("Spare calls", "break_even_calls", "{:,.1f}"),
        Column("Needs a trial", "trial", "{}"),
    ]
    rows = [
        structs.asdict(each)
        | {"number": number, "spelling": each.spelling, "trial": "yes" if each.needs_trial else "no"}
        for number, each in enumerate(ranking, 1)
    ]
    return Table(columns, rows, title)


def ranking_notes(ranking: Sequence[Advice]) -> Iterator[Block]:
    yield Note(
        "Spare calls are how many more model calls an episode may take before the saving is gone. A change needs a "
        "trial if it alters what the model is shown, or which model it is."
    )
    for number, each in enumerate(ranking, 1):
        how = [f"How: {each.how}"] if each.how else []
        yield Note(
            "\n".join(
                [f"{number}. {each.what}.", *how, " ".join([f"It assumes: {each.assumption}", *bound_sentence(each)])]
            )
        )


def _answer(data: WhatIfData) -> list[str]:
    made = [each for each in data.changes if each.applies]
    if not made:
        nothing = "None of the changes that can be modelled would save 1% of this run's time or cost."
        return [f"{_spelling(each)}: {each.assumption}" for each in data.changes] or [nothing]
    names = joined([*map(_spelling, made)])
    if data.impossible:
        return [f"No run could have {names}, so no saving is claimed. {data.impossible}"]
    asked = f"making {'both' if len(made) == 2 else 'all of'} {names}" if made[1:] else names
    subject = asked if data.asked else f"the best {'combination' if made[1:] else 'change'} is {names}. It"
    lines = [f"As modelled, {subject} {saving_words(data)} an episode.", *bound_sentence(data)]
    if month := data.month:
        amounts = [(month.saves_h, "{:,.1f} hours"), (month.saves_usd, "${:,.2f}")]
        said = [f"{shape.format(abs(value))} {'saved' if value > 0 else 'more'}" for value, shape in amounts if value]
        lines += [f"At {month.tasks_a_day:,.0f} tasks a day, that is {joined(said)} in a month."] if said else []
    return [" ".join(lines + break_even_sentence(data) + trial_sentence(made))]


def _spelling(made: ChangeMade) -> str:
    return made.change if made.value is None else f"{made.change}={made.value}"


def _figures(data: WhatIfData) -> Table:
    rows = []
    for title, key, pattern in (
        ("Time s", "time_s", SECONDS),
        ("Cost USD", "cost_usd", USD),
        ("Model calls", "model_calls", COUNT),
    ):
        column, bounds = Column("", key, pattern), {"lower_bounds": data.lower_bounds}
        before, after = (structs.asdict(each) | bounds for each in (data.before, data.after))
        old, new = getattr(data.before, key), getattr(data.after, key)
        change = new / old - 1 if old and new is not None and key not in data.lower_bounds else None
        rows.append({"name": title, "before": column.cell(before), "after": column.cell(after), "change": change})
    sides = [
        Column("Before, measured", "before", "{}"),
        Column("After, modelled", "after", "{}"),
        Column("Change", "change", "{:+z.1%}"),
    ]
    return Table([Column("A mean episode", "name"), *sides], rows, whole=True)


def _basis(data: WhatIfData) -> str:
    failed = f", of which {data.failed:,} failed" if data.failed else ""
    lines = [f"Worked out on {counted(data.episodes, 'episode')} of “{data.variant}”{failed}."]
    if data.parts == "rebuilt":
        lines.append("The run does not list its prompts' parts, so they are rebuilt from its usage.")
    check = data.cache_check
    if check.error is not None:
        near = abs(check.error) < _NOTABLE_ERROR
        lines.append(
            "With nothing changed, the cache rules give its own bill "
            f"{'to within 1%' if near else f'{check.error:+.1%} off'}."
        )
    if check.unexplained_misses:
        lines.append(
            f"Misses that the rules do not explain ({some(check.unexplained_misses, 'call')} an episode) "
            "are taken to recur."
        )
    if data.lower_bounds:
        lines.append("≥ means at least: some of what was spent is missing, and no saving is claimed on that.")
    if 0 < data.ranking_episodes < data.episodes:
        lines.append(f"The ranking is from a sample of {data.ranking_episodes:,} episodes.")
    return " ".join(lines)


def whatif_document(data: WhatIfData) -> Iterator[Block]:
    yield answer(*_answer(data))
    yield Heading(f"What if, on “{data.variant}”", role="page")
    yield _figures(data)
    any_applies = any(each.applies for each in data.changes)
    for each in data.changes if any_applies else ():
        if not each.applies:
            yield Note(f"{_spelling(each)}: {each.assumption}")
        else:
            yield Note(f"{_spelling(each)}: {_how(each)} It assumes: {each.assumption}")
    if data.ranking:
        yield replace(ranking_table(data.ranking, "Each change on its own"), whole=True)
    yield Note(_basis(data))
    if data.ranking:
        yield from in_role("detail", ranking_notes(data.ranking))


def whatif_sections(data: WhatIfData) -> Sections:
    def how() -> Iterator[Block]:
        for each in as_shown(data.changes):
            yield Heading(_spelling(each))
            yield Note(f"{_how(each)}\nIt assumes: {each.assumption}" if each.applies else each.assumption)

    return {
        "figures": lambda: [_figures(data)],
        "how": lambda: [*how()],
        "basis": lambda: [Note(_basis(as_shown(data)))],
    }


def _how(made: ChangeMade) -> str:
    return made.how or "No setting of this agent is known to make this change."


def whatif_charts(data: WhatIfData) -> Charts:
    return {measure: partial(_savings_chart, as_shown(data), measure) for measure in MEASURES}


def _savings_chart(data: WhatIfData, measure: str) -> Chart | None:
    key = "time_s" if measure == "time" else "cost_usd"
    bars = [("As measured", "Measured", getattr(data.before, key))]
    if any(each.applies for each in data.changes):
        bars.append(
            ("With the changes" if data.asked else "The best combination", "Modelled", getattr(data.after, key))
        )
    for each in data.ranking:
        if (value := getattr(each.after, key)) != bars[0][2]:
            bars.append((each.spelling, "Modelled, and needs a trial" if each.needs_trial else "Modelled", value))
    bars = [each for each in bars if each[2] is not None]
    if len(bars) < 2:
        return None
    texts = ["≥" * (key in data.lower_bounds) + amount(measure, value) for _, _, value in bars]
    boxes = [
        bar(row, 0, value, series, {"Run": name, "Amount": texts[row]})
        for row, (name, series, value) in enumerate(bars)
    ]
    return Chart(
        f"{MEASURES[measure][0]} before and after",
        Axis(axis_title(measure, "of the mean episode")),
        Axis(names=[name for name, _, _ in bars]),
        [
            Layer("box", boxes),
            Layer("text", [Datum(value, row, text=texts[row]) for row, (_, _, value) in enumerate(bars)]),
        ],
        {"Measured": NEUTRAL, "Modelled": FIRST, "Modelled, and needs a trial": SECOND},
        "Less is better." + " Each named change is on its own." * bool(data.ranking),
    )
