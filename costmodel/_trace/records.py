"""The records of a trace. A run file holds exactly these, one to a line. None always means unknown."""

import hashlib
import os
import platform
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from costmodel import __version__
from costmodel._models.rates import Amount as Amount
from costmodel._models.rates import Count as Count
from costmodel._models.rates import Modifiers, Rates
from costmodel._models.rates import Tokens as Tokens

# The counts of a `checks` event, which are also columns of a trials CSV.

WINDOW_COUNTS = ("focus_switches", "windows_raised", "popups")
POINTER_COUNTS = ("cursor_moves", "cursor_travel_px")
KEY_COUNTS = ("keys_typed", "keys_lost", "keys_misdirected")
DISTURBANCES = (*WINDOW_COUNTS, *POINTER_COUNTS, *KEY_COUNTS)
SCREEN_HARMS = (*WINDOW_COUNTS, "cursor_moves")
HARMS = (*SCREEN_HARMS, "keys_lost", "keys_misdirected")
"""The counts of which a single one disturbs the user."""


FORMAT = "costmodel-run"
FORMAT_VERSION = 1

Kind = Literal["model", "act", "wait", "observe", "human", "other"]
DEVICE_KINDS: tuple[Kind, ...] = ("act", "wait", "observe")
Basis = Literal["measured", "scripted", "modelled", "inferred", "apportioned"]
"""`apportioned` is an even share of a total, from a log that times only the whole run."""
Origin = Literal["replay", "driver recording", "agent recording", "log", "simulation"]
# These ranges are checked when a file is read.
Moment = Annotated[float, Meta(ge=-1e12, le=1e12)]
_Side = Annotated[int, Meta(ge=1, le=10**6)]
Size = tuple[_Side, _Side]


def digest(content: bytes) -> str:
    """Tells whether two contents are the same, without keeping either."""
    return hashlib.sha256(content).hexdigest()[:16]


@lru_cache(64)
def keyword(text: str) -> str:
    """One of a format's fixed words, whose letter case and padding mean nothing."""
    return text.strip().lower()


class _Record(Struct, tag_field="type", omit_defaults=True):
    pass


class Header(_Record, tag="header"):
    format: str
    format_version: int
    costmodel_version: str
    date: datetime
    machine: dict[str, Any]

    @classmethod
    def now(cls) -> "Header":
        machine = {
            "id": digest(platform.node().encode()),
            "system": platform.system(),
            "architecture": platform.machine(),
            "cores": os.cpu_count(),
            "python": platform.python_version(),
        }
        return cls(FORMAT, FORMAT_VERSION, __version__, datetime.now(UTC), machine)


class Variant(_Record, tag="variant"):
    name: str
    driver: str | None = None
    driver_version: str | None = None
    policy: str | None = None
    """With every parameter spelt out, so that it does not depend on a preset."""
    task: str | None = None
    task_hash: str | None = None
    model: str | None = None
    rates: Rates | None = None
    """The rates on the day of the run, so that its bill stays the same when list prices change."""
    tokens_basis: Literal["reported", "estimated", "modelled"] | None = None
    tool_definition_bytes: Count | None = None
    steps: list[str] = []
    """A label for each step of the task."""
    settings: dict[str, Any] = {}
    """The inputs that produced the episodes, under the keys that a scenario uses."""
    warnings: list[str] = []
    log_formats: list[str] = []
    """The formats of the agent logs that it was read from."""
    limits: list[str] = []
    """What those formats cannot show."""
    origin: Origin | None = None
    """None only in a file from before this field, where reading fills it in."""


class EpisodeStart(_Record, tag="episode_start"):
    episode: int
    variant: str
    launch: int | None = None
    """Which start of the driver's process served this episode."""
    pair: int | None = None
    date: datetime | None = None
    source: str | None = None
    """The log that it was read from."""
    unknown: tuple[str, ...] = ()
    """The figures that its spans would give, but that the log cannot support."""


class Returned(Struct, frozen=True, omit_defaults=True, gc=False):
    """The size of what a device call gave the model."""

    text_bytes: Count
    images: tuple[Size, ...] = ()
    """Each image's width and height in pixels."""
    hash: str | None = None
    """Of the screen's state, without the references and timings that differ on every read."""


class PromptChange(Struct, frozen=True, omit_defaults=True, gc=False):
    """The first part of a prompt that differs from the last one of its conversation, new messages aside."""

    part: Literal["tools", "system", "history", "nothing"]
    message: Count | None = None
    """Its place in the request, counted from 1."""


PartKind = Literal["tools", "system", "user", "output", "result", "image"]


class Part(Struct, frozen=True, omit_defaults=True, gc=False):
    """One piece of a prompt. Its text and pixels are not kept.

    All the tool definitions are one part. Each other content block is one too: `user` is text that the person or the
    agent's own code wrote, `output` is what the model wrote earlier, and `result` is the text of a tool's result. An
    image is a part of its own, after the result that holds it.
    """

    kind: PartKind
    hash: str
    """The same for two parts that the model could not tell apart."""
    text_bytes: Count = 0
    size: Size | None = None
    """An image's width and height in pixels."""
    nested: bool = False
    """It is inside the content block that the part before it began, as an image in a tool's result is."""


