"""Everything that a recording is asked to do, checked before the driver starts."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from costmodel._drivers.driver_file import DriverSpec, load_driver
from costmodel._drivers.schema import DriverFile
from costmodel._inputs.bundled import StrPath, bundled
from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.files import beside, check_writable
from costmodel._inputs.model import Model
from costmodel._inputs.quantities import Seconds
from costmodel._replay.screen import is_on_x11
from costmodel._replay.settings import ASSUMED_SIZES, Settings, read_settings
from costmodel._scenario.layers import dotted, flatten, nest
from costmodel._scenario.model_inputs import Billing
from costmodel._trace.records import Variant
from costmodel._waits.base import Policy
from costmodel._waits.policies import parse_policy
from costmodel._waits.signals.base import Signal
from costmodel._waits.signals.changes import Changes

_ORIGIN = "--set"
_MODEL_KEYS = ("name", "date", "prices", "cache", "image_rule", "prefix_cached")
_LIMITS = (
    "Agent time is inferred from the gaps between the driver's calls, so it includes the agent's other tools and "
    "any short wait for a person.",
    "The model calls before the driver's first call and after its last are not seen, and are in no figure.",
    "Tokens are estimated from the sizes of the driver's results, with an assumed prefix and output.",
)


class Gaps(Model):
    """Which gaps between calls are taken for a model call."""

    min_think_s: Seconds = 0.1
    max_think_s: Seconds = 60.0


class _GapSettings(Model):
    agent: Gaps = Gaps.model_construct()


def unknown_driver(name: str = "driver") -> DriverSpec:
    return DriverSpec(name, DriverFile(), None)


def _lacks(spec: DriverSpec, signal: type[Signal[object]]) -> str | None:
    """Why the driver cannot be probed for that signal. Changes need a read that leaves references valid."""
    if not spec.file.model_fields_set:
        return f"needs to look at the screen, and no driver file describes {spec.name}; give one with --driver"
    call = signal.call or ("screenshot" if spec.file.reads_void_references else "observe")
    return None if spec.can(call) else f"needs calls.{call}, which {spec.name} lacks or cannot make safely"


def _watches_desktop(policy: Policy | None, spec: DriverSpec) -> bool:
    return policy is not None and policy.watches_desktops and is_on_x11(spec, os.environ)


@dataclass(frozen=True)
class Applied:
    """What can be done with one driver."""

    policy: Policy | None
    late_check: bool
    returns_state: bool
    problems: list[str]


@dataclass(frozen=True)
class Options:
    command: Sequence[str]
    out: Path
    task_out: Path | None
    keep_typed_text: bool
    overwrite: bool
    close_apps: bool
    monitor: bool
    driver: DriverSpec | None
    bundled: dict[str, DriverSpec]
    """By the name that each server gives itself."""
    wait: str | None
    policy: Policy | None
    late_check: bool
    return_state: bool
    gaps: Gaps
    settings: Settings
    billing: Billing

    @property
    def overlay(self) -> str | None:
        """The monitor starts before the server has said who it is, so any bundled driver's overlay is exempt."""
        specs = [self.driver] if self.driver else self.bundled.values()
        return "|".join(spec.file.overlay for spec in specs if spec.file.overlay) or None

    @property
    def named_folders(self) -> list[Path]:
        """Any that the driver's command names as where its output goes."""
        return [Path(folder) for folder in re.findall(r"--output-dir[=\0]([^\0]+)", "\0".join(self.command))]

    def fit(self, spec: DriverSpec) -> Applied:
        policy, late_check, problems = self.policy, self.late_check, []
        needs_driver = not _watches_desktop(policy, spec)
        if policy and needs_driver and policy.fallback and policy.watches and _lacks(spec, policy.watches):
            policy = policy.fallback
        if policy and needs_driver and policy.watches and (lack := _lacks(spec, policy.watches)):
            policy = None
            problems.append(f"--wait {self.wait} cannot be applied: it {lack}. fixed:SECONDS works with any server")
        if late_check and (lack := _lacks(spec, Changes)):
            late_check = False
            problems.append(f"--late-check cannot be applied: it {lack}")
        if self.task_out and not spec.can("observe"):
            problems.append(f"--task-out can make no steps for {spec.name}: give --driver a file with calls.observe")
        returns_state = bool(self.return_state and policy and spec.can("observe"))
        if self.return_state and not returns_state:
            lack = "a wait that can be applied" if spec.can("observe") else "a driver file with calls.observe"
            problems.append(f"--return-state cannot be applied to {spec.name}: it needs {lack}")
        return Applied(policy, late_check, returns_state, problems)

    def warnings(self, spec: DriverSpec) -> list[str]:
        fit = self.fit(spec)
        warnings = [*self.billing.warnings, *fit.problems]
        if self.policy and fit.policy and fit.policy is not self.policy:
            warnings.append(self.policy.fallback_note(spec.name))
        if fit.policy and fit.policy.doubles(spec.file.own_wait):
            warnings.append(f"{spec.name} has a {fit.policy.kind} wait of its own, which {self.wait} doubles")
        return warnings

    def variant(self, spec: DriverSpec, version: str | None, tool_bytes: int | None, client: str | None) -> Variant:
        fit = self.fit(spec)
        settings = {
            "model": self.settings.model.stored(),
            "agent": dict(self.gaps) | ({"client": client} if client else {}),
            "driver": {"tools_in_prefix": self.settings.driver.tools_in_prefix}
            | ({"returns_state": True} if fit.returns_state else {}),
            **({"monitor": True} if self.monitor else {}),
        }
        watched = (fit.policy and fit.policy.watches) or (Changes if fit.late_check else None)
        signal = watched and (spec.change_signal if watched is Changes else watched.name)
        warnings = self.warnings(spec)
        if self.settings.driver.tools_in_prefix and tool_bytes is None:
            warnings.append("the agent had not listed the tools by its first call, so they are not in the prefix")
        return Variant(
            self.wait if self.wait and fit.policy else spec.name,
            driver=spec.name,
            driver_version=version,
            policy=str(fit.policy) if fit.policy else None,
            model=self.billing.model_id,
            rates=self.billing.rates,
            tokens_basis="estimated",
            tool_definition_bytes=tool_bytes,
            settings=dotted(settings, _ORIGIN) | {"change_signal": signal},
            warnings=warnings,
            limits=list(_LIMITS),
            origin="driver recording",
        )


