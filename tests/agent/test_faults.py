"""What passes through the proxy, and what is recorded when something goes wrong."""

import gzip
import ssl

import pytest
import trustme

from costmodel import api
from costmodel._trace.records import Tokens
from tests.agent.conftest import point_at
from tests.agent.model_server import ModelServer

FIRST = Tokens(3, 1997, 0, 0, 30)


def profile(done):
    return api.profile(done.path).to_dict()["variants"][0]


def test_a_rate_limit_and_the_wait_before_the_retry_are_time_lost(record):
    done = record("""
        try:
            post(fault="limited")
        except HTTPError as error:
            assert error.code == 429 and b"secret" in error.read()
            time.sleep(int(error.headers["retry-after-ms"]) / 1000)
        post(fault="limited").read()
    """)
    refused, wait, call = done.spans[:3]
    assert (refused.outcome, wait.purpose, call.tokens, call.agent) == ("rate_limited", "retry", FIRST, None)
    variant = profile(done)
    lost = variant["breakdown"]["failed_calls"]
    assert (variant["model_calls"], lost["count"], lost["by_outcome"]) == (1, 1, {"rate_limited": 1})
    assert lost["lost_s"] == pytest.approx(call.start_s - refused.start_s, abs=1e-3)
    assert lost["lost_s"] >= 0.19


def test_a_stream_that_is_cut_off_is_cut_off_for_the_agent_too(record):
    done = record("""
        from http.client import IncompleteRead
        try:
            post(fault="cut", stream=True).read()
        except IncompleteRead as error:
            print(error.partial.count(b"event:"))
    """)
    (span,) = done.spans
    assert (done.stdout.strip(), span.kind, span.outcome) == ("3", "other", "cut_off")
    assert span.tokens == Tokens(3, 1997, 0, 0, 1)
    assert "1 model call: ended early" in done.stderr


def test_events_arrive_before_the_stream_ends_and_hanging_up_reaches_the_upstream(record, server):
    done = record("""
        with post(fault="stall", stream=True) as stream:
            while b"content_block_delta" not in stream.readline():
                pass
        post().read()
    """)
    assert server.hung_up.wait(10)
    assert ([span.outcome for span in done.spans].count("cancelled"), len(done.calls)) == (1, 1)


def test_compressed_bodies_pass_as_they_are_and_are_understood(record, server):
    done = record("""
        body = gzip.compress(json.dumps({"model": "claude-sonnet-5-5+gzip", "messages": TASK}).encode())
        headers = {"Content-Encoding": "gzip", "X-Own": "kept"}
        reply = urlopen(Request(ANTHROPIC + "/v1/messages?beta=a%2Fb&key=secret", body, headers))
        assert json.loads(gzip.decompress(reply.read()))["id"] == "msg"
        print(body.hex())
    """)
    ((path, headers, body),) = server.seen
    assert (path, body.hex()) == ("/v1/messages?beta=a%2Fb&key=secret", done.stdout.strip())
    assert b"secret task" in gzip.decompress(body)
    sent = {"accept-encoding", "content-encoding", "content-length", "content-type", "host", "user-agent", "x-own"}
    assert set(map(str.lower, headers)) == sent | {"connection"}
    assert done.calls[0].tokens == FIRST
    assert "warning" not in done.stderr


def test_fifty_calls_at_once_each_keep_a_thread(record):
    """The server answers none until all have come."""
    done = record("""
        from concurrent.futures import ThreadPoolExecutor
        list(ThreadPoolExecutor(50).map(lambda _: post(fault="crowd", stream=True).read(), range(50)))
    """)
    assert len({call.agent for call in done.calls}) == 50
    assert [call.tokens for call in done.calls] == [FIRST] * 50
    variant = profile(done)
    assert variant["agent_s"] <= variant["time_s"]


def test_what_is_not_understood_is_passed_on_and_counted(record):
    done = record(r"""
        assert urlopen(OPENAI + "/secret").read() == b"plain \xff bytes"
        assert post(fault="garbled").read() == b"<html>"
        post(url=OPENAI + "/chat/completions", stream=True).read()
        post(url=ANTHROPIC + "/v1/messages/of-a-new-kind").read()
    """)
    assert [call.tokens for call in done.calls] == [None, None]
    warnings = "\n".join(api.profile(done.path).to_dict()["warnings"])
    for text in ("1 request: passed on", "1 model call: timed", "2 model calls: reported no usage"):
        assert text in done.stderr
        assert text in warnings
    assert done.episodes[0].incomplete


