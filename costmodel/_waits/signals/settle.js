// settle: wait for the work that an action started in a web page, and for nothing else. Part of costmodel (MIT).
//
// In Node, with Playwright:
//   const {settled} = require("./settle.js");
//   await settled(page, () => page.click("#save"));
//
// Run in a page, this file installs `followWork` there.
(() => {
  "use strict";

  // Every callback runs under a *cause*: the action, or the chain of timers and requests that leads back to it. Work
  // that is started under a cause of the latest action is a *job*, and the page is busy while it has one. What was
  // already going on has an older cause, and so has all that it starts.
  function followWork() {
    const NAME = Symbol.for("costmodel.work");
    if (window[NAME]) return;

    const LOOP_MS = 500;  // a step that still repeats after this is a clock, a poll or a spinner
    const REST_MS = 100;  // a request that is sent again after such a pause is a poll
    const REPLY_GAP_MS = 100;  // between the messages of one reply
    const PAINT_MS = 100;  // a hidden page never paints
    const LONGEST_MS = 1000;  // of a timer, an animation or a silence that is waited for
    const ONLY_COLOUR = /color|shadow|outline|background|fill|stroke|filter|text-decoration/;

    const now = performance.now.bind(performance), date = Date.now;
    const delay = setTimeout.bind(window), undelay = clearTimeout.bind(window);
    const nextFrame = requestAnimationFrame.bind(window);
    const postTask = window.scheduler?.postTask?.bind(scheduler);
    const nextTask = postTask ? run => postTask(run, {priority: "user-blocking"}) : delay;
    const {addEventListener} = EventTarget.prototype;
    const on = (target, types, run) => types.split(" ").forEach(type =>
      addEventListener.call(target, type, run, {capture: true, passive: true}));

    // Causes

    const BACKGROUND = {};
    let action, latest, longestMs;
    // The cause of the running task. It is kept until the next task, so that promises and `await` inherit it.
    let running = null;
    let strays = new Map();
    const polls = new Set();
    const follows = cause => cause.action === action;

    function enter(cause) {
      if (!running) nextTask(leave);
      running = cause;
      if (follows(cause)) {
        latest = cause;
        awaitPaint();
      }
    }

    function leave() {
      running = null;
    }

    // The cause of a step, such as a timer, that the running code takes now.
    function step(key, ms = 0, parent = running ?? strayCause(key)) {
      if (!follows(parent)) return BACKGROUND;
      const first = parent.steps[key], rested = parent.rested + ms;
      if (first === undefined) return {...parent, rested, steps: {...parent.steps, [key]: now()}};
      if (now() + ms - first > LOOP_MS) return BACKGROUND;
      return ms ? {...parent, rested} : parent;
    }

    // A request is progress, so the steps before it may be taken afresh.
    function requestStep(method, url, body) {
      const [path, query = ""] = String(url).split("?");
      const varying = query + (typeof body === "string" ? body.slice(0, 500) : "");
      const key = `${method} ${path} ${varying.replace(/\d{6,}/g, "")}`;
      const parent = running ?? strayCause(`${method} ${path}`, true);
      if (!follows(parent)) return BACKGROUND;
      const {times = 0, rested = parent.rested} = parent.requests[key] ?? {};
      if (times >= 2 || parent.rested - rested >= REST_MS || parent.depth >= 20) return BACKGROUND;
      const requests = {...parent.requests, [key]: {times: times + 1, rested: parent.rested}};
      return {...parent, steps: {}, requests, depth: parent.depth + 1};
    }

    // Some code runs from where no cause can be seen, such as an observer, an import(), or a timer older than this
    // script. It is taken for the action's, unless it keeps on taking the same step.
    function strayCause(key, isRequest) {
      if (document.readyState !== "complete" || document.currentScript) return action;
      const stray = strays.get(key) ?? {times: 0, first: now()};
      strays.set(key, stray);
      const loops = ++stray.times > 2 && now() - stray.first > LOOP_MS;
      if (loops && isRequest) polls.add(key);
      return loops || polls.has(key) ? BACKGROUND : action;
    }

    // Jobs

    const jobs = new Set();
    let busy = [];

    function start(what, cause, dueMs = 0) {
      const job = {what, cause, due: dueMs && now() + dueMs};
      if (!follows(cause)) return job;
      if (!jobs.size) {
        if (!(now() - busy.at(-1)?.[1] < 2)) busy = [...busy.slice(0, 50), [now(), now()]];
        tellTop(true);
      }
      jobs.add(job);
      return job;
    }

    function drop(job) {
      if (job?.lapse) undelay(job.lapse);
      if (!jobs.delete(job) || jobs.size) return;
      busy.at(-1)[1] = now();
      tellTop(false);
    }

    function finish(job) {
      enter(job.cause);
      drop(job);
    }

    // For a job whose end may never be announced.
    function lapsing(job, ms = longestMs) {
      if (job.lapse) undelay(job.lapse);
      if (jobs.has(job)) Object.assign(job, {due: now() + ms, lapse: delay(() => drop(job), ms)});
      return job;
    }

    const finishing = (promise, job) => promise.then(
      value => (finish(job), value),
      error => { finish(job); throw error; });

    // Animations begin, and observers are told of a change, only with the next frame.
    let paint;
    function awaitPaint() {
      if (jobs.has(paint)) return;
      const job = paint = lapsing(start("paint", action), PAINT_MS);
      nextFrame(() => nextTask(() => {
        if (jobs.has(job) && document.readyState === "complete") awaitNewElements();
        drop(job);
      }));
    }

    // Wrapping. A proxy keeps a function's name, length and native look.

    function wrap(owner, name, apply) {
      if (owner?.[name]) owner[name] = new Proxy(owner[name], {apply});
    }

    function onNew(name, made) {
      if (!window[name]) return;
      const construct = (...call) => {
        const instance = Reflect.construct(...call);
        made(instance);
        return instance;
      };
      window[name] = window[name].prototype.constructor = new Proxy(window[name], {construct});
    }

    function after(owner, name, then) {
      wrap(owner, name, (native, self, args) => {
        const result = Reflect.apply(native, self, args);
        then(self, result, args);
        return result;
      });
    }

    // Timers and frames

    function wrapScheduler(name, cancels, scheduled, jobFor) {
      wrap(window, name, (native, self, args) => {
        const [callback, given] = args;
        if (typeof callback !== "function") return Reflect.apply(native, self, args);
        const ms = typeof given === "object" ? 0 : Math.max(0, Number(given) || 0);
        let job = jobFor(ms);
        args[0] = function () {
          scheduled.delete(id);
          finish(job);
          if (name === "setInterval") scheduled.set(id, job = jobFor(ms));
          return Reflect.apply(callback, this, arguments);
        };
        const id = Reflect.apply(native, self, args);
        scheduled.set(id, job);
        return id;
      });
      after(window, cancels, (self, result, [id]) => {
        drop(scheduled.get(Number(id)));
        scheduled.delete(Number(id));
      });
    }

    const timer = (ms, mostMs) => start(`timer of ${ms} ms`, ms > mostMs ? BACKGROUND : step(ms, ms), ms);
    const timers = new Map();
    wrapScheduler("setTimeout", "clearTimeout", timers, ms => timer(ms, longestMs));
    wrapScheduler("setInterval", "clearInterval", timers, ms => timer(ms, LOOP_MS / 2));
    wrapScheduler("requestAnimationFrame", "cancelAnimationFrame", new Map(), () =>
      start("paint", document.hidden ? BACKGROUND : step("frame")));
    wrapScheduler("requestIdleCallback", "cancelIdleCallback", new Map(), () => start("timer when idle", step("idle")));

    // React and others schedule through a channel. Its far end may be in a worker, so a message is no job.
    const sent = new WeakMap();
    onNew("MessageChannel", ({port1, port2}) => {
      for (const [from, to] of [[port1, port2], [port2, port1]]) {
        const causes = [];
        sent.set(from, causes);
        on(to, "message", () => causes.length && enter(causes.shift()));
      }
    });
    after(MessagePort.prototype, "postMessage", port => {
      if (sent.get(port)?.length < 100) sent.get(port).push(step("message"));
    });

    // Requests and their bodies

    function request(method, url, body) {
      method = String(method).toUpperCase();
      return start(`request ${method} ${String(url).split("?")[0].slice(0, 200)}`, requestStep(method, url, body));
    }

    wrap(window, "fetch", (native, self, args) => {
      const [input, options] = args, promise = Reflect.apply(native, self, args);
      return finishing(promise, request(options?.method ?? input?.method ?? "GET", input?.url ?? input, options?.body));
    });
    for (const name of ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]) {
      wrap(Response.prototype, name, (native, response, args) => {
        const promise = Reflect.apply(native, response, args);
        return finishing(promise, start(`body of ${response.url.split("?")[0]}`, running ?? strayCause("body")));
      });
    }
    wrap(ReadableStreamDefaultReader.prototype, "read", (native, reader, args) =>
      finishing(Reflect.apply(native, reader, args), lapsing(start("stream", step("stream")))));

    const requests = new WeakMap();
    // Listening from the start puts us ahead of the page's own listeners.
    function hearRequest(xhr) {
      const state = {};
      requests.set(xhr, state);
      on(xhr, "readystatechange progress", () => {
        if (state.job) (xhr.readyState === xhr.DONE ? finish : job => enter(job.cause))(state.job);
      });
      return state;
    }
    onNew("XMLHttpRequest", hearRequest);
    after(XMLHttpRequest.prototype, "open", (xhr, result, [method, url, isAsync = true]) => {
      const state = requests.get(xhr) ?? hearRequest(xhr);
      drop(state.job);
      Object.assign(state, {method, url, isAsync, job: null});
    });
    after(XMLHttpRequest.prototype, "send", (xhr, result, [body]) => {
      const state = requests.get(xhr);
      if (state?.isAsync) state.job = request(state.method, state.url, body);
    });

    after(window.IDBDatabase?.prototype, "transaction", (database, transaction) => {
      const job = start("database", step("database"));
      on(transaction, "success error", () => enter(job.cause));
      on(transaction, "complete abort", () => finish(job));
    });

    // Sockets and workers. Nothing ties a reply to its question, so what comes soon after one is taken for the reply.

    const lines = new WeakMap();
    function hearLine(source) {
      const line = {unaskedAt: []};
      lines.set(source, line);
      on(source, "open message", () => {
        if (!jobs.has(line.job)) {
          line.unaskedAt = [line.unaskedAt.at(-1), now()];
          return enter(BACKGROUND);
        }
        enter(line.job.cause);
        // On a line that talks anyway, this message may not be the reply.
        const talks = line.askedAt - line.unaskedAt[0] < longestMs;
        if (!talks) lapsing(line.job, Math.min(REPLY_GAP_MS, line.askedAt + longestMs - now()));
      });
      on(source, "close error", () => drop(line.job));
      return line;
    }

    function ask(source) {
      const line = lines.get(source) ?? hearLine(source), old = line.job, job = lapsing(start("reply", step("reply")));
      if (!jobs.has(job)) return;
      Object.assign(line, {job, askedAt: now()});
      drop(old);
    }

    onNew("WebSocket", ask);
    onNew("EventSource", source => on(source, "open message error", () => enter(BACKGROUND)));
    onNew("Worker", hearLine);
    after(WebSocket.prototype, "send", ask);
    after(window.Worker?.prototype, "postMessage", ask);
    // A stream's named events are known only once the page listens for them.
    EventSource.prototype.addEventListener = new Proxy(addEventListener, {
      apply(native, source, args) {
        on(source, String(args[0]), inBackground);
        return Reflect.apply(native, source, args);
      },
    });
    function inBackground() {
      enter(BACKGROUND);
    }

    // Scripts, style sheets and frames that load

    const source = Object.getOwnPropertyDescriptor(HTMLScriptElement.prototype, "src");
    after(source, "set", script => {
      const job = start(`script ${script.src.split("?")[0]}`, requestStep("GET", script.src));
      on(script, "load error", () => finish(job));
      if (jobs.has(job)) delay(() => script.isConnected && !script.noModule || drop(job));
    });
    Object.defineProperty(HTMLScriptElement.prototype, "src", source);

    const loaded = new WeakMap(), loads = new WeakMap();
    const loaders = () => [...document.getElementsByTagName("iframe"), ...document.getElementsByTagName("link")];
    const address = element => element.src ?? element.href;
    function noteLoaded(element) {
      loaded.set(element, address(element));
      if (jobs.has(loads.get(element))) finish(loads.get(element));
    }
    on(document, "load error", event => noteLoaded(event.target));

    function awaitNewElements() {
      for (const element of loaders()) {
        const url = address(element), isFrame = element.localName === "iframe";
        if (loaded.get(element) === url || !url.startsWith("http")) continue;
        loaded.set(element, url);
        if (isFrame ? element.loading === "lazy" : element.disabled || !/stylesheet|modulepreload/.test(element.rel)) continue;
        drop(loads.get(element));
        const job = start(`${isFrame ? "frame" : "style"} ${url.split("?")[0]}`, latest);
        loads.set(element, Object.assign(job, {isOver: () => !element.isConnected}));
      }
    }

    // Animations

    const animations = new WeakSet();
    function awaitAnimation(animation, parent) {
      if (animations.has(animation) || ONLY_COLOUR.test(animation.transitionProperty ?? "")) return;
      animations.add(animation);
      const ms = animation.effect?.getComputedTiming().endTime;
      if (!(ms <= longestMs)) return;
      const job = lapsing(start("animation", step(`animation ${ms}`, ms, parent), ms), ms + PAINT_MS);
      on(animation, "finish cancel", () => finish(job));
    }

    // A style sheet gives no cause, so its animation is the action's if it begins just after the action's work.
    function hearStyles(root) {
      on(root, "transitionrun animationstart", ({target, pseudoElement}) => {
        if (!jobs.has(paint)) return;
        for (const each of target.getAnimations?.({subtree: Boolean(pseudoElement)}) ?? []) awaitAnimation(each, latest);
      });
    }
    hearStyles(window);
    after(Element.prototype, "attachShadow", (host, root) => hearStyles(root));
    after(Element.prototype, "animate", (element, animation) => awaitAnimation(animation));
    on(window, "scroll", () => enter(now() - busy.at(-1)[1] < PAINT_MS ? step("scroll", 0, latest) : BACKGROUND));

    // Navigation. A download or an empty answer leaves the page as it is, and says nothing.

    let leaving;
    if (window.navigation) {
      on(navigation, "navigate", event => {
        drop(leaving);
        if (event.downloadRequest === null) leaving = lapsing(start("navigation", running ?? action));
      });
      on(navigation, "navigatesuccess navigateerror", () => leaving && finish(leaving));
    }
    const awaitTab = () => lapsing(start("tab", running ?? action));
    after(window, "open", (self, opened) => opened && awaitTab());
    on(window, "click", event => event.composedPath().some(node => node.href && node.target === "_blank") && awaitTab());

    // Frames. Each has its own copy of this script, and tells the top page when it is busy.

    const frames = new Map(), frame = Math.random();
    function tellTop(isBusy) {
      if (window !== top) top?.postMessage({costmodelFrame: frame, isBusy}, "*");
    }
    on(window, "pagehide", () => tellTop(false));
    on(window, "message", event => {
      const id = event.data?.costmodelFrame, {source} = event;
      if (id === undefined) return;
      event.stopImmediatePropagation();
      drop(frames.get(id));
      frames.delete(id);
      if (event.data.isBusy) frames.set(id, Object.assign(start("frame", action), {isOver: () => source?.closed}));
    });

    // The action

    function begin(longestS = LONGEST_MS / 1000) {
      [...jobs].forEach(drop);
      action = latest = {steps: {}, requests: {}, rested: 0, depth: 0};
      action.action = action;
      longestMs = longestS * 1000;
      strays = new Map();
      busy = [[now(), now()]];
      running &&= BACKGROUND;
      for (const element of loaders()) loaded.set(element, address(element));
    }

    let inputAt = -Infinity;
    const INPUT = "pointerdown pointerup pointermove click dblclick contextmenu keydown keyup beforeinput input change";
    on(window, `${INPUT} wheel drop popstate hashchange`, event => {
      if (!event.isTrusted && running) return;
      // Nobody tells a frame that an action begins.
      if (window !== top && now() - inputAt > LOOP_MS) begin();
      inputAt = now();
      enter(action);
    });

    // A new page is the work of whichever action led to it.
    begin();
    busy[0][0] = -Infinity;
    if (document.readyState === "complete") {
      enter(action);
    } else {
      const job = start("load", action);
      on(window, "DOMContentLoaded", () => enter(action));
      on(window, "load", event => event.target === document && finish(job));
    }
    on(window, "pageshow", event => event.persisted && (begin(), enter(action)));

    function read() {
      for (const job of jobs) if (job.isOver?.()) drop(job);
      const at = now(), spans = busy.map(([from, to]) => [Math.max(from - at, -1e6) / 1000, (to - at) / 1000]);
      if (jobs.size) spans.at(-1)[1] = [...jobs].reduce((most, job) => Math.max(most, job.due - at), 0) / 1000;
      return {date_s: date() / 1000, busy_s: spans, pending: [...new Set([...jobs].map(job => job.what))].slice(0, 20)};
    }

    Object.defineProperty(window, NAME, {value: {begin, read}});
  }

  if (typeof document !== "undefined") return followWork();

  const prepared = new WeakSet();

  // Takes the action, then waits. Gives {outcome: "ready" or "timed_out", pending: what it was still waiting for}.
  async function settled(page, act, {quietS = 0.02, capS = 5} = {}) {
    const call = method => page.evaluate(`(${followWork})(), window[Symbol.for("costmodel.work")].${method}()`);
    if (!prepared.has(page)) await page.addInitScript(followWork);
    prepared.add(page);
    await call("begin");
    await act();
    let pending = [], timer, over = false;
    async function poll() {
      while (!over && !page.isClosed()) {
        // A read fails if the page navigates under it, and is held up until the next page answers.
        const slow = setTimeout(() => { pending = ["navigation"]; }, 500);
        const reading = await call("read").catch(() => null).finally(() => clearTimeout(slow));
        pending = reading?.pending ?? ["navigation"];
        if (!pending.length && -reading.busy_s.at(-1)[1] >= quietS) break;
        await new Promise(resolve => setTimeout(resolve, 10));
      }
      return {outcome: "ready", pending: []};
    }
    const cap = new Promise(resolve => { timer = setTimeout(() => resolve({outcome: "timed_out", pending}), capS * 1000); });
    return Promise.race([poll(), cap]).finally(() => { over = true; clearTimeout(timer); });
  }

  module.exports = {settled};
})();
