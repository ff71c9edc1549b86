"""Single episodes: the timeline, the cost call by call, and the race between the app and the wait."""

from collections.abc import Mapping, Sequence

from costmodel._profile.lanes import LANES, Composition, Lanes, Race, Turn
from costmodel._show.chart import (
    BAR,
    GREEN,
    ORANGE,
    OWNERS,
    READY,
    RED,
    TIMES,
    Axis,
    Chart,
    Datum,
    Layer,
    bar,
    by_variant,
)
from costmodel._show.words import dollars, seconds
from costmodel._trace.records import Span

_STALE = "Stale look"


def timeline_chart(episodes: Sequence[Lanes], note: str) -> Chart | None:
    names: list[str] = []
    boxes, flags = [], []
    episodes = [each for each in episodes if each.spans or each.shares]
    for each in episodes:
        spans = [span for span in each.spans if span.duration_s]
        used = {"agent", "device"} | {LANES[span.kind] for span in spans} | {LANES[part.kind] for part in each.shares}
        rows = {lane: row for row, lane in enumerate(sorted(used), len(names))}
        names += [f"{each.variant.name}: {lane}" if len(episodes) > 1 else lane.capitalize() for lane in rows]
        for span in spans:
            # Every other step is thinner, so that neighbours of one colour stay apart.
            half = BAR if span.step % 2 else 0.75 * BAR
            tip = _span_tip(span, each.variant.steps)
            boxes.append(bar(rows[LANES[span.kind]], span.start_s, span.end_s, TIMES[span.kind][0], tip, half))
        for kind, start_s, end_s, low, high, share in each.shares:
            floor, label = rows[LANES[kind]] + BAR, TIMES[kind][0]
            tip = {"What": label, "From": seconds(start_s), "To": seconds(end_s), "Share of the time": f"{share:.1%}"}
            boxes.append(Datum(start_s, floor - 2 * BAR * low, end_s, floor - 2 * BAR * high, label, tip=tip))
        for at_s, count in each.stale:
            tip = {"Stale looks": f"{count:,}", "At": seconds(at_s)}
            flags.append(Datum(at_s, rows["device"] - 1.4 * BAR, series=_STALE, tip=tip))
    if not boxes:
        return None
    if any(each.spans for each in episodes):
        note += " Steps are drawn thick and thin in turn."
    if any(each.shares for each in episodes):
        note += " Where there are too many steps to draw, a column's height is the share of its stretch of time."
    return Chart(
        "An episode, second by second",
        Axis("Time since the episode began (s)", include=()),
        Axis(names=names),
        [Layer("box", boxes), Layer("flag", flags)],
        dict(TIMES.values()) | {_STALE: RED},
        note,
        row_px=30 if len(names) > 4 else 90 if any(each.shares for each in episodes) else 48,
    )


def _span_tip(span: Span, steps: Sequence[str]) -> dict[str, str]:
    what = (TIMES[span.kind][0], span.tool, *((word or "").replace("_", " ") for word in (span.purpose, span.outcome)))
    return {
        "Step": f"{span.step}. {steps[span.step - 1]}" if 0 < span.step <= len(steps) else str(span.step),
        "What": ", ".join(filter(None, what)),
        "From": seconds(span.start_s),
        "Takes": f"{span.duration_s:,.3f} s ({span.basis})",
    }


def growth_chart(turns: Mapping[str, Sequence[Turn]], note: str) -> Chart | None:
    def point(name: str, turn: Turn) -> Datum:
        tip = {"Variant": name, "Call": f"{turn.call:,}", "Prompt": f"{turn.prompt_tokens:,.0f} tokens"}
        tip |= {"This call": dollars(turn.cost_usd), "So far": dollars(turn.so_far_usd)}
        return Datum(turn.call, turn.so_far_usd, series=name, tip=tip)

    if all(len(own) < 2 for own in turns.values()):
        return None
    return Chart(
        "How the cost grows, call by call",
        Axis("Model calls so far", ticks="whole"),
        Axis("Cost so far (USD)"),
        [
            Layer("line", [point(name, turn) for name, own in turns.items() for turn in own]),
            Layer("dot", [point(name, own[-1]) for name, own in turns.items() if own]),
        ],
        by_variant(turns),
        f"Each call pays again for the context before it. {note}",
    )


