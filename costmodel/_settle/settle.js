// The page's side of settle: it follows the work that an action started, and nothing else. Part of costmodel (MIT).
//
// Every callback runs under a *cause*: the action, or the chain of timers and requests that leads back to it. Work
// that is started under a cause of the latest action is a *job*, and the page is busy while it has one. What was
// already going on has an older cause, and so has all that it starts. Work of the action's that may never end, such
// as a poll, is *let go*: it is not waited for, and is reported as left running for as long as it goes on.
(() => {
  "use strict";
  const NAME = Symbol.for("costmodel.work");
  if (window[NAME]) return;

  const LOOP_MS = 500;  // a step that still repeats after this is a clock, a poll or a spinner
  const REST_MS = 100;  // a request that is sent again after such a pause is a poll
  const REPLY_GAP_MS = 100;  // between the messages of one reply
  const PAINT_MS = 100;  // a hidden page never paints
  const LONGEST_MS = 1000;  // of a timer, an animation or a silence that is waited for
  const PATIENCE_MS = 2000;  // for a stream, a loop that moves something, or a request that may be a long poll
  const FORGET_MS = 30000;  // a timer as long as this is a session's, and no part of a reaction
  const CHORE_MS = 450;  // a timer as long as this may be a chore, such as saving the layout
  const SHOWN_ELEMENTS = 8;  // so many that come or go are a reaction, and not a note that one is on its way
  const LONG_POLL = /poll|listen|subscribe|comet|watch|socket\.io|signalr/i;
  const LOADING = "[aria-busy=true], [role=progressbar], progress, [class*=spinner], [class*=loading], [class*=skeleton]";
  const LOADING_TEXT = /loading|please wait|ing ?(…|\.\.\.)/i;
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
  let action, latest;
  // The cause of the running task. It is kept until the next task, so that promises and `await` inherit it.
  let running = null;
  let strays = new Map();
  const polls = new Set();
  const follows = cause => cause.action === action;
  const letGo = cause => follows(cause) || cause === action.letGo ? action.letGo : BACKGROUND;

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
    if (!follows(parent)) return letGo(parent);
    const first = parent.steps[key], rested = parent.rested + ms;
    if (first === undefined) return {...parent, rested, steps: {...parent.steps, [key]: now()}};
    const lasted = now() + ms - first;
    if (lasted > LOOP_MS && !(lasted < PATIENCE_MS && ms < REST_MS && isMoving())) return letGo(parent);
    return ms ? {...parent, rested} : parent;
  }

  // A request is progress, so the steps before it may be taken afresh.
  function requestStep(method, url, body) {
    const [path, query = ""] = String(url).split("?");
    const varying = query + (typeof body === "string" ? body.slice(0, 500) : "");
    const key = `${method} ${path} ${varying.replace(/\d{6,}/g, "")}`;
    const parent = running ?? strayCause(`${method} ${path}`, true);
    if (!follows(parent)) return letGo(parent);
    const {times = 0, rested = parent.rested} = parent.requests[key] ?? {};
    if (times >= 2 || parent.rested - rested >= REST_MS || parent.depth >= 20) return letGo(parent);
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

  // Changes to the page

  let changedAt = -Infinity;
  const changes = new MutationObserver(noteChange);
  const watchChanges = root => changes.observe(root, {subtree: true, childList: true, attributes: true, characterData: true});
  function noteChange(records) {
    if (!records.length) return;
    changedAt = now();
    if (running && !follows(running)) return;
    action.changedAt = changedAt;
    for (const {addedNodes, removedNodes, type} of records) {
      if (type !== "childList" || action.added.length >= 200) continue;
      action.added.push(...[...addedNodes].slice(0, 200));
      for (const node of action.shown < SHOWN_ELEMENTS ? [...addedNodes, ...removedNodes] : []) {
        if (node.nodeType === node.ELEMENT_NODE) action.shown += 1 + node.getElementsByTagName("*").length;
      }
    }
  }

  function isMoving() {
    noteChange(changes.takeRecords());
    return action.hadInput && now() - action.changedAt < REST_MS;
  }

  function looksLoading(node) {
    const isVisible = element => element?.checkVisibility?.({opacityProperty: true, visibilityProperty: true}) ?? true;
    if (!node.isConnected) return false;
    if (node.nodeType !== node.ELEMENT_NODE) return LOADING_TEXT.test(node.data) && isVisible(node.parentElement);
    const signs = [...(node.matches(LOADING) ? [node] : []), ...node.querySelectorAll(LOADING)];
    return signs.some(isVisible) || (LOADING_TEXT.test(node.innerText) && isVisible(node));
  }

  // Jobs

  const jobs = new Set(), left = new Set(), waiters = new Set();
  let busy = [];

  function start(what, cause, dueMs = 0) {
    const job = {what, cause, due: dueMs && now() + dueMs};
    if (cause === action.letGo && dueMs < FORGET_MS) left.add(job);
    if (!follows(cause)) return job;
    if (!jobs.size) {
      if (!(now() - busy.at(-1)?.[1] < 2)) busy = [...busy.slice(0, 50), [now(), now()]];
      tellTop(true);
    }
    jobs.add(job);
    return job;
  }

  function drop(job, isLeft = false) {
    if (job?.lapse) undelay(job.lapse);
    left[isLeft ? "add" : "delete"](job);
    if (!jobs.delete(job)) return;
    if (jobs.size && hasOnlyChores()) {
      for (const chore of jobs) left.add(Object.assign(chore, {cause: action.letGo}));
      jobs.clear();
    }
    if (jobs.size) return;
    busy.at(-1)[1] = now();
    tellTop(false);
    // The task that ended this job may yet start another, so the page is judged only after it.
    if (waiters.size) nextTask(() => [...waiters].forEach(check => check()));
  }

  // Once a page has shown its reaction, its long timers are seldom more of that. Typing is another matter, as a search
  // waits for the typist to pause.
  function hasOnlyChores() {
    if (!action.hadInput || action.hadTyping || action.shown < SHOWN_ELEMENTS) return false;
    for (const job of jobs) if (!job.mayBeChore || (job.due && job.due < now() + REST_MS)) return false;
    return !action.added.some(looksLoading);
  }

  function finish(job) {
    enter(job.cause);
    drop(job);
  }

  // For a job whose end may never be announced. `isLeft` says whether it may still be going on when it lapses.
  function lapsing(job, ms = LONGEST_MS, isLeft = false) {
    if (job.lapse) undelay(job.lapse);
    if (jobs.has(job)) Object.assign(job, {due: now() + ms, lapse: delay(() => drop(job, isLeft), ms)});
    return job;
  }

  const finishing = (promise, job) => promise.then(
    value => (finish(job), value),
    error => { finish(job); throw error; });

  // Animations begin, and observers are told of a change, only with the next frame.
  let paint;
  function awaitPaint() {
    if (jobs.has(paint) || document.hidden) return;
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

  function timer(ms, mostMs) {
    const cause = ms > mostMs ? letGo(running ?? strayCause(ms)) : step(ms, ms);
    return Object.assign(start(`timer of ${Math.round(ms)} ms`, cause, ms), {mayBeChore: ms >= CHORE_MS});
  }
  const timers = new Map();
  wrapScheduler("setTimeout", "clearTimeout", timers, ms => timer(ms, LONGEST_MS));
  wrapScheduler("setInterval", "clearInterval", timers, ms => timer(ms, LOOP_MS / 2));
  wrapScheduler("requestAnimationFrame", "cancelAnimationFrame", new Map(), () =>
    start("animation by script", document.hidden ? BACKGROUND : step("frame")));
  wrapScheduler("requestIdleCallback", "cancelIdleCallback", new Map(), () =>
    Object.assign(start("timer when idle", step("idle")), {mayBeChore: true}));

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

  // What could bring news that nobody asked for: requests in flight, streams and sockets.
  const inbound = new Set();
  let polledAt = -Infinity, roundTripsMs = [];

  function request(method, url, body) {
    method = String(method).toUpperCase();
    const path = String(url).split("?")[0].slice(0, 200);
    const job = Object.assign(start(`request ${method} ${path}`, requestStep(method, url, body)), {method, path, sentAt: now()});
    if (job.cause === BACKGROUND) polledAt = now();
    inbound.add(job);
    if (!jobs.has(job)) return job;
    // Nothing marks a long poll. One is likely by its address, or if it goes on behind a page that looks complete.
    if (method === "GET" && LONG_POLL.test(path)) {
      lapsing(job, action.hadInput ? PATIENCE_MS : REST_MS, true);
    } else if (!action.hadInput) {
      job.lapse = delay(() => looksComplete() && drop(job, true), PATIENCE_MS);
    }
    return job;
  }

  const looksComplete = () => document.body?.innerText.trim() && !looksLoading(document.body);

  // The real answer may come down a line that was open already. It is waited for only if nothing else has happened.
  function answered(job, status) {
    inbound.delete(job);
    if (jobs.has(job)) roundTripsMs = [...roundTripsMs.slice(-4), now() - job.sentAt];
    if (!jobs.has(job) || !action.hadInput) return;
    const hasLine = now() - polledAt < FORGET_MS || [...inbound].some(line => !jobs.has(line));
    if (status !== 202 && !(hasLine && job.method !== "GET")) return;
    const what = `reply to ${job.method} ${job.path}`, {firstInputAt} = action;
    const isOver = () => changedAt > firstInputAt;
    if (hasLine && !isOver()) lapsing(Object.assign(start(what, job.cause), {isOver}), LONGEST_MS, true);
    else left.add({what});
  }

  wrap(window, "fetch", (native, self, args) => {
    const [input, options] = args, promise = Reflect.apply(native, self, args);
    const job = request(options?.method ?? input?.method ?? "GET", input?.url ?? input, options?.body);
    return promise.then(
      response => (answered(job, response.status), finish(job), response),
      error => { inbound.delete(job); finish(job); throw error; });
  });
  for (const name of ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]) {
    wrap(Response.prototype, name, (native, response, args) => {
      const promise = Reflect.apply(native, response, args);
      return finishing(promise, start(`body of ${response.url.split("?")[0]}`, running ?? strayCause("body")));
    });
  }

  // A stream is followed for a while, and then for as long as the page's text grows, as it does with a chat's answer.
  const flows = new WeakMap(), textLength = () => document.body?.textContent.length ?? 0;
  function nextPart(stream, parent = running ?? strayCause("stream")) {
    const ms = action.hadInput ? PATIENCE_MS : LOOP_MS;
    const flow = flows.get(stream);
    if (follows(parent) && (flow?.action !== action || now() > flow.until)) {
      const length = textLength();
      if (flow?.action === action && !(action.hadInput && length > flow.length + 10)) parent = letGo(parent);
      else flows.set(stream, {action, length, until: now() + ms});
    }
    return lapsing(start("stream", follows(parent) ? {...parent, steps: {}} : parent), ms, true);
  }

  function readPart(native, reader, args) {
    const promise = Reflect.apply(native, reader, args), job = nextPart(reader);
    inbound.add(job);
    return finishing(promise, job).finally(() => inbound.delete(job));
  }
  wrap(ReadableStreamDefaultReader.prototype, "read", readPart);
  wrap(window.ReadableStreamBYOBReader?.prototype, "read", readPart);
  wrap(ReadableStream.prototype, "pipeTo", readPart);
  if (ReadableStream.prototype.values) wrap(Object.getPrototypeOf(new ReadableStream().values()), "next", readPart);

  const requests = new WeakMap();
  // Listening from the start puts us ahead of the page's own listeners.
  function hearRequest(xhr) {
    const state = {};
    requests.set(xhr, state);
    on(xhr, "readystatechange progress", () => {
      if (!state.job) return;
      if (xhr.readyState !== xhr.DONE) return enter(state.job.cause);
      answered(state.job, xhr.status);
      finish(state.job);
    });
    return state;
  }
  onNew("XMLHttpRequest", hearRequest);
  after(XMLHttpRequest.prototype, "open", (xhr, result, [method, url, isAsync = true]) => {
    const state = requests.get(xhr) ?? hearRequest(xhr);
    inbound.delete(state.job);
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
    on(source, "open message", ({type}) => {
      line.openedBy = type === "open" && jobs.has(line.job) && action.hadInput ? action : null;
      if (!jobs.has(line.job)) {
        left.delete(line.job);
        line.unaskedAt = [line.unaskedAt.at(-1), now()];
        return enter(BACKGROUND);
      }
      enter(line.job.cause);
      // On a line that talks anyway, this message may not be the reply.
      const talks = line.askedAt - line.unaskedAt[0] < LONGEST_MS;
      const leftMs = (line.job.heardAt ??= now()) + LONGEST_MS - now();
      // What comes sooner than the quickest recent request did is the end of an earlier reply.
      const tripMs = source instanceof WebSocket && type === "message" && roundTripsMs.length ? Math.min(...roundTripsMs) : 0;
      const gapMs = REPLY_GAP_MS + Math.max(line.askedAt + tripMs - now(), 0);
      if (!talks) lapsing(line.job, Math.min(gapMs, leftMs), leftMs < gapMs);
      else lapsing(line.job, line.askedAt + LONGEST_MS - now());
    });
    on(source, "close error", () => drop(line.job));
    return line;
  }

  function ask(source) {
    const line = lines.get(source) ?? hearLine(source), old = line.job;
    // Behind a line that has never spoken, the server may still be starting something.
    const job = lapsing(start("reply", step("reply")), line.openedBy === action ? 2 * PATIENCE_MS : LONGEST_MS, true);
    if (!jobs.has(job)) return drop(job);
    Object.assign(line, {job, askedAt: now()});
    drop(old);
  }

  onNew("WebSocket", socket => {
    inbound.add(socket);
    on(socket, "close", () => inbound.delete(socket));
    ask(socket);
  });
  onNew("Worker", hearLine);
  after(WebSocket.prototype, "send", ask);
  after(window.Worker?.prototype, "postMessage", ask);

  const sources = new WeakMap();
  function onEvent({target: source, type}) {
    const job = sources.get(source);
    if (!job) return enter(BACKGROUND);
    enter(job.cause);
    if (type !== "error") sources.set(source, nextPart(source, job.cause));
    drop(job);
  }
  onNew("EventSource", source => {
    inbound.add(source);
    sources.set(source, nextPart(source));
    on(source, "open message error", onEvent);
  });
  after(EventSource.prototype, "close", source => {
    inbound.delete(source);
    drop(sources.get(source));
  });
  // A stream's named events are known only once the page listens for them.
  EventSource.prototype.addEventListener = new Proxy(addEventListener, {
    apply(native, source, args) {
      on(source, String(args[0]), onEvent);
      return Reflect.apply(native, source, args);
    },
  });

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
    if (!(ms <= LONGEST_MS)) {
      // Of the endless ones, a blinking caret means nothing, but a spinner says that the page is waiting.
      const spins = () => animation.effect.getKeyframes().some(frame => frame.transform || frame.rotate);
      if (ms === undefined || (ms === Infinity && !spins())) return;
      const job = start(ms === Infinity ? "spinner" : "animation", letGo(parent ?? running ?? BACKGROUND));
      job.isOver = () => animation.playState !== "running" || !animation.effect?.target?.isConnected;
      return;
    }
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
  after(Element.prototype, "attachShadow", (host, root) => {
    hearStyles(root);
    watchChanges(root);
  });
  after(Element.prototype, "animate", (element, animation) => awaitAnimation(animation));
  wrap(Document.prototype, "startViewTransition", (native, self, args) => {
    const job = start("view transition", step("view transition"));
    const caused = update => update && function () {
      enter(job.cause);
      return Reflect.apply(update, this, arguments);
    };
    if (args[0]) args[0] = typeof args[0] === "function" ? caused(args[0]) : {...args[0], update: caused(args[0].update)};
    const transition = Reflect.apply(native, self, args);
    transition.finished.then(() => finish(job), () => finish(job));
    return transition;
  });

  // The compositor scrolls, and the page hears of it some frames after the wheel has turned.
  let wheel;
  function awaitScroll(ms) {
    wheel = lapsing(jobs.has(wheel) ? wheel : start("scroll", action), ms);
  }
  on(window, "wheel", () => awaitScroll(1.5 * PAINT_MS));
  on(window, "scroll", () => {
    const isRecent = jobs.has(wheel) || jobs.has(paint) || now() - busy.at(-1)[1] < PAINT_MS;
    enter(isRecent ? step("scroll", 0, latest) : BACKGROUND);
    // What has come into view is told so a frame or two later.
    if (follows(running)) awaitScroll(PAINT_MS / 2);
  });

  // Navigation. A download or an empty answer leaves the page as it is, and says nothing.

  let leaving, tab;
  if (window.navigation) {
    on(navigation, "navigate", event => {
      drop(leaving);
      leaving = lapsing(start(event.downloadRequest === null ? "navigation" : "download", running ?? action));
    });
    on(navigation, "navigatesuccess navigateerror", () => leaving && finish(leaving));
  }

  function awaitTab(target, event) {
    const isFrame = () => [...document.getElementsByTagName("iframe")].some(frame => frame.name === target);
    if (!target || /^_(self|top|parent)$/i.test(target) || target === window.name || isFrame() || jobs.has(tab)) return;
    const job = tab = lapsing(start("tab", running ?? action), LONGEST_MS, true);
    if (event) delay(() => event.defaultPrevented && drop(job));
    // A tab of the same origin says when it is ready, which is all there is to go by if the driver tells nothing.
    const channel = new BroadcastChannel("costmodel.tabs");
    channel.onmessage = () => drop(job);
    delay(() => channel.close(), FORGET_MS / 5);
  }
  after(window, "open", (self, opened, [, target, features]) =>
    (opened || /noopener|noreferrer/.test(features)) && awaitTab(String(target || "_blank")));
  on(window, "click", event => awaitTab(event.composedPath().find(node => node.href && node.target)?.target, event));
  on(window, "submit", event => awaitTab(event.submitter?.formTarget || event.target.getAttribute?.("target"), event));

  // A dialog stops the page, so the driver is told first. What follows the answer is the action's work.
  let answeredAt = -Infinity;
  const debug = console.debug.bind(console);
  for (const name of ["alert", "confirm", "prompt"]) {
    wrap(window, name, (native, self, args) => {
      debug("settle: a dialog opens");
      const answer = Reflect.apply(native, self, args);
      answeredAt = now();
      action.hadInput = true;
      enter(action);
      return answer;
    });
  }

  // Frames. Each has its own copy of this script, and tells the top page when it is busy.

  const frames = new Map(), frame = Math.random();
  let isNewTab = window === top && history.length === 1 && document.readyState !== "complete" && origin !== "null";
  function tellTop(isBusy) {
    if (window !== top) top?.postMessage({costmodelFrame: frame, isBusy, left: isBusy ? [] : named(left)}, "*");
    if (isBusy || !isNewTab || document.readyState !== "complete") return;
    isNewTab = false;
    const channel = new BroadcastChannel("costmodel.tabs");
    channel.postMessage("ready");
    channel.close();
  }
  on(window, "pagehide", () => (left.clear(), tellTop(false)));
  on(window, "message", event => {
    const id = event.data?.costmodelFrame, {source} = event;
    if (id === undefined) return;
    event.stopImmediatePropagation();
    const old = frames.get(id), {isBusy, left: [what] = []} = event.data;
    frames.delete(id);
    if (isBusy || what) {
      const job = isBusy ? start("frame", action) : start(`frame with ${what}`, action.letGo);
      frames.set(id, Object.assign(job, {isOver: () => source?.closed}));
    }
    drop(old);
  });

  // The action

  function begin() {
    // A call that a dialog held back arrives after the answer, which was the action.
    if (now() - answeredAt < REPLY_GAP_MS) return;
    [...jobs, ...left].forEach(job => drop(job));
    action = latest = {steps: {}, requests: {}, rested: 0, depth: 0, letGo: {}, modules: new Map(), added: [], shown: 0};
    action.action = action;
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
    action.hadInput = true;
    action.firstInputAt ??= inputAt;
    action.hadTyping ||= event instanceof InputEvent;
    enter(action);
    drop(action.input);
  });

  // A new page is the work of whichever action led to it.
  begin();
  busy[0][0] = -Infinity;
  action.isLoad = true;
  if (document.readyState === "complete") {
    watchChanges(document);
    enter(action);
  } else {
    const job = start("load", action);
    on(window, "DOMContentLoaded", () => enter(action));
    on(window, "load", event => event.target === document && (watchChanges(document), finish(job)));
  }
  on(window, "pageshow", event => event.persisted && (begin(), enter(action)));

  // Reading

  function named(set) {
    return [...new Set([...set].filter(job => !job.isOver?.()).map(job => job.what))].slice(0, 20);
  }

  function read() {
    // Some input, such as a turn of the wheel, reaches the page only with a later frame.
    if (!action.hadInput && !action.wasRead && !action.isLoad && !document.hidden) {
      action.input = lapsing(start("input", action), PAINT_MS);
    }
    action.wasRead = true;
    for (const job of jobs) if (job.isOver?.()) drop(job);
    const at = now(), spans = busy.map(([from, to]) => [Math.max(from - at, -1e6) / 1000, (to - at) / 1000]);
    if (jobs.size) spans.at(-1)[1] = [...jobs].reduce((most, job) => Math.max(most, job.due - at), 0) / 1000;
    const timers_s = [...jobs].filter(job => job.what.startsWith("timer of")).map(job => (job.due - at) / 1000).slice(0, 20);
    return {date_s: date() / 1000, busy_s: spans, timers_s, pending: named(jobs), left_running: named(left)};
  }

  const isActedOn = () => Boolean(action.hadInput || action.isLoad || frames.size);

  // What only the driver can see: each script that was asked for, with whether it has come, new tabs and downloads.
  function hear({scripts, tabs, downloads}) {
    if (downloads) drop(leaving);
    if (tabs || downloads) drop(tab); else if (tab) lapsing(tab, LONGEST_MS, true);
    for (const [url, hasCome] of Object.entries(scripts)) {
      if (!action.modules.has(url)) {
        const isElement = [...document.scripts].some(script => script.src === url);
        action.modules.set(url, isElement ? null : start(`module ${url.split("?")[0].slice(0, 200)}`, action));
      }
      if (hasCome && jobs.has(action.modules.get(url))) finish(action.modules.get(url));
    }
  }

  // Gives a reading once the page has been idle for `quietMs`, or after `mostMs`, or sooner if it needs more news.
  function settled(quietMs, mostMs, news) {
    hear(news);
    const from = now();
    action.waitedFrom ??= from;
    const newsMs = Math.min(mostMs, Math.max(20, (from - action.waitedFrom) / 6));
    return new Promise(resolve => {
      let timer;
      function check() {
        undelay(timer);
        waiters.delete(check);
        const reading = read(), needsNews = reading.pending.some(what => /^(tab|navigation|download|module)/.test(what));
        const leftMs = from + (needsNews ? newsMs : mostMs) - now();
        const quietInMs = jobs.size ? PAINT_MS / 2 : busy.at(-1)[1] + quietMs - now();
        if (leftMs <= 0 || quietInMs <= 0) return resolve(JSON.stringify({...reading, isOver: quietInMs <= 0}));
        waiters.add(check);
        timer = delay(check, Math.ceil(Math.min(leftMs, quietInMs)));
      }
      check();
    });
  }

  Object.defineProperty(window, NAME, {value: {begin, read, settled, isActedOn}});
})()
