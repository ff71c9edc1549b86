"""What was in each prompt of a run: its parts, how many tokens each had, and which calls carried it.

A recording of the model's requests lists the parts, and each call's reported tokens are shared among them. For a log,
or a recording from before parts were stored, they are rebuilt from what the tools returned and from how the prompt grew
and shrank. Either way the parts of a call add up to its reported prompt.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from costmodel._models.cache import Part
from costmodel._models.vendors import BYTES_PER_TOKEN, image_tokens
from costmodel._trace import records
from costmodel._trace.rounds import Rounds

_BLOCK_BYTES = 30
"""What a block's type and ids add to its text."""
_BLOCK_TOKENS = 60
_SPARSEST_BYTES_PER_TOKEN = 10
_DENSEST_BYTES_PER_TOKEN = 1.5
_OUTPUT_TOKENS_PER_BYTE = 1 / 3
"""The most that an output's words and tool calls are taken to have."""
# A prompt this much shorter than the last is a new context, and not the old one with a little dropped.
NEW_CONTEXT_SHARE = 0.7
_CALLS_FITTED = 300
_IMAGE_REACH = 3
"""How far ahead an image is looked for in the prompt before. Screenshots repeat, so a distant one may be a twin."""


@dataclass
class Conversation:
    """One agent's calls in one episode."""

    rounds: list[int]
    """Each call's position among the run's rounds."""
    parts: list[Part]
    marks: list[list[tuple[float, float | None]]] | None
    """For each call, as `Marks`. None if the parts were rebuilt, as a log does not show them."""


def conversations_of(rounds: Rounds) -> list[Conversation]:
    columns = _Columns(rounds)
    found = []
    for start, end in pairwise([*np.flatnonzero(rounds.first).tolist(), rounds.count]):
        own = list(range(start, end))
        recorded = all(span.prompt for span in rounds.calls[start:end])
        found.append((_Recorded if recorded else _Rebuilt)(columns, own).conversation())
    return found


def _keeps_output(columns: "_Columns") -> bool:
    """Whether an output takes as many tokens in later prompts as were billed for it, or its reasoning is dropped.

    Each answer leaves some of every prompt's growth to the other new text. The right one leaves what follows that
    text's bytes.
    """
    rounds, rows, reasons = columns.rounds, [], False
    prompt: list[records.Part] = []
    for round, span in enumerate(rounds.calls[:_CALLS_FITTED]):
        if not (sent := span.prompt):
            continue
        old, prompt = prompt[sent.kept :], [*prompt[: sent.kept], *sent.added]
        if rounds.first[round] or not (columns.prompt[round] and columns.prompt[round - 1]):
            continue
        growth, sizes = columns.prompt[round] - columns.prompt[round - 1], Counter[bool]()
        for sign, part in [*((-1, part) for part in old), *((1, part) for part in sent.added)]:
            if part.kind == "image":
                growth -= sign * columns.image(round, part.size)
            else:
                sizes[part.kind == "output"] += sign * (part.text_bytes + _BLOCK_BYTES)
        turn = sent.added[_newest_turn(sent.added) :]
        written = sum(part.text_bytes + _BLOCK_BYTES for part in turn if part.kind == "output")
        if sizes[True] == written > 0:
            rows.append((sizes[False], growth - columns.output[round - 1], growth - written / columns.bytes_per_token))
            reasons |= columns.output[round - 1] > written / _DENSEST_BYTES_PER_TOKEN
    if not reasons:
        return True
    table = np.array(rows)
    left = table[:, 1:] - table[:, :1] @ np.linalg.lstsq(table[:, :1], table[:, 1:])[0]
    if_kept, if_dropped = np.median(np.abs(left - np.median(left, axis=0)), axis=0)
    return bool(if_kept <= if_dropped + 1 and np.median(table[:, 1]) >= min(0, np.median(table[:, 2])) - _BLOCK_TOKENS)


