"""What `--set` and `--model` change in a replay or a recording."""

from collections.abc import Mapping

from costmodel._drivers.driver_file import DriverSpec
from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import Model
from costmodel._inputs.quantities import Interval, Positive, Seconds, Share, TokenCount
from costmodel._models.vendors import BYTES_PER_TOKEN
from costmodel._replay.task import Budget
from costmodel._scenario.inputs import SECOND_LOOKS, SecondLooks
from costmodel._scenario.layers import Given, flatten, nest, overlay
from costmodel._scenario.model_inputs import CONTEXT_KEYS, Billing, ModelInputs, resolve_billing

DEFAULT_MODEL = "claude-sonnet-5-5"
DEFAULT_THINK_S = 3.0
ASSUMED_SIZES = ("output_tokens", "prefix_tokens", "bytes_per_token")
_ORIGIN = "--set"
_SIMULATED_ONLY = ("latency_s", "first_token_s", "tokens_per_s", *CONTEXT_KEYS, "reasoning_tokens", "cache.miss_rate")


class _Model(ModelInputs):
    output_tokens: TokenCount = 150
    prefix_tokens: TokenCount = 15_000
    bytes_per_token: Positive = BYTES_PER_TOKEN

    def stored(self) -> dict[str, object]:
        """For the run file: what was given, and the assumed sizes even at their defaults."""
        given = self.model_dump(mode="json", exclude_unset=True, exclude={"name"}, warnings=False)
        return given | {key: getattr(self, key) for key in ASSUMED_SIZES}


class _Agent(Model):
    look_rate: Share = 1
    second_looks: SecondLooks = SECOND_LOOKS
    client: str | None = None


class _App(Model):
    latency_s: Seconds | None = None


class _Driver(Model):
    returns_state: bool
    tools_in_prefix: bool = False
    timeout_s: Interval = 30


class Settings(Model):
    model: _Model
    agent: _Agent = _Agent.model_construct()
    app: _App = _App.model_construct()
    driver: _Driver
    task: Budget = Budget.model_construct()


def read_settings(
    changes: Mapping[str, object], model: str | None, driver: DriverSpec
) -> tuple[Settings, Billing, DriverSpec]:
    layer = flatten(changes, _ORIGIN)
    options = {}
    for key in list(layer):
        section, _, name = key.partition(".")
        if section == "model" and name in _SIMULATED_ONLY:
            remedy = "use --think" if name.endswith("_s") else "leave it out"
            raise InputError(f"{_ORIGIN}: {key} applies to a scenario, not to a replay; {remedy}")
        if section == "driver" and name in driver.file.options:
            options[name] = layer.pop(key).value
        elif section == "driver" and name not in _Driver.model_fields:
            known = [*_Driver.model_fields, *driver.file.options]
            raise InputError(f"{_ORIGIN}: {key} is not a setting of {driver.name}; {suggest(name, known)}")
    driver = driver.with_options(options)
    priced = {"model.prices.input", "model.prices.output"} <= layer.keys()
    defaults = {
        "driver.returns_state": Given(driver.file.returns_state),
        "model.name": Given(model or (None if priced else DEFAULT_MODEL)),
    }
    settings = Settings.parse({"model": {}} | nest(overlay(defaults, layer), _ORIGIN), _ORIGIN)
    return settings, resolve_billing(settings.model, "--model"), driver
