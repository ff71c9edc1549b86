"""The page script, through `api.settled`, in Chromium. No test is timed: each reads the page as the wait left it."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright

from costmodel import api
from costmodel._drivers.chromium import QUIET_FLAGS, find_browser
from costmodel._record.joining import VARIABLE

pytestmark = pytest.mark.live
LAUNCH = {"executable_path": find_browser(), "args": QUIET_FLAGS}
BUTTON = "<button id=go>Go</button>"
HELPERS = """
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
const get = async query => (await (await fetch(`/data?${query}`)).text()).trim();
const done = () => show("done");
"""
# Each of these starts more work whenever it fires, and at every moment one of them has some pending.
RESTLESS = """
const spinner = document.body.appendChild(document.createElement("p"));
spinner.animate({rotate: ["0deg", "360deg"]}, {duration: 300, iterations: Infinity});
const tick = () => { spinner.textContent = Date.now(); setTimeout(() => {}, 200); };
setInterval(tick, 50);
setInterval(() => fetch(`/overlapping?ms=300&at=${Date.now()}`).then(tick), 100);
(async () => { for (;;) { await get("ms=100"); tick(); await sleep(100); } })();
(async () => { for (;;) { await fetch("/long?ms=400"); tick(); } })();
(function draw() { requestAnimationFrame(draw); })();
const stream = new EventSource("/stream");
stream.onmessage = tick;
stream.addEventListener("named", tick);
new WebSocket(`ws://${location.host}/socket?chatty`).onmessage = tick;
fetch("/stream").then(async ({body}) => { for (const reader = body.getReader(); await reader.read();) tick(); });
"""
SOCKET = """const socket = new WebSocket(`ws://${location.host}/socket%s`);
socket.onmessage = ({data}) => data == "beat" || show(data);"""
WORK = {
    "a timer, with no request": "setTimeout(done, 300)",
    "a request and its late body": "show(await get('ms=150&body_ms=200&say=done'))",
    "requests and timers in turn": """await get('ms=80'); await sleep(250);
        await get('ms=80&n=2'); await sleep(250); done()""",
    "a request that fails": "await fetch('/data?ms=900', {signal: AbortSignal.timeout(200)}).catch(done)",
    "XMLHttpRequest": """const xhr = new XMLHttpRequest(); xhr.onload = () => setTimeout(done, 150);
        xhr.open('GET', '/data?ms=200'); xhr.send()""",
    "a body that is read in parts": """const reader = (await fetch('/data?body_ms=250')).body.getReader();
        while (!(await reader.read()).done); done()""",
    "a scheduler's channel": """const {port1, port2} = new MessageChannel();
        port1.onmessage = () => setTimeout(done, 200); port2.postMessage(0)""",
    "frames": "const end = Date.now() + 250; while (Date.now() < end) await new Promise(requestAnimationFrame); done()",
    "an interval that ends": "let n = 0; const id = setInterval(() => ++n > 3 && (clearInterval(id), done()), 50)",
    "an animation": "await go.animate({opacity: [1, 0]}, 250).finished; done()",
    "a transition": "go.ontransitionend = done; go.style.transition = 'opacity 0.25s'; go.style.opacity = 0",
    "a transition in shadow DOM": """const inner = document.createElement('p');
        inner.style.transition = 'opacity 0.25s';
        document.body.appendChild(document.createElement('div')).attachShadow({mode: 'closed'}).append(inner);
        inner.ontransitionend = done; inner.offsetTop; inner.style.opacity = 0""",
    "a script": """const script = document.createElement('script');
        script.src = '/code?ms=250&type=text/javascript&say=done()'; document.head.append(script)""",
    "a style sheet": """const link = Object.assign(document.createElement('link'), {rel: 'stylesheet', onload: done});
        link.href = '/style?ms=250&type=text/css'; document.head.append(link)""",
    "a worker": """const code = 'onmessage = () => setTimeout(() => postMessage(0), 200)';
        const worker = new Worker(URL.createObjectURL(new Blob([code])));
        worker.onmessage = done; worker.postMessage(0)""",
    "a link that changes the page with no load event": """history.pushState({}, '', '/next');
        const html = await get('ms=200&say=done'); await new Promise(requestAnimationFrame); show(html)""",
    "a route that the page intercepts": """navigation.onnavigate = e => e.intercept({handler: () => sleep(200)});
        await navigation.navigate('/next').finished; done()""",
    "a module": "await import('/code?ms=400&type=text/javascript&say=0'); done()",
    "a long answer that is read as it comes": """const reader = (await fetch('/words?n=26')).body
        .pipeThrough(new TextDecoderStream()).getReader();
        for (let part; !(part = await reader.read()).done;) document.body.append(part.value); done()""",
    "a body that is iterated": "for await (const part of (await fetch('/words?n=8')).body); done()",
    "an event source": """const source = new EventSource('/words?n=8');
        source.onmessage = ({data}) => { show(data); if (data == 'done') source.close(); }""",
    "a view transition": "await document.startViewTransition(() => get('ms=100')).finished; done()",
    "a long animation by script": """for (const end = Date.now() + 900; Date.now() < end;) {
        go.style.opacity = Math.random(); await new Promise(requestAnimationFrame); } done()""",
    "a long timer behind a skeleton": """document.body.insertAdjacentHTML('beforeend', '<p class=skeleton>-'.repeat(9));
        setTimeout(done, 700)""",
}


class Tab:
    """Playwright's sync API keeps an event loop on its thread, which the other tests must not find on theirs."""

    def __init__(self, thread, browser, site):
        self._thread, self._browser, self.site = thread, browser, site

    def run(self, work):
        def on_thread():
            with self._browser.new_context() as context:
                return work(context.new_page())

        return self._thread.submit(on_thread).result()

    def click(self, script, body=BUTTON, headers=None, late=False, read="#status", **options):
        """Gives the wait, and the text that is there as soon as it ends."""

        def work(page):
            url = self.site.page(body, HELPERS + script, headers)
            if late:
                page.goto(url)
            else:
                with api.settled(page, cap_s=0.8):
                    page.goto(url)
            with api.settled(page, **options) as wait:
                page.click("#go", no_wait_after=True)
            return wait, page.frames[-1].evaluate("at => document.querySelector(at)?.textContent", read)

        return self.run(work)


