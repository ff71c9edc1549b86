"""What a response says that it used, in each vendor's wire format. Logs and the model proxy both read it here.

    anthropic_usage(response["usage"])
    openai_usage(response["usage"], response.get("service_tier"))    # Chat Completions or Responses
    gemini_usage(response["usageMetadata"])
    interaction_usage(response["usage"], response.get("service_tier"))    # Gemini's Interactions

Each takes a parsed object or its JSON, gives None if it lacks the input's or the output's count, and raises
ValueError if it is damaged. A stream reports one call several times: `Usage.fullest` joins those reports.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Generic, Literal, TypeVar, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from costmodel._models.rates import Amount, Count, Modifiers, Tokens, modifiers_of

Reported = Mapping[str, object] | bytes | Raw | None
Extras = tuple[tuple[str, int], ...]
"""Counts of what has a price of its own, under genai-prices' name for it where it has one.

Some are uses of the vendor's tools, such as `storage_searches`. Others are the part of a bucket's tokens that is not
text, such as `output_image`.
"""
ONLY_IN_TOTAL = "tokens that only the total shows"
"""An extra that is in no bucket. With some models it is their thinking."""


def extras_of(counts: Mapping[str, int | None]) -> Extras:
    return tuple((name, count) for name, count in counts.items() if count and count > 0)


class Charge(Struct, frozen=True, gc=False):
    """Tokens that a call is billed for besides those of its last iteration."""

    purpose: Literal["iteration", "advisor", "compaction", "side_calls"]
    tokens: Tokens
    model: str | None = None
    """None is the call's own."""


class Usage(Struct, frozen=True, gc=False):
    tokens: Tokens
    """Of the last iteration alone, so that `tokens.prompt` is the size of the context."""
    modifiers: Modifiers | None = None
    web_searches: int = 0
    charges: tuple[Charge, ...] = ()
    unknown: tuple[str, ...] = ()
    """The fields that hold a count other than 0, and are not understood."""
    extras: Extras = ()
    reported_usd: float | None = None
    """The response's own bill."""

    @property
    def is_plain(self) -> bool:
        """Its tokens say all that there is to bill."""
        beyond = self.modifiers or self.charges or self.web_searches or self.unknown or self.extras
        return not beyond and self.reported_usd is None

    def fullest(self, later: "Usage | None") -> "Usage":
        """Joins two reports of one call, of which the earlier may have only part of the output."""
        if later is None or later == self:
            return self
        # A report with no iterations gives their sum, which is not comparable with the last one.
        itemised = later if len(later.charges) >= len(self.charges) else self
        return Usage(
            itemised.tokens if itemised.charges else _corrected(self.tokens, later.tokens),
            later.modifiers or self.modifiers,
            max(self.web_searches, later.web_searches),
            itemised.charges,
            tuple(dict.fromkeys(self.unknown + later.unknown)),
            later.extras or self.extras,
            self.reported_usd if later.reported_usd is None else later.reported_usd,
        )


def _corrected(first: Tokens, last: Tokens) -> Tokens:
    """A stream may open with an estimate of the prompt, or with all of it as uncached, and correct that at its end.

    The last report may also leave out counts that have not changed, or give them as 0.
    """
    if last.output < first.output:
        first, last = last, first
    joined = first.fullest(last)
    if last.prompt > last.input and (last.input or last.prompt >= first.prompt):
        written = last.cache_write + last.cache_write_1h
        long = min(written, joined.cache_write_1h)
        return Tokens(last.input, written - long, long, last.cache_read, last.output)
    return replace(joined, input=last.input if last.input not in (0, first.prompt) else first.input)


class _Fields(Struct, forbid_unknown_fields=True, gc=False):
    """Names every field that is understood. One of type `object` is known to add nothing to the bill."""


_F = TypeVar("_F", bound=_Fields)


class _Parser(Generic[_F]):
    def __init__(self, shape: type[_F]) -> None:
        self._shape, self._decode = shape, msgspec.json.Decoder(shape, strict=False).decode

    def __call__(self, reported: Reported) -> tuple[_F, tuple[str, ...]]:
        """Also gives the unknown fields that are not 0."""
        tree: object = reported
        if isinstance(reported, bytes | Raw):
            try:
                return self._decode(reported), ()
            except msgspec.ValidationError:
                tree = msgspec.json.decode(reported)
        unknown: list[str] = []
        known = _known({} if tree is None else tree, self._shape, "", unknown)
        return msgspec.convert(known, self._shape, strict=False), tuple(dict.fromkeys(unknown))


@cache
def _inner_shapes(shape: type[_Fields]) -> dict[str, type[_Fields] | None]:
    def inner(kind: object) -> type[_Fields] | None:
        if isinstance(kind, type) and issubclass(kind, _Fields):
            return kind
        return next(filter(None, map(inner, get_args(kind))), None)

    return {field.encode_name: inner(field.type) for field in msgspec.structs.fields(shape)}