def reaction_chart(races: Sequence[Race], note: str) -> Chart | None:
    if not races:
        return None
    own, wait, ready = "Driver's own wait", "Wait", "App ready"
    boxes, whiskers, reactions, dots, labels = [], [], [], [], []
    for row, race in enumerate(races):
        tip = {"Variant": race.variant} | ({"Step": race.step} if race.step else {})
        for title, (low, median, high) in (("Wait ends", race.ends_s), (ready, race.ready_s)):
            tip[title] = f"{median:,.3f} s (90% from {low:,.3f} to {high:,.3f})"
        tip["Ends too soon"] = f"{race.early_share:.1%}"
        boxes += [bar(row, 0, race.own_s, own, tip)] if race.own_s else []
        boxes.append(bar(row, race.own_s, race.ends_s[1], wait, tip))
        whiskers.append(Datum(race.ends_s[0], row + 0.85 * BAR, race.ends_s[2], series=wait, tip=tip))
        reactions.append(Datum(race.ready_s[0], row, race.ready_s[2], series=ready, tip=tip))
        dots.append(Datum(race.ready_s[1], row, series=ready, tip=tip))
        labels.append(Datum(max(race.ends_s[2], race.ready_s[2]), row, text=_too_soon(race.early_share)))
    several = len({race.variant for race in races}) > 1
    return Chart(
        "The app's reaction against the wait",
        Axis("Time since the action (s)"),
        Axis(names=[": ".join(filter(None, (r.variant if several or not r.step else "", r.step))) for r in races]),
        [
            *(Layer("box", boxes), Layer("stroke", whiskers)),
            *(Layer("diamond", dots), Layer("stroke", reactions), Layer("text", labels)),
        ],
        {own: GREEN, wait: ORANGE, ready: READY},
        f"Bars and diamonds are medians, and lines hold 90%. A wait is too soon if the app is not yet ready; "
        f"the look that follows may still be late enough. {note}",
        row_px=26 if len(races) > 8 else 34,
    )


def _too_soon(share: float) -> str:
    return "" if not share else "too soon" if share == 1 else f"{share:.{0 if 0.01 <= share <= 0.99 else 1}%} too soon"


def prompts_chart(prompts: Sequence[Composition], note: str) -> Chart | None:
    if not prompts:
        return None
    read, boxes = "Read from the cache", []
    half = 0.42 * max(1, (prompts[-1].call - prompts[0].call) / max(len(prompts) - 1, 1))
    for prompt in prompts:
        start = 0.0
        for owner, tokens in prompt.tokens.items():
            tip = {
                "Call": f"{prompt.call:,}",
                "Part": OWNERS[owner][0],
                "Tokens": f"{tokens:,.0f}",
                read: f"{prompt.read:,.0f}",
            }
            boxes += (
                [Datum(prompt.call - half, start, prompt.call + half, start + tokens, OWNERS[owner][0], tip=tip)]
                if tokens
                else []
            )
            start += tokens
    reads = [
        Datum(each.call, each.read, series=read, tip={"Call": f"{each.call:,}", read: f"{each.read:,.0f}"})
        for each in prompts
    ]
    return Chart(
        "What each call's prompt was made of",
        Axis("Model call", ticks="whole", include=()),
        Axis("Prompt (tokens)"),
        [Layer("box", boxes), Layer("line", reads), Layer("dot", reads)],
        dict(OWNERS.values()) | {read: ORANGE},
        "A bar is one call's prompt, with its parts gathered by kind. What is above the line was paid for "
        f"in full. {note}",
    )