@pytest.fixture(scope="module")
def tab(site):
    with ThreadPoolExecutor(1) as thread:
        driver = thread.submit(lambda: sync_playwright().start()).result()
        yield Tab(thread, thread.submit(lambda: driver.chromium.launch(**LAUNCH)).result(), site)
        thread.submit(driver.stop).result()


def on_click(code):
    return f"go.onclick = async () => {{ {code} }};"


@pytest.mark.parametrize("name", WORK)
def test_it_waits_for(name, tab):
    wait, status = tab.click(on_click(WORK[name]))
    assert (wait.outcome, wait.pending, status) == ("ready", [], "done")


@pytest.mark.parametrize("late", [False, True])
def test_on_a_page_with_a_clock_polls_and_open_streams_it_waits_for_the_action_alone(tab, late):
    """A wait that counted what is busy would reach its cap. `late` first meets the page when it is already running."""
    script = RESTLESS + on_click("setTimeout(() => show('too late'), 3000); show(await get('ms=300&say=done'))")
    wait, status = tab.click(script, late=late)
    assert (wait.outcome, "timer of 3000 ms" in wait.pending, status) == ("left_running", True, "done")
    assert late or len(wait.pending) == 1


def test_an_action_that_starts_nothing_is_not_held_up_by_what_was_going_on(tab):
    script = RESTLESS + "fetch('/never?ms=60000'); go.onclick = () => {};"
    wait, _ = tab.click(script)
    assert (wait.outcome, wait.pending) == ("ready", [])


def test_a_clock_or_poll_that_the_action_starts_is_let_go(tab):
    wait, _ = tab.click(on_click(RESTLESS), cap_s=10)
    assert wait.outcome == "left_running"
    assert {"spinner", "stream", "timer of 50 ms"} <= set(wait.pending)


