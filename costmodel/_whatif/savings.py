"""What some changes would save on a run, and which changes would save most."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import compress

import numpy as np
from msgspec import Struct, structs

from costmodel._inputs.errors import InputError
from costmodel._models.listing import resolve_model
from costmodel._trace.conversations import Conversation, conversations_of
from costmodel._trace.episodes import EpisodeTable, episode_table, figure
from costmodel._trace.records import Trace
from costmodel._trace.rounds import Rounds
from costmodel._whatif.agents import Agent, agent_of
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.changes import CHANGES, in_order
from costmodel._whatif.model import Model
from costmodel._whatif.pruning import own_pruning, prune_again
from costmodel._whatif.run import Measured, Outcome

WORTH_SAYING = 0.01
"""The least share of the time or of the cost that a ranked change saves."""
MOST_CALLS_RANKED = 3000
"""A longer run is ranked on a sample of its episodes, since each change that is tried prices every call again."""
_KEYS = ("time_s", "cost_usd", "model_calls")


class MeanEpisode(Struct):
    """None is unknown."""

    time_s: float | None
    cost_usd: float | None
    model_calls: float | None


class ChangeMade(Struct):
    """One change, as it fared on a run."""

    change: str
    value: str | None
    what: str
    applies: bool
    assumption: str
    """What it takes for granted about the agent or, if it does not apply, why not."""
    how: str | None
    """The flag, setting or line that makes it in the measured agent. None if no way is known."""
    needs_trial: bool
    """It changes what the model is shown, or which model it is, so the agent may do worse."""


class Saving(Struct):
    """What some changes, made together, would do to a mean episode. Every figure is modelled."""

    changes: list[ChangeMade]
    after: MeanEpisode
    saves_s: float | None
    saves_usd: float | None
    saves_calls: float | None
    saves_usd_at_most: float | None
    """With the best use of cache marks, if the run does not show its marks and they would make a difference."""
    break_even_calls: float | None
    """How many more model calls an episode may take before the saving is gone."""
    impossible: str | None
    """Why no such run could happen, in which case no figure is given."""
    break_even_of: str | None = None
    """`time` or `cost`, whichever saving is gone first, if both are saved."""


class Advice(Struct):
    """One change on its own, in a ranking. Every figure is modelled."""

    change: str
    value: str | None
    what: str
    saves_s: float | None
    saves_usd: float | None
    saves_calls: float | None
    saves_usd_at_most: float | None
    after: MeanEpisode
    break_even_calls: float | None
    assumption: str
    how: str | None
    needs_trial: bool
    break_even_of: str | None = None
    model: str | None = None
    basis: str = "modelled"
    command: str | None = None
    """The one that works it out again. None for a run that is in no file."""

    @property
    def spelling(self) -> str:
        """As `--change` takes it."""
        return self.change if self.value is None else f"{self.change}={self.value}"


class Savings:
    """Works out changes on one variant's episodes."""

    def __init__(self, trace: Trace, name: str, table: EpisodeTable | None = None) -> None:
        self.trace, self.variant, self.episodes = trace, trace.variants[name], trace.episodes_of(name)
        self._table = episode_table(self.variant, self.episodes) if table is None else table
        self.before = MeanEpisode(*(self._table.over_all(key).value for key in _KEYS))
        self.lower_bounds = [key for key in _KEYS if self._table.over_all(key).at_least]
        # A run's advice is at the prices of its own day, so that its profile never changes.
        self._when = trace.header.date if trace.header and not self.variant.log_formats else None

    @cached_property
    def rounds(self) -> Rounds:
        return Rounds(self.variant, self.episodes)

    @cached_property
    def conversations(self) -> list[Conversation]:
        return conversations_of(self.rounds)

    @cached_property
    def measured(self) -> Measured:
        return Measured(self.rounds, self.conversations)

    @cached_property
    def sample(self) -> "Savings":
        """These episodes or, if they have too many calls to rank every change on, a seeded sample of them."""
        calls = np.nan_to_num(self._table["model_calls"], nan=1)
        if calls.sum() <= MOST_CALLS_RANKED or len(calls) == 1:
            return self
        order = random.Random(0).sample(range(len(calls)), len(calls))
        chosen = np.zeros(len(calls), dtype=bool)
        chosen[order[: int(np.searchsorted(np.cumsum(calls[order]), MOST_CALLS_RANKED)) + 1]] = True
        episodes = {each.start.episode: each for each in compress(self.episodes, chosen)}
        sample = Savings(
            Trace(self.trace.header, self.trace.variants, episodes), self.variant.name, self._table.where(chosen)
        )
        sample.sample = sample
        return sample

    def of(self, changes: Sequence[Change], on: "Savings | None" = None, bounded: bool = True) -> Saving:
        """`on` is a sample to work it out on, whose shares are then taken to hold for all the episodes."""
        on = on or self
        measured, agent = on.measured, on.agent
        run, made = measured.copy([change.name for change in changes]), []
        for change in in_order(changes):
            try:
                if not run.threads:
                    raise DoesNotApply("the run has no model call")
                calls = sum(len(thread.calls) for thread in run.threads)
                assumption, applies = change.apply(run), True
                if calls > sum(len(thread.calls) for thread in run.threads):
                    prune_again(run)
            except DoesNotApply as reason:
                assumption, applies = f"It changes nothing here, because {reason}.", False
            how = agent.how(change)
            made.append(
                ChangeMade(change.name, change.value, change.what, applies, assumption, how, change.needs_trial)
            )
        if not any(each.applies for each in made):
            zeros = [None if value is None else 0 for value in structs.astuple(self.before)]
            return Saving(made, self.before, zeros[0], zeros[1], zeros[2], None, 0, None)
        outcome = measured.outcome(run)
        if impossible := on._overflow(outcome):
            return Saving(made, MeanEpisode(None, None, None), None, None, None, None, None, impossible)
        saves_s, saves_usd, saves_calls = (self._saved(key, -getattr(outcome, key), on) for key in _KEYS)
        if any("agent_s" in each.start.unknown for each in self.episodes) and outcome.model_calls:
            saves_s = None
        at_most = None
        if bounded and saves_usd is not None and not measured.is_recorded and own_pruning(run.threads):
            best = self._saved("cost_usd", -measured.outcome(run, at_best=True).cost_usd, on) or 0
            at_most = best if best - saves_usd > WORTH_SAYING * (self.before.cost_usd or 0) else None
        pairs = zip(structs.astuple(self.before), (saves_s, saves_usd, saves_calls), strict=True)
        after = MeanEpisode(*(None if old is None or saved is None else figure(old - saved) for old, saved in pairs))
        break_even, gone_first = self._break_even(saves_s, saves_usd, outcome)
        return Saving(made, after, saves_s, saves_usd, saves_calls, at_most, break_even, None, gone_first)

    @cached_property
    def agent(self) -> Agent:
        return agent_of(self.measured.rounds)

    def _saved(self, key: str, amount: float, on: "Savings") -> float | None:
        whole, part = getattr(self.before, key), getattr(on.before, key)
        if whole is None or part is None:
            return None
        return figure(min(whole, amount * (whole / part if part else 1)))

    def _break_even(
        self, saves_s: float | None, saves_usd: float | None, outcome: Outcome
    ) -> tuple[float | None, str | None]:
        """Of time and cost, the one whose saving would be gone first, leaving out one that hardly changes."""
        savings = {
            "time": (saves_s, self.before.time_s, outcome.call_s),
            "cost": (saves_usd, self.before.cost_usd, outcome.call_usd),
        }
        known = {name: (saved, whole, each) for name, (saved, whole, each) in savings.items() if whole}
        notable = {
            name: (saved, each)
            for name, (saved, whole, each) in known.items()
            if saved and saved >= WORTH_SAYING * whole
        }
        spare = [(saved / each, name) for name, (saved, each) in notable.items() if each]
        if not spare:
            return None if notable or not known else 0, None
        calls, name = min(spare)
        return figure(round(calls, 2)), name if len(notable) > 1 else None

    def _overflow(self, outcome: Outcome) -> str | None:
        bills = self.measured.rounds.bills
        for model, tokens in outcome.longest_prompts.items():
            reached = bills.prompt[bills.model == bills.models.index(model)].max() if model in bills.models else 0
            if tokens > reached + 1 and (window := _window(model or self.variant.model)) and tokens > window:
                return (
                    f"A prompt would reach {tokens:,.0f} tokens, beyond the {window:,} that "
                    f"{model or self.variant.model} takes."
                )
        return None

    def gain(self, saving: Saving | Advice, at_most: bool = False) -> float:
        """The share of the time that is saved, plus that of the cost."""
        saves_usd = saving.saves_usd_at_most if at_most and saving.saves_usd_at_most else saving.saves_usd
        pairs = (saving.saves_s, self.before.time_s), (saves_usd, self.before.cost_usd)
        return sum(saved / whole for saved, whole in pairs if saved and whole)

    @cached_property
    def candidates(self) -> list[Change]:
        """The changes that are worth trying on this run, and that its agent has a way to make."""
        found: list[Change] = []
        for kind in CHANGES.values() if self.sample.measured.threads else ():
            for value in kind.worth_trying(self.sample.measured):
                with suppress(InputError):  # a model that had no price on the day
                    found.append(Model(value, self._when) if kind is Model else kind(value))
        return [change for change in found if self.sample.agent.how(change)]

    def ranking(self, other_model: str | None = None) -> list[Advice]:
        """Each change on its own, the best first, but those that need a trial after the rest."""
        asked = [Model(other_model)] if other_model else []
        best: dict[str, Advice] = {}
        for change in [each for each in self.candidates if not (asked and isinstance(each, Model))] + asked:
            saving = self.of([change], self.sample)
            (made,) = saving.changes
            worth_it = made.applies and (change in asked or self.gain(saving, at_most=True) >= WORTH_SAYING)
            if worth_it and (change.name not in best or self.gain(saving) > self.gain(best[change.name])):
                best[change.name] = Advice(
                    *(made.change, made.value, made.what, saving.saves_s, saving.saves_usd, saving.saves_calls),
                    *(saving.saves_usd_at_most, saving.after, saving.break_even_calls),
                    *(saving.impossible or made.assumption, made.how, made.needs_trial),
                    break_even_of=saving.break_even_of,
                    model=change.listing.model_id if isinstance(change, Model) else None,
                )
        return sorted(best.values(), key=lambda advice: (advice.needs_trial, -self.gain(advice)))

    def best_combination(self) -> list[Change]:
        """Of the changes that need no trial, adding the best one in turn for as long as any still pays.

        Caching may pay only together with another change, so the search also starts from that.
        """
        safe = [change for change in self.candidates if not change.needs_trial]

        @cache
        def gain(changes: frozenset[Change]) -> float:
            saving = self.of(list(changes), self.sample, bounded=False)
            return self.gain(saving) if all(made.applies for made in saving.changes) else -math.inf

        found = []
        for chosen in {frozenset[Change](), frozenset(each for each in safe if each.name == "prompt_caching")}:
            while gain(chosen) > -math.inf:
                larger = [chosen | {each} for each in safe if each.name not in {other.name for other in chosen}]
                if gain(best := max(larger, key=gain, default=chosen)) < gain(chosen) + WORTH_SAYING / 2:
                    break
                chosen = best
            found.append(chosen)
        best = max(sorted(found, key=len), key=gain)
        return in_order(list(best)) if gain(best) >= WORTH_SAYING else []


@cache
def _window(model: str | None) -> int | None:
    try:
        return resolve_model(model or "").window_tokens
    except LookupError:
        return None
