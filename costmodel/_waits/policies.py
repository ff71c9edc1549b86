"""All the policies, and reading one from its spelling: `arc`, `fixed:2`, `quiet:cap_s=1,quiet_s=200ms`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import PlainValidator

from costmodel._inputs.errors import InputError, suggest
from costmodel._inputs.model import plain_key, plain_keys
from costmodel._waits.base import Policy
from costmodel._waits.fixed import Fixed
from costmodel._waits.network_idle import NetworkIdle
from costmodel._waits.none import NoWait
from costmodel._waits.quiet import Quiet
from costmodel._waits.settle import Settle
from costmodel._waits.signals.in_page import PageSignal
from costmodel._waits.stable_frames import StableFrames
from costmodel._waits.until import Until
from costmodel._waits.window_poll import WindowPoll

_ALL: tuple[type[Policy], ...] = (NoWait, Fixed, Quiet, WindowPoll, StableFrames, NetworkIdle, Settle, Until)
POLICIES = {policy.model_fields["kind"].default: policy for policy in _ALL}
PRESETS = {name: kind for kind, policy in POLICIES.items() for name in policy.presets}


def page_signals(policies: Iterable[Policy | type[Policy]] = _ALL) -> list[type[PageSignal]]:
    """The signals of theirs that a script in the page keeps."""
    watched = dict.fromkeys(policy.watches for policy in policies)
    return [signal for signal in watched if signal and issubclass(signal, PageSignal)]


def _named(typed: object) -> dict[str, Any]:
    name = plain_key(typed).replace("_", "-")
    if name in PRESETS:
        return {"kind": PRESETS[name], **POLICIES[PRESETS[name]].presets[name]}
    if name in POLICIES:
        return {"kind": name}
    raise ValueError(f"no wait policy is named {typed}; {suggest(name, [*POLICIES, *PRESETS])}")


def spell_out(text: str) -> dict[str, Any]:
    """A policy's spelling as keys and values, which are not yet checked."""
    name, _, listed = text.partition(":")
    fields = _named(name)
    kind = fields["kind"]
    if kind == "fixed" and "=" not in listed and listed.strip().lower() not in PRESETS:
        if not listed.strip() and "seconds" not in fields:
            raise ValueError("give the seconds to sleep, such as fixed:0.5")
        return fields | ({"seconds": listed.strip()} if listed.strip() else {})
    for part in filter(str.strip, listed.split(",")):
        key, equals, value = part.partition("=")
        if equals:
            fields[plain_key(key)] = value.strip()
        elif PRESETS.get(plain_key(key)) == kind:
            fields |= _named(key)
        else:
            known = ", ".join(key for key in POLICIES[kind].model_fields if key != "kind")
            raise ValueError(f"give NAME=VALUE for any of: {known}" if known else f"{kind} has no parameters")
    return fields


def _fields(value: object) -> dict[str, Any]:
    if isinstance(value, str):
        return spell_out(value)
    if not isinstance(value, Mapping) or "kind" not in (fields := plain_keys(value)):
        raise ValueError("give a wait policy, such as none, fixed:0.5 or arc, before any of its parameters")
    return _named(fields.pop("kind")) | fields


def _validate(value: object) -> Policy:
    if isinstance(value, Policy):
        return value
    fields = _fields(value)
    return POLICIES[fields["kind"]].model_validate(fields)


AnyPolicy = Annotated[Policy, PlainValidator(_validate)]


def parse_policy(text: str) -> Policy:
    try:
        fields = spell_out(text)
    except ValueError as error:
        raise InputError(f"--wait {text}: {error}") from None
    return POLICIES[fields["kind"]].parse(fields, f"--wait {text}")