PANEL = "document.body.insertAdjacentHTML('beforeend', '<p>row'.repeat(9));"
LEFT = {
    "timer of 4000 ms": "setTimeout(done, 4000)",
    "request GET /job": "setInterval(() => fetch('/job?ms=450'), 200)",
    "reply to POST /data": "await fetch('/data?status=202', {method: 'POST'}); show('queued')",
    "timer of 1000 ms": PANEL + "setTimeout(done, 1000)",
}


@pytest.mark.parametrize("left", LEFT)
def test_what_it_does_not_wait_for_is_named_and_the_page_is_not_called_ready(tab, left):
    wait, status = tab.click(on_click(LEFT[left]))
    assert (wait.outcome, left in wait.pending, status == "done") == ("left_running", True, False), wait


def test_a_search_is_waited_for_even_if_typing_shows_much_at_once(tab):
    def work(page):
        with api.settled(page):
            page.goto(
                tab.site.page("<input id=go>", HELPERS + f"go.oninput = () => {{ {PANEL} setTimeout(done, 600); }}")
            )
        with api.settled(page) as wait:
            page.press("#go", "a")
        return wait.outcome, page.text_content("#status")

    assert tab.run(work) == ("ready", "done")


def test_a_reply_that_comes_down_a_long_poll_is_waited_for(tab):
    wait, status = tab.click("fetch('/inbox').then(done);" + on_click("fetch('/post', {method: 'POST'})"))
    assert (wait.outcome, status) == ("ready", "done")


@pytest.mark.parametrize("path", ["/poll", "/data"])
def test_a_long_poll_that_opens_with_the_page_is_let_go(tab, path):
    def work(page):
        with api.settled(page, cap_s=20) as wait:
            page.goto(tab.site.page("", f"fetch('{path}?ms=60000')"))
        return wait.outcome, wait.pending

    assert tab.run(work) == ("left_running", [f"request GET {path}"])


def test_it_waits_for_content_that_loads_on_scroll(tab):
    script = "new IntersectionObserver(([seen]) => seen.isIntersecting && get('ms=200').then(done)).observe(go)"

    def work(page):
        with api.settled(page):
            page.goto(tab.site.page(f"<div style='height: 3000px'></div>{BUTTON}", HELPERS + script))
        with api.settled(page):
            page.mouse.wheel(0, 4000)
        return page.text_content("#status")

    assert tab.run(work) == "done"


def test_it_follows_a_slow_new_tab_to_the_end_of_its_work(tab):
    inner = tab.site.page("", HELPERS + "get('ms=200&say=done').then(show);")

    def work(page):
        with api.settled(page):
            page.goto(tab.site.page(f"<a id=go target=_blank href='{inner}?ms=1300'>Go</a>"))
        with api.settled(page) as wait:
            page.click("#go")
        return wait.outcome, page.context.pages[-1].evaluate("document.querySelector('#status').textContent")

    assert tab.run(work) == ("ready", "done")


@pytest.mark.parametrize("attribute", ["", "download"])
def test_it_ends_once_a_download_has_begun(tab, attribute):
    def work(page):
        downloads = []
        page.on("download", lambda each: downloads.append(each))
        with api.settled(page):
            page.goto(tab.site.page(f"<a id=go {attribute} href='/file?ms=200'>Go</a>"))
        with api.settled(page) as wait:
            page.click("#go")
        return wait.outcome, len(downloads)

    assert tab.run(work) == ("ready", 1)


def test_an_open_dialog_ends_the_wait_and_its_answer_is_followed(tab):
    def work(page):
        dialogs = []
        page.on("dialog", lambda dialog: dialogs.append(dialog))
        with api.settled(page):
            script = on_click("await sleep(150); confirm('Sure?'); show(await get('ms=300&say=done'))")
            page.goto(tab.site.page(BUTTON, HELPERS + script))
        with api.settled(page, cap_s=60) as opened:
            page.click("#go")
        with api.settled(page) as answered:
            dialogs[0].accept()
        return opened.outcome, opened.pending, answered.outcome, page.text_content("#status")

    assert tab.run(work) == ("left_running", ["dialog"], "ready", "done")