def _read_changes(changes: Mapping[str, Any], model: str | None) -> tuple[Gaps, Settings, Billing]:
    layer = flatten(changes, _ORIGIN)
    own = [f"agent.{key}" for key in Gaps.model_fields]
    of_model = (f"model.{key}" for key in (*_MODEL_KEYS, *ASSUMED_SIZES))
    known = [*own, "agent.client", "driver.tools_in_prefix", *of_model]
    for key in layer:
        if ".".join(key.split(".")[:2]) not in known:
            raise InputError(f"{_ORIGIN}: {key} is not a setting of record; {suggest(key, known)}")
    gaps = _GapSettings.parse(nest({key: layer.pop(key) for key in own if key in layer}, _ORIGIN), _ORIGIN).agent
    if gaps.min_think_s > gaps.max_think_s:
        raise InputError(f"{_ORIGIN}: agent.min_think_s is above agent.max_think_s; lower the one or raise the other")
    settings, billing, _ = read_settings({key: each.value for key, each in layer.items()}, model, unknown_driver())
    return gaps, settings, billing


def read_options(
    command: Sequence[StrPath],
    out: StrPath,
    task_out: StrPath | None,
    driver: StrPath | None,
    wait: str | None,
    model: str | None,
    changes: Mapping[str, Any],
    **switches: bool,
) -> Options:
    if isinstance(command, str) or not command or not command[0]:
        raise InputError("give the driver's command word by word, such as: -- cua-driver mcp")
    # An agent's configuration passes through no shell, so nothing else would expand a tilde.
    run_path, task_path = Path(out).expanduser().absolute(), Path(task_out or "").expanduser().absolute()
    if switches["keep_typed_text"] and not task_out:
        raise InputError("--keep-typed-text is about the task that --task-out writes; add --task-out TASK")
    if task_out and run_path == task_path:
        raise InputError(f"--out and --task-out are both {out}; give each a file of its own")
    for flag, typed, path in (("--out", out, run_path), ("--task-out", task_out, task_path)):
        with suppress(OSError):
            if path != Path(os.devnull) and os.path.samestat(path.stat(), os.fstat(1)):
                raise InputError(f"{flag} {typed} is the standard output, which carries the protocol; give a file")
        if typed is not None:
            # A file that is there is no obstacle, as the next free name is taken.
            check_writable(path if switches["overwrite"] or not path.is_file() else beside(path, "trial"), True)
    wait = "settle" if wait is None and switches["return_state"] else wait
    policy = None if wait is None else parse_policy(wait)
    if policy and policy.needs_expect:
        raise InputError(f"--wait {wait} needs each step's expect, and a live agent has none; try --wait settle")
    spec = None if driver is None else load_driver(driver, replayable=False)
    if spec and spec.file.transport != "mcp":
        raise InputError(f"--driver {driver} is not an MCP server; give a driver file that describes your server")
    # Of several files for one server, such as cua-driver and cua-driver-0.34, the one without a suffix comes last.
    known = [] if spec else [load_driver(path) for _, path in sorted(bundled("driver").items(), reverse=True)]
    gaps, settings, billing = _read_changes(changes, model)
    options = Options(
        command=[str(word) for word in command],
        out=run_path,
        task_out=task_path if task_out else None,
        driver=spec,
        bundled={each.file.server_name: each for each in known if each.file.server_name},
        wait=wait,
        policy=policy,
        gaps=gaps,
        settings=settings,
        billing=billing,
        **switches,
    )
    if spec and (problems := options.fit(spec).problems):
        raise InputError(problems[0])
    return options