class _Columns:
    """A run's rounds as plain lists, which a loop reads many times faster than arrays."""

    def __init__(self, rounds: Rounds) -> None:
        self.rounds, tokens = rounds, rounds.bills.tokens
        self.prompt: list[float] = rounds.bills.prompt.tolist()
        self.output: list[float] = tokens.output.tolist()
        self.read: list[float] = tokens.cache_read.tolist()
        self.uncached: list[float] = tokens.input.tolist()
        self.compacted: list[bool] = rounds.compacted.tolist()
        self.prompted: list[bool] = rounds.prompted.tolist()
        self.bytes_per_token: float = rounds.variant.settings.get("model.bytes_per_token", BYTES_PER_TOKEN)
        self.tools_before: dict[int, list[int]] = defaultdict(list)
        """For each round, the tools whose results its prompt is the first to hold."""
        for tool, owner in enumerate(rounds.owner.tolist()):
            if owner == rounds.count:
                self.tools_before[rounds.openers[tool]].append(tool)
            elif owner + 1 < rounds.count and not rounds.first[owner + 1]:
                self.tools_before[owner + 1].append(tool)

    def image(self, round: int, size: tuple[int, int] | None) -> float:
        return image_tokens(self.rounds.calls[round].model or self.rounds.variant.model, size or (1000, 1000))

    @cached_property
    def keeps_output(self) -> bool:
        return _keeps_output(self)


def _share(tokens: float, parts: Sequence[Part], text_bytes: Sequence[float]) -> None:
    """Shares tokens among new parts: images by their rule, which they hold already, and text by its bytes.

    Where the two disagree with the total, text is held to what its bytes could be, and the images take the rest.
    """
    if len(parts) == 1 and parts[0].kind != "image" and text_bytes[0] and tokens > 0:
        parts[0].tokens = tokens
        return
    pictured = sum([part.tokens for part in parts if part.kind == "image"], 0.0)
    weight = sum(text_bytes)
    text = max(0.0, tokens - pictured) if weight else 0.0
    if pictured:
        text = min(text, weight / _DENSEST_BYTES_PER_TOKEN + _BLOCK_TOKENS * len(parts))
    for part, size in zip(parts, text_bytes, strict=True):
        if part.kind == "image":
            part.tokens *= max(0.0, tokens - text) / pictured if pictured else 0
        else:
            part.tokens = text * size / weight if weight else 0


