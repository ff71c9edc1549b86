"""An agent sends the same requests to the same places as it would alone. Every host here is a server of the test's."""

import json
import os
import socket
import socketserver
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from costmodel._models.rates import Modifiers
from costmodel._record.model_proxy.exchanges import Requests
from costmodel._record.model_proxy.upstreams import BASE_URLS, Origin, Routes, read_routes, sold_as
from tests.agent.model_server import ModelServer


@pytest.fixture
def unset(monkeypatch):
    for name in BASE_URLS:
        monkeypatch.delenv(name)


@pytest.fixture
def secure(monkeypatch, tmp_path, unset):
    """A model server with a certificate from an issuer that the user trusts."""
    issuer, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    issuer.issue_cert("127.0.0.1", "model.test").configure_cert(tls)
    issuer.cert_pem.write_to_path(tmp_path / "roots.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    with ModelServer(tls) as server:
        server.host, server.calls = server.url.removeprefix("https://"), f"{server.url}/v1/messages"
        yield server


def requests_seen(server):
    return [(path, headers.items(), body) for path, headers, body in server.seen]


def test_a_variable_that_was_unset_stays_unset_and_one_at_the_vendor_stays_as_it_is(record, unset, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", BASE_URLS["OPENAI_BASE_URL"])
    show = "print(json.dumps({name: value for name, value in os.environ.items() if name.endswith('BASE_URL')}))"
    assert record(show).json == {"OPENAI_BASE_URL": "https://api.openai.com/v1"}
    redirected = record(show, "--base-urls").json
    assert (set(redirected), {url[:17] for url in redirected.values()}) == (set(BASE_URLS), {"http://127.0.0.1:"})


@pytest.mark.parametrize("tls", [True, False])
def test_a_named_host_gets_the_very_requests_that_it_gets_alone(record, agent, secure, server, tls):
    host = secure if tls else server
    source = f"post(url='{host.url}/v1/messages?a=%2F', stream=True).read()"
    subprocess.run(agent(source), check=True)
    done = record(source, "--host", host.url)
    alone, recorded = requests_seen(host)
    assert (recorded, len(done.calls), "warning" in done.stderr) == (alone, 1, False)


@pytest.mark.parametrize("tls", [True, False])
def test_another_host_is_not_read_and_is_named_with_the_remedy(record, secure, server, tmp_path, tls):
    """The agent trusts only the host's own issuer, so it would notice a certificate of ours."""
    host = secure if tls else server
    done = record(f"""
        os.environ["SSL_CERT_FILE"] = {str(tmp_path / "roots.pem")!r}
        for _ in range(8):
            post(url="{host.url}/v1/messages").read()
    """)
    assert (len(host.seen), done.path.exists()) == (8, False)
    assert f"--host {host.url.removeprefix('https://')}" in done.stderr


def test_a_host_that_we_cannot_verify_is_left_for_the_agent_to_judge(record, secure, monkeypatch, tmp_path):
    monkeypatch.delenv("SSL_CERT_FILE")
    source = f"""
        try:
            post(url="{secure.calls}")
        except OSError as error:
            print(error.reason.reason)
        import urllib.request
        os.environ["SSL_CERT_FILE"] = {str(tmp_path / "roots.pem")!r}
        urllib.request.install_opener(None)
        print(post(url="{secure.calls}").status)
    """
    done = record(source, "--host", secure.host)
    assert (done.stdout.split(), len(secure.seen)) == (["CERTIFICATE_VERIFY_FAILED", "200"], 1)
    assert "certificate that is not trusted" in done.stderr


def test_a_client_that_refuses_our_certificate_gets_through_on_its_retry(record, secure, tmp_path):
    source = f"""
        os.environ["SSL_CERT_FILE"] = {str(tmp_path / "roots.pem")!r}
        try:
            post(url="{secure.calls}")
        except OSError:
            time.sleep(0.3)
            print(post(url="{secure.calls}").status)
    """
    done = record(source, "--host", secure.host)
    assert (done.stdout.strip(), "did not take the proxy's certificate" in done.stderr) == ("200", True)


class _OwnProxy(socketserver.StreamRequestHandler):
    """It knows where `model.test` is, as only a network's own proxy might."""

    rbufsize = 0

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")))
        with socket.create_connection(("127.0.0.1", self.server.upstream_port)) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=self.pump, args=(far, self.connection), daemon=True).start()
            self.pump(self.connection, far)

    def pump(self, source, target):
        while piece := source.recv(65536):
            target.sendall(piece)


def test_the_users_own_proxy_is_kept_with_its_password(record, secure, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _OwnProxy) as own:
        own.heads, own.upstream_port, own.daemon_threads = [], secure.server_port, True
        threading.Thread(target=own.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@127.0.0.1:{own.server_address[1]}")
        done = record("post(url='https://model.test/v1/messages').read()", "--host", "model.test")
        own.shutdown()
    (head,) = own.heads
    assert head.startswith(b"CONNECT model.test:443 ")
    assert (b"Proxy-Authorization: Basic bWU6c2VjcmV0" in head, len(done.calls)) == (True, 1)


def test_no_key_is_ever_beside_the_roots_and_nothing_is_left(record, secure):
    source = f"""
        post(url="{secure.calls}").read()
        folder = os.path.dirname(os.environ["SSL_CERT_FILE"])
        print(json.dumps([folder, [open(f"{{folder}}/{{name}}").read() for name in os.listdir(folder)]]))
    """
    folder, texts = record(source, "--host", secure.host).json
    assert all("CERTIFICATE" in text and "KEY-----" not in text for text in texts)
    assert sum(Path(os.environ["SSL_CERT_FILE"]).read_text().strip() in text for text in texts) >= 3
    assert not Path(folder).exists()


@pytest.mark.parametrize("line", ["HTTPS_PROXY=http://secret", "\ufeffexport SSL_CERT_FILE='secret.pem'\r"])
def test_a_dotenv_setting_that_ours_would_hide_is_refused(record, write, monkeypatch, line):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    write(".env", f"{line}\n# ALL_PROXY=x\n")
    assert ".env sets" in record("print('ran')", expect=2).stderr
    for name in ("HTTPS_PROXY", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, "")
    assert record("print('ran')").stdout == "ran\n"


def test_only_model_hosts_are_opened():
    opens = Routes([], {}, {}).opens
    assert all(opens(host, 443) for host in ("api.anthropic.com", "eu.api.openai.com", "a.openai.azure.com"))
    assert not any(opens(host, 443) for host in ("openai.com", "api.openai.com.example", "oauth2.googleapis.com"))
    assert sold_as("europe-west1-aiplatform.googleapis.com") == Modifiers(region="europe-west1", provider="google")
    assert sold_as("api.openai.com") is None


def test_an_exception_to_the_users_proxy_holds_and_hides_no_model_host():
    routes = Routes([], {}, {"https": "own:3128", "no": ".openai.com,10.0.0.0/8,intranet"})
    hosts = ("api.openai.com", "10.1.2.3", "a.intranet", "notintranet")
    assert [routes.via(Origin(host, 443, True)) is None for host in hosts] == [True, True, True, False]
    assert routes.variables(1, {})["NO_PROXY"] == "10.0.0.0/8,intranet"


def test_a_socks_proxy_is_left_as_it_is(unset, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1")
    assert read_routes([], base_urls=True).variables(1, {}) == {}


@given(st.lists(st.tuples(st.binary(max_size=30), st.booleans()), min_size=1, max_size=3), st.integers(1, 200))
def test_requests_are_found_and_left_as_they_are_however_they_are_split(bodies, size):
    def sent(body, chunked):
        if not chunked:
            return b"POST /a HTTP/1.1\r\nHost: h\r\ncontent-LENGTH: %d\r\n\r\n%s" % (len(body), body)
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in (body[:7], body[7:]) if each)
        return b"POST /a HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n%s0\r\n\r\n" % chunks

    stream, reader, passed, contents = b"".join(sent(*each) for each in bodies), Requests(), b"", []
    for at in range(0, len(stream), size):
        for request, piece, content in reader.feed(stream[at : at + size]):
            contents += [b""] if request else []
            passed, contents[-1] = passed + piece, contents[-1] + content
    assert (passed, contents) == (stream, [body for body, _ in bodies])


def test_each_of_the_agents_connections_has_one_upstream_that_ends_with_it(record, server):
    """So the proxy never sends a request on a connection that the upstream is closing for being idle."""
    ports = []
    server.verify_request = lambda _, address: not ports.append(address[1])
    done = record("""
        import http.client
        for calls in (2, 1):
            connection = http.client.HTTPConnection(ANTHROPIC.removeprefix("http://"))
            for _ in range(calls):
                connection.request("POST", "/v1/messages", json.dumps({"messages": TASK}))
                connection.getresponse().read()
        connection.request("GET", "/", headers={"Connection": "close"})
        received = b"".join(iter(lambda: connection.sock.recv(9999), b""))
        print(json.dumps(received.endswith(b"bytes")))
    """)
    assert (len(done.calls), len(ports), json.loads(done.stdout)) == (3, 2, True)
