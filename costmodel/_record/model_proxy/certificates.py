"""A certificate authority for one recording, and the variables that have the agent, and only it, trust that.

The authority's key never leaves memory. What the agent trusted before, it still does.
"""

import os
import re
import secrets
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_ADDING = ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "DENO_CERT")
_REPLACING = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
"""These take the place of a client's own roots. A client that finds its own unset may go on to a later one."""
TRUST_VARIABLES = (*_ADDING, *_REPLACING)
_PEM = serialization.Encoding.PEM
_LIFE = timedelta(days=90)
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


class Authority:
    """Keeps its files in `folder`, which must last as long as the agent does."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._key = folder, ec.generate_private_key(ec.SECP256R1())
        self._name = _name(f"costmodel recording {secrets.token_hex(4)}")
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self._certificate = self._issue(self._name, self._key, x509.BasicConstraints(True, 0), signs_certificates)
        self._servers: dict[str, ssl.SSLContext] = {}

    def _issue(self, name: x509.Name, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> bytes:
        now, serial = datetime.now(UTC), x509.random_serial_number()
        draft = x509.CertificateBuilder(self._name, name, key.public_key(), serial, now - timedelta(1), now + _LIFE)
        subject = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*extensions, subject, issuer):
            draft = draft.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
        return draft.sign(self._key, hashes.SHA256()).public_bytes(_PEM)

    def serving(self, host: str) -> ssl.SSLContext:
        """For answering the agent in a host's name."""
        if host not in self._servers:
            key, password = ec.generate_private_key(ec.SECP256R1()), secrets.token_hex(32).encode()
            named: x509.GeneralName = x509.DNSName(host)
            with suppress(ValueError):
                named = x509.IPAddress(ip_address(host))
            serves = x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH])
            uses = x509.BasicConstraints(False, None), x509.SubjectAlternativeName([named]), serves
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1"])
            # Python loads a key only from a file, so this one is there for a moment, under a password that is not.
            locked = serialization.BestAvailableEncryption(password)
            path, secret = self._folder / "host.pem", key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, locked)
            try:
                path.write_bytes(self._issue(_name("costmodel proxy"), key, *uses) + secret)
                context.load_cert_chain(path, password=password)
            finally:
                path.unlink(missing_ok=True)
            self._servers[host] = context
        return self._servers[host]

    def variables(self) -> dict[str, str]:
        """Each names a file of the roots that it stood for, and ours."""
        variables = {}
        for name in TRUST_VARIABLES:
            if name in _REPLACING:
                roots = next(filter(None, map(_roots_in, _REPLACING[_REPLACING.index(name) :])), self._usual_roots)
            else:
                # Codex reads SSL_CERT_FILE only where its own variable is unset.
                roots = _roots_in(name) or (_roots_in("SSL_CERT_FILE") if name.startswith("CODEX") else b"")
            (path := self._folder / f"{name.lower()}.pem").write_bytes(roots + b"\n" + self._certificate)
            variables[name] = str(path)
        return variables

    @cached_property
    def _usual_roots(self) -> bytes:
        """The system's, and those that most Python clients bring."""
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())
        roots = "".join(map(ssl.DER_cert_to_PEM_cert, context.get_ca_certs(binary_form=True)))
        return roots.encode() + _roots_in("SSL_CERT_DIR")


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.OID_COMMON_NAME, text)])


def _roots_in(variable: str) -> bytes:
    """The certificates in the file or folders that it names, without any key that is stored beside them."""
    found: dict[bytes, None] = {}
    for place in map(Path, filter(None, os.environ.get(variable, "").split(os.pathsep))):
        for path in sorted(place.iterdir()) if place.is_dir() else [place]:
            with suppress(OSError):
                found |= dict.fromkeys(_CERTIFICATE.findall(path.read_bytes()))
    return b"\n".join(found)


def verifying() -> ssl.SSLContext:
    """For reaching a host, with every root that the agent may have been given."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    context.load_default_certs()
    if not os.environ.get("SSL_CERT_FILE"):
        context.load_verify_locations(certifi.where())
    for roots in set(filter(None, map(_roots_in, TRUST_VARIABLES))):
        with suppress(ssl.SSLError, ValueError):
            context.load_verify_locations(cadata=roots.decode())
    return context