def test_a_dialog_that_nobody_handles_is_still_dismissed(tab):
    wait, status = tab.click(on_click("await sleep(100); confirm('Sure?') || show(await get('ms=200&say=no'))"))
    assert (wait.outcome, status) == ("ready", "no")


def test_a_page_in_an_endless_loop_holds_neither_this_wait_nor_the_next(tab):
    def work(page):
        page.goto(tab.site.page(BUTTON, on_click("setTimeout(() => { for (;;); }, 200)")))
        with api.settled(page, cap_s=1) as first:
            page.click("#go")
        with api.settled(page, cap_s=0.2) as second:
            pass
        return [(wait.outcome, wait.pending) for wait in (first, second)]

    assert tab.run(work) == [("timed_out", ["page that does not answer"])] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give one thing to watch"),
        ({"cdp": 9222, "display": ":1"}, "give one thing to watch"),
        ({"page": ":1"}, "is not a Playwright page"),
        ({"display": "1"}, "such as :1"),
        ({"screenshot": b"PNG"}, "give the function itself"),
        ({"display": ":1", "cap_s": -1}, "cap_s"),
    ],
)
def test_bad_arguments_say_how_to_mend_them(arguments, message):
    with pytest.raises(api.InputError, match=message):
        api.settled(**arguments)


def test_a_timer_that_is_cancelled_is_not_waited_for(tab):
    wait, status = tab.click(on_click("clearTimeout(setTimeout(() => {}, 900)); setTimeout(done, 3000)"), cap_s=0.85)
    assert (wait.outcome, wait.pending, status) == ("left_running", ["timer of 3000 ms"], "old")


@pytest.mark.parametrize("query", ["", "?chatty"])
def test_it_waits_for_a_reply_over_a_websocket(tab, query):
    # A line is known to talk unasked only once it has done so twice.
    shown = "go.hidden = true; setTimeout(() => go.hidden = false, 700);"
    wait, status = tab.click(SOCKET % query + shown + on_click("socket.send('done')"))
    assert (wait.outcome, status) == ("ready", "done")


def test_it_follows_a_navigation_to_the_work_of_the_next_page(tab):
    following = tab.site.page("", HELPERS + "onload = async () => show(await get('ms=200&say=done'));")
    wait, status = tab.click(on_click(f"await sleep(100); location = '{following}?ms=1300'"))
    assert (wait.outcome, status) == ("ready", "done")


def test_a_navigation_that_leaves_the_page_as_it_is_ends_the_wait(tab):
    wait, status = tab.click(on_click("location = '/data?status=204'"))
    assert (wait.outcome, status) == ("ready", "old")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_it_waits_for_a_frame_of_either_origin_and_the_page_hears_nothing_of_that(tab, host):
    inner = tab.site.page("", HELPERS + "get('ms=250&say=done').then(show);").replace("127.0.0.1", host)
    add = f"document.body.append(Object.assign(document.createElement('iframe'), {{src: '{inner}?ms=200'}}))"
    wait, status = tab.click("onmessage = () => document.querySelector('iframe').remove();" + on_click(add))
    assert (wait.outcome, status) == ("ready", "done")


def test_it_waits_for_an_action_inside_a_frame_of_another_origin(tab):
    inner = tab.site.page(BUTTON, HELPERS + on_click("show(await get('ms=300&say=done'))"))

    def work(page):
        with api.settled(page):
            page.goto(tab.site.page(f"<iframe src='{inner.replace('127.0.0.1', 'localhost')}'></iframe>"))
        with api.settled(page):
            page.frames[1].click("#go")
        return page.frames[1].text_content("#status")

    assert tab.run(work) == "done"


@pytest.mark.parametrize("late", [False, True])
def test_it_works_under_a_strict_content_security_policy(tab, late):
    policy = "default-src 'none'; script-src 'self'; connect-src 'self'; require-trusted-types-for 'script'"
    script = "let broken; addEventListener('securitypolicyviolation', () => { broken = true; });"
    script += on_click("await sleep(150); const text = await get('ms=150&say=done'); show(broken ? 'broken' : text)")
    wait, status = tab.click(script, headers={"Content-Security-Policy": policy}, late=late)
    assert (wait.outcome, status) == ("ready", "done")


