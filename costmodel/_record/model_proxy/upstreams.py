"""Which hosts the proxy reads, the network's own proxy on the way to them, and the agent's variables for all that."""

import os
import re
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import suppress
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from yarl import URL

from costmodel._inputs.errors import InputError
from costmodel._models.rates import Modifiers, modifiers_of
from costmodel._record.model_proxy.certificates import TRUST_VARIABLES

LOOPBACK = "127.0.0.1"
BASE_URLS = {
    "ANTHROPIC_BASE_URL": "https://api.anthropic.com",
    "OPENAI_BASE_URL": "https://api.openai.com/v1",
    "GOOGLE_GEMINI_BASE_URL": "https://generativelanguage.googleapis.com",
}
# Hosts that serve models and no pages, so that an agent's browser never meets our certificate. Each has the provider
# whose rates apply, where that need not be the model's maker.
_MODEL_HOSTS = {
    r"api\.anthropic\.com": None,
    r"((?P<region>[a-z]{2})\.)?api\.openai\.com": None,
    r"(generativelanguage|cloudcode-pa)\.googleapis\.com": None,
    r"((?P<region>[a-z0-9-]+)-)?aiplatform\.googleapis\.com": "google",
    r"[a-z0-9-]+\.openai\.azure\.com": "azure",
    r"api\.(deepseek\.com|mistral\.ai|moonshot\.ai|x\.ai)": None,
}


class Origin(NamedTuple):
    host: str
    port: int
    tls: bool

    @classmethod
    def of(cls, url: URL) -> "Origin":
        """Raises ValueError unless it is an HTTP address."""
        if url.scheme not in ("http", "https") or not url.raw_host or not url.port:
            raise ValueError("not an HTTP address")
        return cls(url.raw_host, url.port, url.scheme == "https")

    @property
    def url(self) -> URL:
        return URL.build(scheme="https" if self.tls else "http", host=self.host, port=self.port)

    def __str__(self) -> str:
        """As `--host` takes it."""
        return str(self.url).removeprefix("https://")


class Routes(Struct):
    """Where the agent's connections would go without us, and which of them we read."""

    named: list[Origin]
    """Read as well as the vendors' hosts."""
    redirected: dict[str, str]
    """The address behind each variable that is pointed at the proxy."""
    proxies: dict[str, str]
    """The user's own, by scheme, and their exceptions under `no`."""

    def opens(self, host: str, port: int) -> bool:
        return any(each[:2] == (host, port) for each in self.named) or (port == 443 and bool(_model_host(host)))

    def via(self, origin: Origin) -> URL | None:
        """The network's proxy that the agent would have used to reach it."""
        address = self.proxies.get("https" if origin.tls else "http") or self.proxies.get("all")
        if not address or origin.host in (LOOPBACK, "localhost", "::1"):
            return None
        exempt = any(_covers(entry, origin) for entry in self._exceptions())
        exempt = exempt or bool(urllib.request.proxy_bypass(origin.host))  # the system's own, on a Mac or Windows
        return None if exempt else URL(address if "://" in address else f"http://{address}")

    @property
    def can_tunnel(self) -> bool:
        """Whether we can stand in front of the user's own proxy, which we cannot if it speaks SOCKS."""
        return not any(address.lower().startswith("socks") for address in self._own_proxies())

    def _own_proxies(self) -> list[str]:
        return [address for key in ("https", "http") if (address := self.proxies.get(key) or self.proxies.get("all"))]

    def _exceptions(self) -> list[str]:
        return self.proxies.get("no", "").replace(",", " ").split()

    def variables(self, port: int, stand_in_ports: Mapping[str, int]) -> dict[str, str]:
        """What to add to the agent's environment, for a forward proxy at `port`. A stand-in differs from the address
        that it replaces only in its scheme, host and port.
        """
        variables = {
            name: str(URL(address).with_scheme("http").with_host(LOOPBACK).with_port(stand_in_ports[name]))
            for name, address in self.redirected.items()
        }
        exceptions, settings = self._exceptions(), {}
        if self.can_tunnel:
            # An exception that covers a host that we read would hide it, so `via` applies that one instead.
            read = [*self.named, *(Origin.of(URL(address)) for address in BASE_URLS.values())]
            exceptions = [entry for entry in exceptions if not any(_covers(entry, origin) for origin in read)]
            settings["https_proxy"] = f"http://{LOOPBACK}:{port}"
            needs_exceptions = exceptions != self._exceptions() and self.proxies.keys() & {"http", "all"}
            if needs_exceptions or not all(origin.tls for origin in self.named):
                settings["http_proxy"] = settings["https_proxy"]
            variables["NODE_USE_ENV_PROXY"] = "1"
        # The network's proxy could not reach a stand-in on our loopback.
        if self.redirected and self._own_proxies() and "http_proxy" not in settings and exceptions != ["*"]:
            exceptions = [*exceptions, LOOPBACK]
        if exceptions != self._exceptions():
            settings["no_proxy"] = ",".join(exceptions)
        return variables | settings | {name.upper(): value for name, value in settings.items()}


