"""Changes by which some model calls are no longer made."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from costmodel._inputs.arrays import Flags, Floats
from costmodel._inputs.quantities import NATURAL
from costmodel._models.cache import Part
from costmodel._show.words import some
from costmodel._trace.episodes import NOT_ACTIONS
from costmodel._trace.rounds import Rounds, before
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.run import Measured, Run, Thread

_ACKNOWLEDGEMENT_TOKENS = 15


def separate_looks(rounds: Rounds) -> Flags:
    """The rounds that only ask to see what the action before them did."""
    unseen = rounds.acts & (rounds.per_round(rounds.shows_screen) == 0)
    found: Flags = rounds.only_looks & rounds.continues & before(unseen)
    return found


class ReturnsState(Change):
    name = "returns_state"
    what = "Return the state with the action"

    def apply(self, run: Run) -> str:
        looks = set(np.flatnonzero(separate_looks(run.measured.rounds)).tolist())
        if not looks:
            raise DoesNotApply("no call only asks for a look after an action")
        dropped = sum(_join_looks(thread, looks) for thread in run.threads)
        return (
            "The calls that only asked for a look after an action are not made "
            f"({some(run.each_episode(dropped), 'call')} "
            "an episode). The app is ready without that delay, and no other action returns more than it did."
        )

    def settings(self) -> dict[str, object]:
        return {"driver.returns_state": True}


def _join_looks(thread: Thread, looks: Collection[int]) -> int:
    """An action's result and the look after it become one result. Gives how many calls that spares."""
    results = [part for part in thread.parts if part.kind == "result" and not part.is_edit]
    joined = set()
    for acknowledgement, look in pairwise(results):
        if look.round in looks and look.round == acknowledgement.round + 1:
            look.tokens += acknowledgement.tokens
            joined.add(acknowledgement.order)
    return thread.drop_calls(looks, lambda part: part.round in looks if part.kind == "output" else part.order in joined)


class Batch(Change):
    """A batch has one model call, which writes all of its actions, and then one look."""

    name, example, needs_trial = "batch", "3", True

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._size = int(self._read(NATURAL))

    @property
    def what(self) -> str:
        return f"Send up to {self._size} actions in each model call"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        """Only an agent that has sent several actions at once is known to be able to."""
        return ["2"] if (_actions(measured.rounds) > 1).any() else []

    def apply(self, run: Run) -> str:
        rounds = run.measured.rounds
        actions, looks = _actions(rounds), separate_looks(rounds)
        continues, dropped, asked = rounds.continues, 0, Counter(rounds.owner.tolist())
        for thread in run.threads:
            merged: set[int] = set()
            unseen: set[int] = set()
            """The rounds whose look is no longer taken, as a later action of their batch follows."""
            head, size, since = thread.calls[0], 0.0, []
            outputs: dict[int, list[Part]] = defaultdict(list)
            for part in thread.parts if thread.is_recorded else ():
                if part.kind == "output" and not part.is_edit:
                    outputs[part.round].append(part)
            for call in thread.calls:
                if size and continues[call.round] and looks[call.round]:
                    since.append(call.round)
                elif size and continues[call.round] and 0 < actions[call.round] <= self._size - size:
                    head.output += _keep_tool_calls(outputs[call.round], asked[call.round]) or call.output
                    size += actions[call.round]
                    merged.update([*since[1:], call.round])
                    unseen.update(range(since[0], call.round))
                    since = [call.round]
                else:
                    head, size, since = call, actions[call.round], [call.round]
            _skip_looks(run, thread, unseen)
            dropped += thread.drop_calls(
                merged,
                lambda part: part.round in unseen and (part.kind == "image" or bool(looks[part.round])),  # noqa: B023
            )
        if not dropped:
            raise DoesNotApply("no actions follow each other that could share a call")
        writes = "explains itself once for a batch" if run.measured.is_recorded else "writes as much as before"
        return (
            f"The model can choose {self._size} actions at a time without seeing what the earlier ones did, "
            "which saves "
            f"{some(run.each_episode(dropped), 'call')} an episode. That is a bound: many actions need the "
            f"screen first. The model {writes}."
        )

    def settings(self) -> dict[str, object]:
        return {"agent.batch_size": self._size}


def _actions(rounds: Rounds) -> Floats:
    sizes = np.array([span.batch for span in rounds.tools], dtype=float)
    return rounds.per_round(sizes * rounds.tools_that("act", but=NOT_ACTIONS))


def _keep_tool_calls(output: Sequence[Part], count: int) -> float:
    """An output ends with its tool calls. The reasoning and words before them go. Gives the tokens that are left."""
    for part in output[:-count]:
        part.tokens, part.blocks = 0, 0
    return sum(part.tokens for part in output)


def _skip_looks(run: Run, thread: Thread, unseen: Collection[int]) -> None:
    """The looks of those rounds take no time, and a result that held the screen only says that it was done."""
    rounds = run.measured.rounds
    looking_s = rounds.per_round(rounds.tool_s * rounds.is_look) if unseen else np.zeros(0)
    merged_until = [call.round for call in thread.calls[1:]] + [thread.calls[-1].round + 1]
    for call, end in zip(thread.calls, merged_until, strict=True):
        call.gap_s -= min(call.gap_s, sum(looking_s[round] for round in range(call.round, end) if round in unseen))
    for part in thread.parts:
        if part.kind == "result" and part.round in unseen:
            part.tokens = min(part.tokens, _ACKNOWLEDGEMENT_TOKENS)