class _Recorded:
    """Follows each part from one request to the next by its hash."""

    def __init__(self, columns: _Columns, rounds: list[int]) -> None:
        self._columns, self._rounds = columns, rounds
        self._bytes: dict[int, float] = {}
        """Of each part, by its `id`."""
        self._rewrites: dict[int, float] = {}
        """By `id`, the likely tokens of each new part that is another's new version: as many a byte as that had."""
        self._parts: list[Part] = []
        self._prompt: list[Part] = []
        self._tokens = 0.0
        self._unsized: list[Part] = []
        """The new parts, until a call reports its tokens."""

    def conversation(self) -> Conversation:
        marks = []
        for call, round in enumerate(self._rounds):
            sent = self._columns.rounds.calls[round].prompt
            assert sent
            self._follow(call, round, min(sent.kept, len(self._prompt)), sent.added)
            places = sorted({min(mark.parts, len(self._prompt)): mark.lifetime_s for mark in sent.marks}.items())
            marks.append([(self._prompt[place - 1].order, lifetime_s) for place, lifetime_s in places if place])
            if self._columns.prompt[round]:
                self._size(call, round, [place for place, _ in places])
        return Conversation(self._rounds, self._parts, marks)

    def _follow(self, call: int, round: int, kept: int, added: Sequence[records.Part]) -> None:
        old, newest = self._prompt[kept:], _newest_turn(added)
        del self._prompt[kept:]
        places: dict[str | None, deque[int]] = defaultdict(deque)
        for place, part in enumerate(old):
            places[part.identity].append(place)
        reached, returned = 0, iter(self._returning_tools(round))
        tool, to_come = -1, Counter([sent.hash for sent in added[:newest]])
        for position, sent in enumerate(added):
            twins = places.get(sent.hash, deque())
            while twins and twins[0] < reached:
                twins.popleft()
            # Where a text is now sent more often than before, as a note in place of a result is, this may be a new one.
            reach = 1 if to_come[sent.hash] > len(twins) else _IMAGE_REACH if sent.kind == "image" else len(old)
            to_come[sent.hash] -= 1
            if twins and position < newest and twins[0] < reached + reach:
                self._drop(old[reached : twins[0]], call)
                reached = twins.popleft() + 1
                self._prompt.append(old[reached - 1])
                continue
            part = Part(sent.kind, 0, 0, call, len(self._rounds), sent.hash, not sent.nested, sent.size)
            part.is_edit = call > 0 and position < newest and reached < len(old)
            earlier = self._prompt[-1].order if self._prompt else -1.0
            if part.is_edit:
                # It takes the place of the next old part, unless that one stays.
                replaced = old[reached]
                stays = any(later.hash == replaced.identity for later in added[position + 1 : position + 4])
                part.order = (earlier + replaced.order) / 2 if stays else replaced.order
                part.round, part.tool = replaced.round, replaced.tool
                if not stays:
                    if replaced.kind == sent.kind != "image" and replaced.tokens:
                        share = (sent.text_bytes + _BLOCK_BYTES) / self._bytes[id(replaced)]
                        self._rewrites[id(part)] = replaced.tokens * share
                    self._drop([replaced], call)
                    reached += 1
            else:
                part.order, part.round = len(self._parts), round - 1 if call else -1
                tool = next(returned, tool) if sent.kind == "result" or (sent.kind == "image" and tool < 0) else tool
                part.tool = tool if sent.kind in ("result", "image") else -1
            self._add(part, sent, round)
        self._drop(old[reached:], call)

    def _returning_tools(self, round: int) -> list[int]:
        tools = self._columns.rounds.tools
        return [tool for tool in self._columns.tools_before.get(round, ()) if tools[tool].returned]

    def _add(self, part: Part, sent: records.Part, round: int) -> None:
        self._parts.append(part)
        self._prompt.append(part)
        if sent.kind == "image":
            part.tokens = self._columns.image(round, sent.size)
        self._bytes[id(part)] = 0 if sent.kind == "image" else sent.text_bytes + _BLOCK_BYTES
        self._unsized.append(part)

    def _drop(self, parts: Sequence[Part], call: int) -> None:
        for part in parts:
            part.until = call
            self._tokens -= part.tokens

    def _size(self, call: int, round: int, marked: Sequence[int]) -> None:
        columns, parts = self._columns, self._unsized
        sizes = [self._bytes[id(part)] for part in parts]
        prompt, self._unsized = columns.prompt[round], []
        cuts: list[tuple[int, float]] = [(0, 0.0), (len(parts), prompt - self._tokens)]
        if not call and any(sizes):
            # What the first call read or stored ends at one of its marks, which tells the tokens up to there exactly.
            estimates = [
                0,
                *accumulate(size + part.tokens * BYTES_PER_TOKEN for part, size in zip(parts, sizes, strict=True)),
            ]
            for tokens in filter(None, (columns.read[round], prompt - columns.uncached[round]) if marked else ()):
                place = min(marked, key=lambda each: abs(estimates[each] / estimates[-1] * prompt - tokens))
                if cuts[-2][0] < place < len(parts) and cuts[-2][1] < tokens < prompt:
                    cuts.insert(-1, (place, tokens))
        elif marked and 0 < (unmarked := len(self._prompt) - marked[-1]) < len(parts):
            # What follows the last mark is what the call did not cache.
            uncached = columns.uncached[round]
            if parts[-unmarked] is self._prompt[-unmarked] and 0 < uncached < cuts[-1][1]:
                cuts.insert(-1, (len(parts) - unmarked, cuts[-1][1] - uncached))
        for (start, before), (end, after) in pairwise(cuts):
            self._share_new(call, round, after - before, parts[start:end])
        self._tokens += sum(part.tokens for part in parts)

    def _share_new(self, call: int, round: int, tokens: float, parts: Sequence[Part]) -> None:
        """Sizes first the parts of which more is known than their bytes, since texts differ much in tokens a byte."""
        known = {id(part): self._rewrites[id(part)] for part in parts if id(part) in self._rewrites}
        outputs = [id(part) for part in parts if part.kind == "output" and not part.is_edit and part.first == call > 0]
        billed = self._columns.output[round - 1] if outputs else 0
        written = sum([self._bytes[each] for each in outputs])
        if outputs and not self._columns.keeps_output:
            billed = min(billed, written / self._columns.bytes_per_token)
        if billed * _SPARSEST_BYTES_PER_TOKEN >= written > 0:
            # What is billed beyond the text is reasoning, which comes first.
            each_byte = min(billed / written, _OUTPUT_TOKENS_PER_BYTE)
            known |= {each: each_byte * self._bytes[each] for each in outputs}
            known[outputs[0]] += billed - each_byte * written
        rest = [part for part in parts if id(part) not in known]
        sizes, left = [self._bytes[id(part)] for part in rest], tokens - sum(known.values())
        least = (
            sum([part.tokens for part in rest]) + (sum(sizes) - _BLOCK_BYTES * len(rest)) / _SPARSEST_BYTES_PER_TOKEN
        )
        if not rest or left < max(0, least - _BLOCK_TOKENS):
            _share(tokens, parts, [self._bytes[id(part)] for part in parts])
            return
        _share(left, rest, sizes)
        for part in parts:
            part.tokens = known.get(id(part), part.tokens)


