from costmodel._waits.signals.in_page import PageSignal

# A page is told of an image, a script or a font only once it has arrived, so each counts as busy at that moment.
_SCRIPT = """(() => {
  const NAME = Symbol.for("costmodel.requests");
  if (window[NAME]) return;
  const now = performance.now.bind(performance), date = Date.now;
  let open = 0, busy = [], leftOver = 0, epoch = 0;
  function start() {
    if (!open++) busy = [...busy.slice(0, 50), [now(), now()]];
    const started = epoch;
    return () => {
      if (started !== epoch) leftOver--;
      if (!--open) busy.at(-1)[1] = now();
    };
  }
  window.fetch = new Proxy(fetch, {apply: (...call) => Reflect.apply(...call).finally(start())});
  XMLHttpRequest.prototype.send = new Proxy(XMLHttpRequest.prototype.send, {
    apply(send, xhr, args) {
      Reflect.apply(send, xhr, args);
      if (xhr.readyState !== xhr.DONE) xhr.addEventListener("loadend", start(), {once: true});
    },
  });
  new PerformanceObserver(() => start()()).observe({type: "resource"});
  const loaded = start();
  busy[0][0] = -1e6;
  if (document.readyState === "complete") loaded(); else addEventListener("load", loaded, {once: true});

  function begin() {
    [busy, leftOver] = [open ? [[now(), now()]] : [], open];
    epoch++;
  }
  function read() {
    const at = now(), busy_s = busy.map(spell => spell.map(ms => (ms - at) / 1000));
    // A request that was open before the action began is a long poll, and is not about to end.
    if (open) busy_s.at(-1)[1] = leftOver ? 3600 : 0;
    return {date_s: date() / 1000, busy_s, pending: open ? ["request"] : []};
  }
  Object.defineProperty(window, NAME, {value: {begin, read}});
})()"""


class Requests(PageSignal):
    """The top page's requests in flight, whatever began them. An event stream or a WebSocket is not one."""

    name, script = "requests", _SCRIPT
