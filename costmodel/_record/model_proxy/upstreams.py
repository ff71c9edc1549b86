"""Where each vendor's requests go, and the environment that sends an agent's through the proxy."""

import os
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from yarl import URL

from costmodel._inputs.errors import InputError

LOOPBACK = "127.0.0.1"
VENDORS = {
    "ANTHROPIC_BASE_URL": "https://api.anthropic.com",
    "OPENAI_BASE_URL": "https://api.openai.com/v1",
    "GOOGLE_GEMINI_BASE_URL": "https://generativelanguage.googleapis.com",
}


class Upstream(NamedTuple):
    variable: str
    url: URL
    via: str | None
    """The network's own proxy, which the agent would have used to reach it."""

    def stand_in(self, port: int) -> str:
        """Only the scheme, host and port differ, so a client builds the same requests as before."""
        return str(self.url.with_scheme("http").with_host(LOOPBACK).with_port(port))


def read_upstreams() -> list[Upstream]:
    return [_upstream(name, os.environ.get(name, "").strip() or address) for name, address in VENDORS.items()]


def _upstream(variable: str, address: str) -> Upstream:
    with suppress(ValueError):
        url = URL(address)
        if url.scheme in ("http", "https") and url.host:
            direct = url.host in (LOOPBACK, "localhost", "::1") or urllib.request.proxy_bypass(url.host)
            return Upstream(variable, url, None if direct else urllib.request.getproxies().get(url.scheme))
    # The value is not shown, since an address may hold a key.
    raise InputError(f"{variable} is not an address that starts with http:// or https://; correct it, or unset it")


def pointed_at(stand_ins: Mapping[str, str]) -> dict[str, str]:
    """The variables to add to the agent's environment. A network's proxy could not reach our loopback."""
    if not urllib.request.getproxies().keys() - {"no"}:
        return dict(stand_ins)
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    exempt = exempt if exempt == "*" else ",".join(filter(None, [exempt, LOOPBACK]))
    return {**stand_ins, "no_proxy": exempt, "NO_PROXY": exempt}