def _known(tree: object, shape: type[_Fields], path: str, unknown: list[str]) -> object:
    """The tree without the fields that the shape lacks. Those that count something are added to `unknown`."""
    if isinstance(tree, list):
        return [_known(each, shape, path, unknown) for each in tree]
    if not isinstance(tree, Mapping):
        return tree
    shapes, kept = _inner_shapes(shape), {}
    for key, value in tree.items():
        if key in shapes:
            kept[key] = _known(value, inner, f"{path}{key}.", unknown) if (inner := shapes[key]) else value
        elif counts_something(value):
            unknown.append(f"{path}{key}")
    return kept


def counts_something(value: object) -> bool:
    """Whether it is, or holds, a number other than 0."""
    if isinstance(value, Mapping | list):
        return any(map(counts_something, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, int | float) and not isinstance(value, bool) and value != 0


# Anthropic's Messages API: `BetaUsage` in its SDK.


class _Lifetimes(_Fields):
    ephemeral_5m_input_tokens: Count | None = 0
    ephemeral_1h_input_tokens: Count | None = 0


class _ServerTools(_Fields):
    web_search_requests: Count | None = 0
    web_fetch_requests: object = None
    tool_search_requests: object = None


class _Billed(_Fields):
    """What a gateway adds to any vendor's usage."""

    cost: Amount | dict[str, object] | None = None
    cost_details: dict[str, object] | None = None
    is_byok: bool | None = None
    """The user's own key paid the vendor, so `cost` is only the gateway's fee."""
    cost_in_usd_ticks: Count | None = None
    server_tool_use: _ServerTools | None = None

    def usd(self) -> float | None:
        if self.cost_in_usd_ticks is not None:
            return self.cost_in_usd_ticks / 1e10
        if self.cost is None:
            return None
        own = self.cost.get("total_cost") if isinstance(self.cost, dict) else self.cost
        upstream = (self.cost_details or {}).get("upstream_inference_cost") if self.is_byok else 0
        return own + upstream if isinstance(own, int | float) and isinstance(upstream, int | float) else None

    def searches(self) -> int:
        return self.server_tool_use.web_search_requests or 0 if self.server_tool_use else 0


class _Iteration(_Billed):
    input_tokens: Count | None = None
    """Excludes the cache."""
    cache_creation_input_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    output_tokens: Count | None = None
    cache_creation: _Lifetimes | None = None
    output_tokens_details: object = None
    type: str = "message"
    model: str | None = None

    def tokens(self) -> Tokens:
        short, long = self.cache_creation_input_tokens or 0, 0
        if split := self.cache_creation:
            long = split.ephemeral_1h_input_tokens or 0
            short = max(short - long, split.ephemeral_5m_input_tokens or 0)
        return Tokens(self.input_tokens or 0, short, long, self.cache_read_input_tokens or 0, self.output_tokens or 0)


class _AnthropicFields(_Iteration):
    iterations: list[_Iteration] | None = None
    total_tokens: object = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None


_ANTHROPIC = _Parser(_AnthropicFields)
_OWN_ITERATIONS = ("message", "fallback_message")


def anthropic_usage(reported: Reported, in_part: bool = False) -> Usage | None:
    """`in_part` is for a stream's event, which may leave one of the two counts to another."""
    fields, unknown = _ANTHROPIC(reported)
    if (fields.input_tokens is None) + (fields.output_tokens is None) > in_part and not fields.iterations:
        return None
    tokens, charges = _itemise(fields.tokens(), fields.iterations) if fields.iterations else (fields.tokens(), ())
    modifiers = modifiers_of(fields.speed, fields.service_tier, fields.inference_geo)
    return Usage(tokens, modifiers, fields.searches(), charges, unknown, (), fields.usd())


def _itemise(total: Tokens, iterations: list[_Iteration]) -> tuple[Tokens, tuple[Charge, ...]]:
    """The total is the sum of the model's own iterations. It leaves out an advisor's, and compaction."""
    own: list[Charge] = []
    others: list[Charge] = []
    for each in iterations:
        tokens = each.tokens()
        if each.cache_creation is None and total.cache_write_1h and not total.cache_write:
            tokens = replace(tokens, cache_write=0, cache_write_1h=tokens.cache_write)
        if (kind := each.type.strip().lower()) in _OWN_ITERATIONS:
            own.append(Charge("iteration", tokens, each.model))
        else:
            others.append(Charge("compaction" if kind == "compaction" else "advisor", tokens, each.model))
    if len(own) < 2:
        return (total.fullest(own[0].tokens) if own else total), tuple(others)
    rest = total.beyond(sum((each.tokens for each in own), Tokens()))
    return own[-1].tokens, (*others, *own[:-1], *([Charge("side_calls", rest)] if rest.total else []))


# OpenAI: `CompletionUsage` and `ResponseUsage` in its SDK. Codex flattens the second.


class _WriteLifetimes(_Fields):
    ttl_30m_tokens: object = None


class _InputDetails(_Fields):
    cached_tokens: Count | None = 0
    cache_write_tokens: Count | None = 0
    cache_write_tokens_details: _WriteLifetimes | None = None
    text_tokens: object = None
    image_tokens: object = None
    video_tokens: object = None
    audio_tokens: Count | None = 0
    # LiteLLM's spelling, and Alibaba's.
    cache_creation_tokens: Count | None = 0
    cache_creation_token_details: _Lifetimes | None = None
    cache_creation_input_tokens: Count | None = 0
    web_search_requests: Count | None = 0


class _OutputDetails(_Fields):
    reasoning_tokens: Count | None = 0
    text_tokens: object = None
    audio_tokens: Count | None = 0
    image_tokens: Count | None = 0
    accepted_prediction_tokens: object = None
    rejected_prediction_tokens: object = None


class _OpenAIFields(_Billed):
    prompt_tokens: Count | None = None
    input_tokens: Count | None = None
    """Includes the cache's reads and writes."""
    completion_tokens: Count | None = None
    output_tokens: Count | None = None
    """Includes reasoning."""
    total_tokens: Count | None = None
    prompt_tokens_details: _InputDetails | None = None
    input_tokens_details: _InputDetails | None = None
    completion_tokens_details: _OutputDetails | None = None
    output_tokens_details: _OutputDetails | None = None
    cached_input_tokens: Count | None = 0
    cache_write_input_tokens: Count | None = 0
    reasoning_output_tokens: object = None
    # DeepSeek's spelling.
    prompt_cache_hit_tokens: Count | None = 0
    prompt_cache_miss_tokens: object = None
    # Moonshot's, and Anthropic's as gateways pass it on.
    cached_tokens: Count | None = 0
    cache_read_input_tokens: Count | None = 0
    cache_creation_input_tokens: Count | None = 0
    cache_creation: _Lifetimes | None = None
    reasoning_tokens: object = None
    # Groq's timings.
    queue_time: object = None
    prompt_time: object = None
    completion_time: object = None
    total_time: object = None


_OPENAI = _Parser(_OpenAIFields)


def openai_usage(reported: Reported, service_tier: str | None = None) -> Usage | None:
    """The tier is beside the usage in a response, not inside it."""
    fields, unknown = _OPENAI(reported)
    counts = (fields.input_tokens, fields.prompt_tokens, fields.output_tokens, fields.completion_tokens)
    # A response with no output, such as an embedding, shows that by its total.
    only_input = fields.total_tokens is not None and fields.total_tokens in counts[:2]
    if counts[:2] == (None, None) or (counts[2:] == (None, None) and not only_input):
        return None
    details = fields.input_tokens_details or fields.prompt_tokens_details or _InputDetails()
    said = fields.output_tokens_details or fields.completion_tokens_details or _OutputDetails()
    read = details.cached_tokens or fields.cached_input_tokens or fields.prompt_cache_hit_tokens
    read = read or fields.cached_tokens or fields.cache_read_input_tokens or 0
    created = details.cache_creation_tokens or details.cache_creation_input_tokens or fields.cache_creation_input_tokens
    written = details.cache_write_tokens or fields.cache_write_input_tokens or created or 0
    prompt, output = counts[0] or counts[1] or 0, counts[2] or counts[3] or 0
    if fields.total_tokens == prompt + read + written + output:
        prompt += read + written
    elif created and read <= prompt < read + written:
        prompt += written  # earlier releases of LiteLLM count the reads in the prompt, and not the writes
    tokens = Tokens.from_prompt(prompt, written, read, output)
    if lifetimes := details.cache_creation_token_details or fields.cache_creation:
        long = min(written, lifetimes.ephemeral_1h_input_tokens or 0)
        tokens = replace(tokens, cache_write=written - long, cache_write_1h=long)
    rest = round((fields.total_tokens or 0) - tokens.total) if tokens.total else 0
    # Some servers of this format count reasoning apart from the output.
    if rest > 0 and rest in (said.reasoning_tokens, fields.reasoning_output_tokens, fields.reasoning_tokens):
        tokens, rest = tokens + Tokens(output=rest), 0
    media = {"input_audio": details.audio_tokens, "output_audio": said.audio_tokens, "output_image": said.image_tokens}
    extras, searches = extras_of({**media, ONLY_IN_TOTAL: rest}), fields.searches() or details.web_search_requests or 0
    return Usage(tokens, modifiers_of(service_tier=service_tier), searches, (), unknown, extras, fields.usd())


# Gemini: `GenerateContentResponseUsageMetadata` in its SDK, whose own dumps are in snake case.


class _Modality(_Fields):
    modality: str | None = None
    tokenCount: Count | None = 0
    token_count: Count | None = 0
    tokens: Count | None = 0


def _media(*reports: Iterable[_Modality] | None) -> dict[str, int]:
    """The tokens that are not text, from the details of the prompt, of its cached part and of the output."""
    counts = Counter[str]()
    for name, details in zip(("input_{}", "cache_{}_read", "output_{}"), reports, strict=True):
        for each in details or ():
            if (modality := (each.modality or "").lower()) in ("image", "audio", "video"):
                count = each.tokenCount or each.token_count or each.tokens or 0
                counts[name.format(modality)] += count
                counts[f"input_{modality}"] -= count if name.startswith("cache") else 0
    return counts


class _GeminiFields(_Fields, rename="camel"):
    prompt_token_count: Count | None = None
    """Includes the cache."""
    cached_content_token_count: Count | None = 0
    tool_use_prompt_token_count: Count | None = 0
    candidates_token_count: Count | None = None
    thoughts_token_count: Count | None = 0
    total_token_count: Count | None = 0
    service_tier: str | None = None
    traffic_type: str | None = None
    prompt_tokens_details: list[_Modality] | None = None
    cache_tokens_details: list[_Modality] | None = None
    candidates_tokens_details: list[_Modality] | None = None
    tool_use_prompt_tokens_details: object = None


_GEMINI = _Parser(_GeminiFields)
_CAMEL_CASE = {field.name: field.encode_name for field in msgspec.structs.fields(_GeminiFields)}


def gemini_usage(reported: Reported) -> Usage | None:
    if isinstance(reported, Mapping):
        reported = {_CAMEL_CASE.get(key, key): value for key, value in reported.items()}
    fields, unknown = _GEMINI(reported)
    # Gemini leaves out a count that is 0, which that of the prompt never is.
    if fields.prompt_token_count is None:
        return None
    prompt = fields.prompt_token_count + (fields.tool_use_prompt_token_count or 0)
    output = (fields.candidates_token_count or 0) + (fields.thoughts_token_count or 0)
    tokens = Tokens.from_prompt(prompt, 0, fields.cached_content_token_count or 0, output)
    media = _media(fields.prompt_tokens_details, fields.cache_tokens_details, fields.candidates_tokens_details)
    extras = extras_of({**media, ONLY_IN_TOTAL: round((fields.total_token_count or 0) - tokens.total)})
    tier = (fields.service_tier or fields.traffic_type or "").lower()
    for prefix in ("service_tier_", "traffic_type_", "on_demand_"):
        tier = tier.removeprefix(prefix)
    return Usage(tokens, modifiers_of(service_tier=tier), unknown=unknown, extras=extras)


# Gemini's Interactions API: `Usage` among the interactions' types in its SDK.


class _Grounding(_Fields):
    type: str = "grounding"
    count: Count | None = 0


class _InteractionFields(_Fields):
    total_input_tokens: Count | None = None
    """Includes the cache."""
    total_cached_tokens: Count | None = 0
    total_tool_use_tokens: Count | None = 0
    total_output_tokens: Count | None = 0
    total_thought_tokens: Count | None = 0
    total_tokens: Count | None = 0
    input_tokens_by_modality: list[_Modality] | None = None
    cached_tokens_by_modality: list[_Modality] | None = None
    output_tokens_by_modality: list[_Modality] | None = None
    grounding_tool_count: list[_Grounding] | None = None
    tool_use_tokens_by_modality: object = None
    initial_input_tokens: object = None


_INTERACTION = _Parser(_InteractionFields)


def interaction_usage(reported: Reported, service_tier: str | None = None) -> Usage | None:
    fields, unknown = _INTERACTION(reported)
    if fields.total_input_tokens is None:
        return None
    prompt = fields.total_input_tokens + (fields.total_tool_use_tokens or 0)
    output = (fields.total_output_tokens or 0) + (fields.total_thought_tokens or 0)
    tokens = Tokens.from_prompt(prompt, 0, fields.total_cached_tokens or 0, output)
    media = _media(fields.input_tokens_by_modality, fields.cached_tokens_by_modality, fields.output_tokens_by_modality)
    grounding = {each.type: each.count for each in fields.grounding_tool_count or ()}
    searches = grounding.pop("google_search", 0) or 0
    extras = extras_of({**media, **grounding, ONLY_IN_TOTAL: round((fields.total_tokens or 0) - tokens.total)})
    return Usage(tokens, modifiers_of(service_tier=service_tier), searches, (), unknown, extras)