@pytest.mark.parametrize(
    ("code", "pending"),
    [("fetch('/report?ms=60000&key=secret')", "request GET /report"), ("location = '/data?ms=60000'", "navigation")],
)
def test_at_its_cap_it_says_what_it_was_waiting_for(tab, caplog, code, pending):
    def work(page):
        page.goto(tab.site.page(BUTTON, on_click(code)))
        with api.settled(page, cap_s="600ms") as wait:
            page.click("#go", no_wait_after=True)
        return wait

    wait = tab.run(work)
    assert (wait.outcome, wait.pending) == ("timed_out", [pending])
    assert 0.6 <= wait.waited_s < 30
    assert f"waiting for: {pending}" in caplog.text


BEHAVIOUR = """async () => {
  const log = [], sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
  for (const each of [setTimeout, fetch, XMLHttpRequest, WebSocket, MessageChannel, Response.prototype.json])
    log.push(each.name, each.length, String(each).includes("[native code]"));
  addEventListener("unhandledrejection", event => log.push("unhandled", event.reason.name));
  addEventListener("error", event => log.push("thrown", event.error.message));
  setTimeout(function (...args) { log.push(this === window, args); }, 0, "a", 2);
  setTimeout(() => { throw new Error("mine"); });
  clearInterval(String(setTimeout(() => log.push("cancelled"))));
  window.log = log;
  setTimeout("log.push('text')");
  await sleep(50);
  document.head.append(Object.assign(document.createElement("script"), {text: "fetch('http://[')"}));
  await sleep(200);
  class Own extends XMLHttpRequest {}
  log.push(new Own() instanceof Own, new XMLHttpRequest().constructor === XMLHttpRequest, WebSocket.OPEN);
  try { new XMLHttpRequest().send(); } catch (error) { log.push(error.name); }
  log.push(typeof await new Promise(requestAnimationFrame), await (await fetch("/data?say=7")).json());
  return [log, Object.keys(window).sort()];
}"""


def test_the_page_behaves_as_it_does_without_the_script(tab):
    url = tab.site.page("")

    def with_script(page):
        with api.settled(page):
            page.goto(url)
        return page.evaluate(BEHAVIOUR)

    log, names = tab.run(lambda page: (page.goto(url), page.evaluate(BEHAVIOUR))[1])
    assert {"unhandled", "thrown", "text", "InvalidStateError", 7} <= {each if each != ["a", 2] else 0 for each in log}
    assert tab.run(with_script) == [log, names]


def test_a_page_that_closes_ends_the_wait_and_an_error_in_the_block_is_not_waited_on(tab):
    def work(page):
        with pytest.raises(KeyError), api.settled(page) as failed:
            raise KeyError
        with api.settled(page) as closed:
            page.close()
        return failed.outcome, closed.outcome

    assert tab.run(work) == (None, "ready")


def test_the_async_api_waits_too_and_joins_a_recording(site, write, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(inbox := write("inbox", "")))

    async def work():
        async with async_playwright() as driver, await driver.chromium.launch(**LAUNCH) as browser:
            page = await browser.new_page()
            following = site.page("", "setTimeout(() => show('done'), 300);")
            await page.goto(site.page(BUTTON, on_click(f"location = '{following}'")))
            with pytest.raises(TypeError, match="async with"), api.settled(page):
                pass
            async with api.settled(page):
                await page.click("#go")
            return await page.text_content("#status")

    assert asyncio.run(work()) == "done"
    _, act, wait = map(json.loads, inbox.read_text().splitlines())
    assert (act["kind"], wait["kind"], wait["tool"], wait["outcome"]) == ("act", "wait", "settle", "ready")
    assert act["duration_s"] + wait["duration_s"] > 0.3


def test_using_it_imports_no_heavy_library():
    code = f"""
import sys
from playwright.sync_api import sync_playwright
from costmodel import api
with sync_playwright() as driver, api.settled(driver.chromium.launch(**{LAUNCH!r}).new_page()) as wait:
    pass
print(wait.outcome, *{{"pandas", "matplotlib", "streamlit"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["ready"]