class Mark(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where a request asks the vendor to cache the prompt so far."""

    parts: Count
    """How many of the prompt's parts lie before it."""
    lifetime_s: Amount | None = None
    """None for the vendor's default."""


class SentPrompt(Struct, frozen=True, omit_defaults=True, gc=False):
    """A model call's prompt, as what it adds to the last one that was stored for the same agent in the same episode."""

    kept: Count = 0
    """How many parts it shares with the start of that one."""
    added: tuple[Part, ...] = ()
    marks: tuple[Mark, ...] = ()


class Span(_Record, tag="span", gc=False):
    episode: int
    step: Count
    """Counted from 1. The call that gives the final answer is one past the last action."""
    kind: Kind
    start_s: Moment
    """From the start of the episode."""
    duration_s: Amount
    basis: Basis
    outcome: str | None = None
    """A wait's ending; `fresh` or `stale` for a look; `done`, `expired` or `refused` for an act; or `failed`."""
    purpose: str | None = None
    """Why it happened: `action`, `look`, `second_look`, `forced_look`, `answer`, `baseline`, `sleep`,
    `renew_references`.

    From logs also `read`, `until`, `collect`, `delegate`, `bookkeeping`, `compaction`, `iteration`, `advisor`,
    `side_calls` and `gap`.
    """
    model: str | None = None
    tool: str | None = None
    agent: str | None = None
    tokens: Tokens | None = None
    returned: Returned | None = None
    rates: Rates | None = None
    """In place of the variant's, where its episodes differ in model or date."""
    batch: Count = 1
    """How many actions an act holds."""
    first_token_s: Amount | None = None
    """From the start of a model call to the first of its output."""
    modifiers: Modifiers | None = None
    """The speed, service tier, region and provider that `rates` are for."""
    fees_usd: Amount = 0
    """For the tools that the vendor ran during a model call, such as web searches."""
    unpriced: tuple[str, ...] = ()
    """What else the response says that it used, for which no price is known. The bill is then a lower bound."""
    changed: PromptChange | None = None
    """Known only where the model's requests were seen."""
    arguments_hash: Count | None = None
    """Of a logged action, to tell when it was repeated."""
    prompt: SentPrompt | None = None
    """Known only where the model's requests were seen."""

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s


class Event(_Record, tag="event"):
    """Something that happened at a moment. Readers pass over the names that they do not know."""

    episode: int
    step: Count
    name: str
    at_s: Moment
    detail: dict[str, Any] = {}


class EpisodeEnd(_Record, tag="episode_end"):
    episode: int
    wall_s: Amount
    """NaN for a log that was cut off before it gave its time."""
    failed: bool
    cause: str | None = None
    step: int | None = None
    records: Count | None = None
    """How many different spans and events were written before this line, so that a reader can tell if any is lost."""


Record = Header | Variant | EpisodeStart | Span | Event | EpisodeEnd


@dataclass
class Episode:
    start: EpisodeStart
    spans: list[Span] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    end: EpisodeEnd | None = None

    @property
    def cut_off(self) -> bool:
        """Some of what the agent did is missing: the run was stopped, or its file or log lacks lines."""
        return self.end is None or (self.end.failed and self.end.cause == "interrupted") or self.incomplete

    @property
    def failed(self) -> bool:
        """One that was cut off counts as failed, or its short time would pass for a fast one."""
        return self.end is None or self.end.failed or self.incomplete

    @property
    def wall_s(self) -> float:
        return self.end.wall_s if self.end else max((span.end_s for span in self.spans), default=0.0)

    def named(self, name: str) -> list[Event]:
        return [event for event in self.events if event.name == name]

    @property
    def incomplete(self) -> bool:
        """Its log lacks some of what the agent did, so its figures may be too low."""
        return bool(self.named("incomplete"))

    @property
    def checks(self) -> dict[str, Any]:
        """Each rule's verdict and each disturbance's count. Empty for a log, and for an episode that was cut off."""
        return next((event.detail for event in reversed(self.named("checks"))), {})

    @property
    def warnings(self) -> list[str]:
        return [event.detail["text"] for event in self.named("warning")]


@dataclass
class Trace:
    header: Header | None = None
    variants: dict[str, Variant] = field(default_factory=dict)
    episodes: dict[int, Episode] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    """What went wrong in reading it."""
    lost_episodes: int = 0
    """How many were left out because some or all of their lines are damaged or missing."""

    def add(self, record: Record) -> None:
        """Raises KeyError for a record whose variant or episode has not been added."""
        match record:
            case Span():
                self.episodes[record.episode].spans.append(record)
            case Event():
                self.episodes[record.episode].events.append(record)
            case EpisodeEnd():
                self.episodes[record.episode].end = record
            case EpisodeStart():
                if record.variant not in self.variants:
                    raise KeyError(record.variant)
                self.episodes[record.episode] = Episode(record)
            case Variant():
                self.variants[record.name] = record
            case Header():
                self.header = record

    def all_warnings(self) -> list[str]:
        """Those of reading it, of its variants and of its episodes, each once."""
        said = self.warnings + [warning for variant in self.variants.values() for warning in variant.warnings]
        return list(
            dict.fromkeys(said + [warning for episode in self.episodes.values() for warning in episode.warnings])
        )

    def episodes_of(self, variant: str) -> list[Episode]:
        return [episode for episode in self.episodes.values() if episode.start.variant == variant]