def _covers(entry: str, origin: Origin) -> bool:
    """Whether an entry of NO_PROXY exempts the host: it names it, a domain above it, or a network that holds it."""
    with suppress(ValueError):
        return ip_address(origin.host) in ip_network(entry, strict=False)
    name = entry.lower().lstrip("*").lstrip(".").removesuffix(f":{origin.port}")
    return entry == "*" or f".{origin.host}".endswith(f".{name}")


def _model_host(host: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, host) for pattern in _MODEL_HOSTS)), None)


def sold_as(host: str) -> Modifiers | None:
    """The provider and the region that a host's name shows."""
    found = _model_host(host)
    return found and modifiers_of(region=found.groupdict().get("region"), provider=_MODEL_HOSTS[found.re.pattern])


def read_routes(hosts: Sequence[str], base_urls: bool) -> Routes:
    """`hosts` are read as well as the vendors'. With `base_urls`, every vendor's variable is pointed at the proxy."""
    _check_dotenv()
    named = [_origin(host if "://" in host else f"https://{host}", "--host") for host in hosts]
    routes = Routes(named, {}, urllib.request.getproxies())
    for name, vendors_own in BASE_URLS.items():
        given = os.environ.get(name, "").strip()
        origin = _origin(given or vendors_own, name)
        # Some clients send other requests to any address but their vendor's own.
        if base_urls or (given and not (_model_host(origin.host) and routes.can_tunnel)):
            routes.redirected[name] = given or vendors_own
            routes.named += [origin] if origin.tls else []
            if (via := routes.via(origin)) and via.scheme not in ("http", "https"):
                del routes.redirected[name]
    return routes


def _origin(address: str, source: str) -> Origin:
    try:
        return Origin.of(URL(address.strip()))
    except ValueError:
        # The value is not shown, since an address may hold a key.
        remedy = "give one such as gateway.example.com" if source == "--host" else "correct it, or unset it"
        raise InputError(f"{source} is not an address that starts with http:// or https://; {remedy}") from None


def _check_dotenv() -> None:
    """dotenv leaves a variable that is set, so ours would hide the file's. Only the agent knows if it reads that."""
    names = "|".join(["HTTPS?_PROXY", "ALL_PROXY", *TRUST_VARIABLES])
    with suppress(OSError):
        text = Path(".env").read_text("utf-8-sig", "replace") if Path(".env").is_file() else ""
        for name in re.findall(rf"(?im)^[ \t]*(?:export[ \t]+)?({names})[ \t]*=[ \t]*['\"]?[^\s'\"#]", text):
            if name.upper() not in map(str.upper, os.environ):
                raise InputError(
                    f".env sets {name}, which the agent would not take from there while it is recorded. Set {name} "
                    "before you run costmodel: to the same value, or to nothing if the agent does not read .env"
                )
