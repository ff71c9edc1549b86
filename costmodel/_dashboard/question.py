"""What the Scenarios and Waits pages ask the library: a scenario, the changes to it, and the waits to compare."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from costmodel import api
from costmodel._dashboard import limits, results
from costmodel._dashboard.sources import Source
from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import plain_key
from costmodel._inputs.yaml_file import parse_assignment, read_mapping
from costmodel._scenario.loading import Scenario, load_scenario
from costmodel._scenario.writing import as_content, as_yaml

FITTED = "run:"
"""Before the name of a run, for the scenario that is calibrated from it."""
DOWNLOAD = "what-if.yaml"
_CALIBRATED = "calibrated.yaml"
_LONGEST_VALUE = 400
_SUSPECT_S = 50
"""A bare number this large, for the time of one step, was probably meant as milliseconds."""
_LONG_TIMES = ("budget_s", "lifetime_s", "other_s", "per_s")
_ORIGIN = re.compile(r"^scenario( \(variant .*?\))?: ", re.MULTILINE)


class Edit(NamedTuple):
    variant: str | None
    """None for every variant."""
    key: str
    text: str

    @property
    def name(self) -> str:
        """Its key in the URL."""
        return self.key if self.variant is None else f"{self.variant}:{self.key}"

    def setting(self) -> tuple[str, Any]:
        if len(self.text) > _LONGEST_VALUE:
            raise InputError(f"{self.key} has over {_LONGEST_VALUE} characters; put it in a scenario file")
        return parse_assignment(f"{self.key}={self.text}")


@lru_cache(32)
def content_of(source: Source) -> dict[str, Any]:
    if source.name.startswith(FITTED):
        content, name = results.calibration(source).scenario, _CALIBRATED.removesuffix(".yaml")
    else:
        content, name = read_mapping(source.path), source.path.stem
    # As a file, the scenario would be named after it.
    given = {plain_key(key) for key, value in content.items() if value}
    missing = {key: value for key, value in {"title": name, "variants": {name: None}}.items() if key not in given}
    return content | missing


@lru_cache(64)
def _fitted_to(run: Source) -> Source:
    return replace(run, name=f"{FITTED}{run.name}")


def fitted_to(run: Source) -> Source:
    source = _fitted_to(run)
    source.label = f"Calibrated from {run.label}"
    return source


@dataclass(frozen=True)
class Question:
    source: Source
    edits: tuple[Edit, ...] = ()
    waits: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    """The variants to predict, if not all. A command prints the others too."""
    episodes: int | None = None

    def _settings(self, variant: str | None) -> dict[str, Any]:
        return dict(edit.setting() for edit in self.edits if edit.variant == variant)

    @property
    def _fits_flags(self) -> bool:
        """`--set` changes every variant, so a change to just one needs a file."""
        return all(edit.variant is None for edit in self.edits)

    @cached_property
    def edited(self) -> Scenario:
        """Before each wait makes a variant of its own."""
        loaded = load_scenario(content_of(self.source), self._settings(None))
        names = [variant.name for variant in loaded.variants]
        for edit in self.edits:
            if edit.variant is not None and edit.variant not in names:
                raise InputError(f"no variant is named {edit.variant}; {suggest(edit.variant, names)}")
        variants = [each.changed(own) if (own := self._settings(each.name)) else each for each in loaded.variants]
        return replace(loaded, variants=[each for each in variants if each.name in self.only or not self.only])

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """What `api.report` and `api.sweep` take."""
        if self._fits_flags and not self.only:
            return {"scenario": content_of(self.source), "set": self._settings(None), "wait": self.waits}
        # A wait replaces the scenario's, and only `set` can change its parameters after that.
        tuned = {key: value for key, value in self._settings(None).items() if plain_key(key).startswith("wait.")}
        return {"scenario": as_content(self.edited), "set": tuned if self.waits else {}, "wait": self.waits}

    @cached_property
    def scenario(self) -> Scenario:
        limits.check_scenario(self.edited)
        return load_scenario(*self.arguments.values()) if self.waits else self.edited

    def report(self, tasks_a_day: int | None = None) -> api.Report:
        return _report(self, tasks_a_day)

    @property
    def cautions(self) -> list[str]:
        """What its report's warnings cannot know of."""
        return [*self._unit_hints(), *self._fitting_warnings()]

    def _unit_hints(self) -> list[str]:
        times = [edit.text for edit in self.edits if edit.key.endswith("_s") and not edit.key.endswith(_LONG_TIMES)]
        waits = [*self.waits, *(edit.text for edit in self.edits if edit.key.endswith("wait"))]
        times += [part for wait in waits for part in re.split("[:=,]", wait)]
        return [
            f"{text} is read as {text} seconds; for milliseconds, type {text}ms"
            for text in map(str.strip, times)
            if text.isdecimal() and int(text) >= _SUSPECT_S
        ]

    def _fitting_warnings(self) -> list[str]:
        return results.calibration(self.source).warnings if self.source.name.startswith(FITTED) else []

    def as_yaml(self) -> str:
        return as_yaml(as_content(self.scenario))

    def commands(self, command: str, *flags: str) -> list[str]:
        """The lines that give the same figures in a terminal."""
        if not self._fits_flags:
            first = f"# Download the scenario first, as {DOWNLOAD}"
            return [first, shlex.join(["costmodel", command, DOWNLOAD, *flags])]
        lines, scenario = [], self.source.word
        if self.source.name.startswith(FITTED):
            scenario = _CALIBRATED
            lines.append(shlex.join(["costmodel", "calibrate", self.source.word, "--out", scenario, "--overwrite"]))
        changes = [word for edit in self.edits for word in ("--set", f"{edit.key}={edit.text}")]
        waits = [word for wait in self.waits for word in ("--wait", wait)]
        return [*lines, shlex.join(["costmodel", command, scenario, *changes, *waits, *flags])]


@lru_cache(24)
def _report(question: Question, tasks_a_day: int | None) -> api.Report:
    """Not a cached property: in Python 3.11 those share a lock, so one long simulation would hold up every page."""
    limits.check_scenario(question.scenario)
    return api.report(**question.arguments, episodes=question.episodes, tasks_a_day=tasks_a_day)


asked = lru_cache(128)(Question)
"""The same question is the same object, and so is loaded once."""


@lru_cache(128)
def answerable(
    source: Source, edits: tuple[Edit, ...], waits: tuple[str, ...]
) -> tuple[Question, Mapping[Edit | str, str]]:
    """The question without the edits and waits that are refused, and the reason for each of those."""
    if not _refusal(whole := asked(source, edits, waits)):
        return whole, {}
    question = asked(source, (), ())
    refusals: dict[Edit | str, str] = dict.fromkeys((*edits, *waits), "")
    # Twice, since a change can need a later one, as an unlisted model needs its prices.
    for _ in range(2):
        for change in list(refusals):
            if isinstance(change, Edit):
                more = asked(source, (*question.edits, change), question.waits)
            else:
                more = asked(source, question.edits, (*question.waits, change))
            if refusal := _refusal(more):
                refusals[change] = refusal
            else:
                question = more
                del refusals[change]
    return question, refusals


def _refusal(question: Question) -> str | None:
    try:
        limits.check_scenario(question.scenario)
        question.scenario.warnings()  # looks up the prices
    except InputError as error:
        return _ORIGIN.sub("", str(error))
    return None