def _newest_turn(added: Sequence[records.Part]) -> int:
    """Where the model's last output begins. It and all after it are new, even if they repeat an earlier turn."""
    end = next((place for place in reversed(range(len(added))) if added[place].kind == "output"), None)
    if end is None:
        return len(added)
    while end and added[end - 1].kind == "output":
        end -= 1
    return end


class _Rebuilt:
    """Infers the parts from the usage. Where a prompt grew by less than was added, the oldest parts were dropped."""

    def __init__(self, columns: _Columns, rounds: list[int]) -> None:
        self._columns, self._rounds = columns, rounds
        self._parts: list[Part] = []
        self._tokens = 0.0
        self._opening = 0
        """How many parts the first prompt has, leaving out its images and results."""
        self._held: dict[str, deque[Part]] = defaultdict(deque)
        """The later parts that are still in the prompt, by kind, oldest first."""
        self._image_tokens: dict[tuple[int, int] | None, float] = {}
        """What the last image of each size took, which may not be what the rule says."""
        edits = Counter(span.changed for span in columns.rounds.calls[rounds[0] : rounds[-1] + 1] if span.changed)
        self._drops_turns = any(edit.part == "history" and count > 2 for edit, count in edits.items())
        """The history keeps changing at the same message, so whole turns go, and not only their results."""

    def conversation(self) -> Conversation:
        columns, last = self._columns, None
        parts: list[Part] = []
        sizes: list[float] = []
        for call, round in enumerate(self._rounds):
            self._gather(call, round, parts, sizes)
            if not columns.prompt[round]:
                continue
            if last is None:
                self._open(call, round, parts, sizes)
            elif columns.compacted[round] or self._starts_afresh(round, last):
                self._restart(call, round)
            else:
                self._grow(call, round, last, parts, sizes)
            parts, sizes, last = [], [], round
        return Conversation(self._rounds, self._parts, None)

    def _gather(self, call: int, round: int, parts: list[Part], sizes: list[float]) -> None:
        """Adds the parts that are new since the call before, with the bytes of each."""
        columns, calls, asked = self._columns, len(self._rounds), round - 1 if call else -1
        if call:
            parts.append(Part("output", columns.output[asked], 0, call, calls, None, 1, None, asked))
            sizes.append(0)
        for tool in columns.tools_before.get(round, ()):
            if returned := columns.rounds.tools[tool].returned:
                parts.append(Part("result", 0, 0, call, calls, None, 1, None, asked, tool))
                sizes.append(max(returned.text_bytes, 1))
                for size in returned.images:
                    tokens = self._image_tokens.get(size) or columns.image(round, size)
                    parts.append(Part("image", tokens, 0, call, calls, None, 0, size, asked, tool))
                    sizes.append(0)
        if call and (columns.prompted[round] or not any(sizes)):
            tools = columns.tools_before.get(round)
            kind = "result" if tools and not columns.prompted[round] else "user"
            parts.append(Part(kind, 0, 0, call, calls, None, 1, None, asked))
            sizes.append(_BLOCK_BYTES)

    def _open(self, call: int, round: int, parts: list[Part], sizes: list[float]) -> None:
        """The first prompt is cut wherever a call read only some of it, as a mark or a shared prefix ends there."""
        columns, calls = self._columns, len(self._rounds)
        episode = columns.rounds.episodes[columns.rounds.episode[round]]
        for width, height in (size for seen in episode.named("first_observation") for size in seen.detail["images"]):
            parts.append(Part("image", columns.image(round, (width, height)), 0, call, calls, size=(width, height)))
            sizes.append(0)
        for part, size in zip(parts, sizes, strict=True):
            part.tokens = part.tokens or size / columns.bytes_per_token
        prompt, shown = columns.prompt[round], sum(part.tokens for part in parts)
        for part in parts if shown > prompt else ():
            part.tokens *= prompt / shown
        fixed = max(0.0, prompt - shown)
        reads = Counter(read for read in columns.read[round : self._rounds[-1] + 1] if 0 < read < fixed - _BLOCK_TOKENS)
        cuts = {read for read, _ in reads.most_common(2)} | {columns.read[round], prompt - columns.uncached[round]}
        ends = [0, *sorted(cut for cut in cuts if 0 < cut < fixed - 10), fixed]
        opening = [Part("system", end - start, 0, call, calls) for start, end in pairwise(ends)]
        self._opening = len(opening)
        self._append(call, opening + parts)

    def _starts_afresh(self, round: int, last: int) -> bool:
        prompt = self._columns.prompt
        pictured = sum(part.tokens for part in self._held["image"]) if prompt[round] < prompt[last] else 0
        return prompt[round] < NEW_CONTEXT_SHARE * (prompt[last] - pictured)

    def _restart(self, call: int, round: int) -> None:
        """The first prompt stays if there is room for it, and the rest is a summary."""
        prompt, self._tokens = self._columns.prompt[round], 0.0
        for place, part in enumerate(self._parts):
            if part.until > call and place < self._opening and self._tokens + part.tokens <= prompt:
                self._tokens += part.tokens
            else:
                part.until = min(part.until, call)
        self._held.clear()
        self._append(call, [Part("user", prompt - self._tokens, 0, call, len(self._rounds))])

    def _grow(self, call: int, round: int, last: int, parts: list[Part], sizes: list[float]) -> None:
        columns = self._columns
        prompt, changed = columns.prompt[round], columns.rounds.calls[round].changed
        known = pictured = 0.0
        outputs, others, other_sizes = [], [], []
        for place, part in enumerate(parts):
            known += part.tokens
            if part.size:
                pictured += part.tokens
            if part.kind == "output":
                outputs.append(part)
            else:
                others.append(part)
                other_sizes.append(sizes[place])
        if changed and changed.part == "history":
            self._drop(call, self._tokens + known + sum(sizes) / columns.bytes_per_token - prompt)
        elif not changed and columns.read[round] < columns.prompt[last] - _BLOCK_TOKENS * 3:
            # A log may hold more of a text than the model was sent, so only missing images are evidence of an edit.
            self._drop(call, self._tokens + known - prompt, ("image",))
        if self._tokens > prompt:
            self._drop(call, self._tokens - prompt, at_least=True)
        growth = max(0.0, prompt - self._tokens)
        # Reasoning is billed as output, but may not stay in the context.
        written = known - pictured
        kept = min(written, max(0.0, growth - pictured - sum(sizes) / (4 * columns.bytes_per_token)))
        for part in outputs if written else ():
            part.tokens *= kept / written
        _share(growth - kept, others, other_sizes)
        self._append(call, parts)

    def _drop(self, call: int, tokens: float, kinds: Sequence[str] = (), at_least: bool = False) -> None:
        """Drops the oldest parts until about that many tokens are gone."""
        for part in self._oldest(kinds or ("image", "result", "output", "user")):
            if tokens <= (0 if at_least else part.tokens / 2):
                return
            part.until, tokens, self._tokens = call, tokens - part.tokens, self._tokens - part.tokens
            self._held[part.kind].popleft()

    def _oldest(self, kinds: Sequence[str]) -> Iterator[Part]:
        while held := [self._held[kind][0] for kind in kinds if self._held[kind]]:
            yield min(held, key=lambda part: part.order) if self._drops_turns else held[0]

    def _append(self, call: int, parts: Sequence[Part]) -> None:
        for part in parts:
            part.order, part.first = len(self._parts), call
            self._parts.append(part)
            self._tokens += part.tokens
            if part.kind != "system":
                self._held[part.kind].append(part)
            if part.size:
                self._image_tokens[part.size] = part.tokens