def test_a_request_cannot_choose_another_upstream_and_a_redirect_is_not_followed(record, server):
    with ModelServer() as other:
        server.elsewhere = other.url
        done = record(f"""
            import http.client
            host = {other.url.removeprefix("http://")!r}
            assert ANTHROPIC.startswith("http://127.0.0.1:")
            for target in (f"http://{{host}}/a", f"//{{host}}/b", "/moved"):
                connection = http.client.HTTPConnection(ANTHROPIC.removeprefix("http://"))
                connection.request("GET", target, headers={{"Host": host}})
                print(connection.getresponse().status)
        """)
        assert (done.stdout.split(), len(server.seen), other.seen) == (["200", "200", "307"], 3, [])


@pytest.mark.parametrize("trusted", [True, False])
def test_the_upstreams_certificate_is_checked(record, monkeypatch, tmp_path, trusted):
    issuer, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    issuer.issue_cert("127.0.0.1").configure_cert(tls)
    (issuer if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "issuer.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "issuer.pem"))
    with ModelServer(tls) as secure:
        point_at(monkeypatch, secure.url)
        done = record("""
            try:
                print(post().status)
            except HTTPError as error:
                print(error.code)
        """)
    assert (done.stdout.strip(), len(secure.seen)) == (("200", 1) if trusted else ("502", 0))
    assert ("certificate that is not trusted" in done.stderr) != trusted


def test_each_run_of_the_command_is_an_episode_that_fails_with_it(record):
    source = """
        post().read()
        open("runs", "a").write("x")
        if os.path.getsize("runs") == 2:
            os.kill(os.getpid(), 9)
    """
    done = record(source, "--repeat", "3", expect=137)
    assert [episode.end.cause for episode in done.episodes] == [None, "the agent was ended by signal 9", None]
    assert "3 model calls in 3 episodes, of which 1 failed" in done.stderr


def test_a_full_disk_does_not_stop_the_agent(cli, agent):
    done = cli("record", "--agent", "--out", "/dev/full", "--", *agent("post().read(); print(post().status)"))
    assert done.stdout.strip() == "200"
    assert "the agent carries on" in done.stderr
    assert "could not be written to the end" in done.stderr
    assert "recorded 2" not in done.stderr


def test_an_agent_that_made_no_call_is_told_how_and_leaves_no_file(record):
    done = record("print('ran')", "--repeat", "3")
    assert (done.stdout.split(), done.path.exists()) == (["ran"], False)
    assert "no model call through the proxy" in done.stderr
    assert "--base-urls" in done.stderr


def test_an_agent_that_crashes_at_its_start_is_not_told_to_mend_its_address(record):
    warning = record("sys.exit(3)", expect=3).stderr.splitlines()[-1]
    assert warning.endswith("the agent exited with code 3 before it made a model call, so nothing was recorded")


def test_given_prices_replace_the_listed_ones(record):
    prices = [f"--set=model.prices.{key}={rate}" for key, rate in (("input", 1), ("cache_write", 2), ("output", 10))]
    assert profile(record("post().read()", *prices))["cost_usd"] == pytest.approx((3 + 1997 * 2 + 30 * 10) / 1e6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wait": "arc"}, "--wait does not go with --agent"),
        ({"repeat": 0}, "--repeat is 0"),
        ({"repeat": 2, "agent": False}, "--repeat needs --agent"),
        ({"hosts": ["a"], "agent": False}, "--host needs --agent"),
        ({"hosts": ["ftp://a"]}, "--host is not an address"),
        ({"set": {"model.prefix_tokens": 1}}, "not a setting of record --agent"),
        ({"command": ["no-such-agent"]}, "no-such-agent is not a program"),
    ],
)
def test_bad_arguments_are_refused_before_anything_starts(tmp_path, options, message):
    with pytest.raises(api.InputError, match=message):
        api.record(**{"command": ["true"], "out": tmp_path / "run.jsonl", "agent": True} | options)
    assert list(tmp_path.iterdir()) == []


def test_a_bad_upstream_is_named_but_not_shown(record, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "secret")
    assert "OPENAI_BASE_URL is not an address" in record("", expect=2).stderr
