"""A calibrated scenario, and its predictions beside measurements."""

from itertools import groupby

from msgspec import Struct

from costmodel._predict.report import PredictedVariant, written_interval
from costmodel._predict.validation import Error, ValidatedVariant, ValidationData
from costmodel._profile.summary_wording import main_table
from costmodel._show.document import COUNT, SECONDS, USD, Block, Column, Heading, Note, Row, Table, answer
from costmodel._show.words import joined
from costmodel._whatif.report import saving_words


class Tried(Struct):
    """A change as a second variant, and what the scenario says that it saves."""

    variant: str
    change: str
    saves_s: float | None
    saves_usd: float | None


class CalibrationData(Struct):
    what_if: list[Tried]
    variants: list[PredictedVariant]
    scenario: Row
    out: str | None
    warnings: list[str]


def calibration_document(data: CalibrationData) -> list[Block]:
    written = f"The scenario was written to {data.out}." if data.out else "The scenario was fitted, and not saved."
    tried = [
        f"In the scenario of {each.variant}, {each.change} {saving_words(each)} an episode (modelled)."
        for each in data.what_if
    ]
    return [
        answer(*tried, written),
        Note(f"To ask what if: costmodel report {data.out or 'SCENARIO'} --set KEY=VALUE", commands=True),
        Heading(data.scenario["title"]),
        main_table(data.variants),
        Note(
            "These are the scenario's own predictions. They come from the same episodes, so agreement with those is "
            "no test of it." + " costmodel whatif works a change out on the run's own calls." * bool(tried)
        ),
    ]


_FIGURES = (
    Column("Device s", "device_s", SECONDS),
    Column("Stale looks", "stale_looks", COUNT),
    Column("Model calls", "model_calls", COUNT),
    Column("Total s", "time_s", SECONDS),
    Column("Cost USD", "cost_usd", USD),
)
_SCRIPTED = (
    "Device time and stale looks are the real test. Total time includes the scripted think time, and the measured "
    "cost is an estimate by the same rules as the predicted one."
)
_TOLERANCE = "The tolerance is 5% on time, calls and cost; 10% or 50 ms a step on device time; 0.5 on stale looks."


def _error(key: str, error: Error) -> str | None:
    if error.difference is None:
        return None
    text = f"{error.difference:+z.2f}" if key == "stale_looks" or error.share is None else f"{error.share:+z.1%}"
    return text if error.within else f"! {text}"


def _rows(variant: ValidatedVariant) -> list[Row]:
    failed = f" ({variant.failed} failed)" if variant.failed else ""
    ends = {c.key: written_interval(c, variant.interval, "–") or "" for c in _FIGURES}
    return [
        {"name": variant.name, "of": "predicted", **{c.key: c.cell(variant.predicted) for c in _FIGURES}},
        *([{"name": "", "of": "90% interval", **ends}] if variant.interval else []),
        {"name": "", "of": f"measured{failed}", **{c.key: c.cell(variant.measured) for c in _FIGURES}},
        {"name": "", "of": "error", **{c.key: _error(c.key, variant.error.of(c.key)) for c in _FIGURES}},
    ]


def validation_document(data: ValidationData) -> list[Block]:
    columns = [Column("Wait", "name"), Column("", "of"), *(column._replace(pattern="{}") for column in _FIGURES)]
    blocks: list[Block] = [answer(*validation_answer(data))]
    for (task, driver), group in groupby(data.variants, _setup):
        blocks += [
            Heading(f"{task} on {driver}, predicted from the until episodes alone"),
            Table(columns, [row for variant in group for row in _rows(variant)]),
        ]
    return [*blocks, Note(f"{_SCRIPTED}\n{_TOLERANCE}")]


def validation_answer(data: ValidationData) -> list[str]:
    variants = data.variants
    measured = [each for each in variants if each.error.device_s.difference is not None]
    lines = ["Every prediction is within the tolerance."]
    if missed := [f"--wait {each.name}" for each in variants if not each.within]:
        lines = [f"The prediction is outside the tolerance, or episodes failed, for {joined(missed)}."]
    if measured:
        device = max(measured, key=lambda each: abs(each.error.device_s.difference or 0))
        stale = max(abs(each.error.stale_looks.difference or 0) for each in measured)
        lines.append(
            f"At worst, device time is {device.predicted.device_s:.2f} s predicted for "
            f"{device.measured.device_s:.2f} s measured, and stale looks are off by {stale:.2f} an episode."
        )
    lines += [_difference(list(group)) for _, group in groupby(measured, _setup)]
    if missed:
        lines.append(
            "A reaction that comes just as a wait ends can go either way; more episodes (--repeat) even that out."
        )
    return [line for line in lines if line]


def _setup(variant: ValidatedVariant) -> tuple[str | None, str | None]:
    return variant.task, variant.driver


def _difference(variants: list[ValidatedVariant]) -> str:
    """The choice that the prediction would lead to, and what came of it."""
    ranked = sorted(variants, key=lambda each: each.predicted.time_s or 0)
    fastest, slowest = ranked[0], ranked[-1]
    predicted_s = (slowest.predicted.time_s or 0) - (fastest.predicted.time_s or 0)
    measured_s = (slowest.measured.time_s or 0) - (fastest.measured.time_s or 0)
    switch = f"Going from --wait {slowest.name} to --wait {fastest.name}"
    return f"{switch} was predicted to save {predicted_s:.2f} s, and saved {measured_s:.2f} s." if ranked[1:] else ""
