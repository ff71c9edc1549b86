// settle for Playwright and Puppeteer. settle.js follows the page's own work. This tells it of what a page cannot see,
// and never waits for an answer without a limit, since a dialog, a navigation or an endless loop holds an answer back.
"use strict";
const SCRIPT = require("node:fs").readFileSync(require.resolve("./settle.js"), "utf8");
const WORK = 'window[Symbol.for("costmodel.work")]', DIALOG_OPENS = "settle: a dialog opens";
const BEGIN_MS = 500, SLICE_MS = 400, ANSWER_MS = 150;
const prepared = new WeakSet(), blocked = new WeakSet(), connections = new WeakMap();
const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

// Gives null if the promise is late, and undefined if it fails.
function within(ms, promise) {
  let timer;
  const late = new Promise(resolve => { timer = setTimeout(resolve, ms, null); });
  return Promise.race([promise.catch(() => sleep(10)), late]).finally(() => clearTimeout(timer));
}

// What the driver sees of a tab. A listener for `dialog` would stop Playwright from dismissing those that nobody handles.
function listen(page, tabs) {
  const tab = {page, news: {scripts: {}, tabs: 0, downloads: 0}, navigation: null, hasDialog: false};
  const isMain = request => { try { return request.frame() === page.mainFrame(); } catch { return false; } };
  function onAnswer(request) {
    if (request.url() in tab.news.scripts) tab.news.scripts[request.url()] = true;
    if (request !== tab.navigation) return;
    tab.navigation = null;
    // Puppeteer has no event for a download, which it shows as a navigation that fails.
    if (!page.context && request.failure()) tab.news.downloads++;
  }
  const listeners = Object.entries({
    request(request) {
      if (request.resourceType() === "script") tab.news.scripts[request.url()] = false;
      else if (request.isNavigationRequest() && isMain(request)) [tab.navigation, tab.news.scripts] = [request, {}];
    },
    requestfinished: onAnswer,
    requestfailed: onAnswer,
    popup(popup) {
      if (popup) listen(popup, tabs);
      tab.news.tabs++;
    },
    download: () => tab.news.downloads++,
    console: message => { tab.hasDialog ||= message.text() === DIALOG_OPENS; },
  });
  for (const [event, listener] of listeners) page.on(event, listener);
  tab.stop = () => listeners.forEach(([event, listener]) => page.off(event, listener));
  tabs.push(tab);
  return tab;
}

async function begin(tab) {
  const {page} = tab, owner = page.context?.() ?? page, limitMs = blocked.has(page) ? ANSWER_MS : BEGIN_MS;
  const ask = install => within(limitMs, page.evaluate(`(${install}${WORK} ? (${WORK}.begin(), true) : false)`));
  const answer = await ask("");
  if (answer === false) await ask(`${SCRIPT}, `);
  tab.hasDialog = answer === null && blocked.has(page);
  if (prepared.has(owner)) return;
  prepared.add(owner);
  await within(4 * limitMs, page.context ? owner.addInitScript(SCRIPT) : page.evaluateOnNewDocument(SCRIPT));
}

// Puppeteer has no script for a whole context, and tells of a new tab only after its scripts have run. So the script is
// given to each DevTools session as it opens. Gives a function that stops this.
async function prepareNewTabs(page) {
  const prepare = session => Promise.allSettled([
    session.send("Page.enable"),
    session.send("Page.addScriptToEvaluateOnNewDocument", {source: SCRIPT}),
  ]);
  if (!page.context && !connections.has(page)) {
    const session = await within(BEGIN_MS, page.createCDPSession());
    if (session) connections.set(page, session.connection());
    session?.detach().catch(() => {});
  }
  const connection = connections.get(page);
  connection?.on("sessionattached", prepare);
  return () => connection?.off("sessionattached", prepare);
}

async function waitIn(tab, quietMs, deadline) {
  let pending = [], answerMs = ANSWER_MS, sliceMs = SLICE_MS / 4, install = "";
  while (!tab.page.isClosed()) {
    const leftMs = Math.max(deadline - performance.now(), 0), news = JSON.stringify(tab.news), {hasDialog} = tab;
    const mostMs = hasDialog ? 0 : Math.min(sliceMs, leftMs);
    const asked = tab.page.evaluate(`(${install}${WORK}?.settled(${quietMs}, ${mostMs}, ${news}) ?? false)`);
    const answer = await within(Math.min(mostMs + answerMs, leftMs + ANSWER_MS), asked);
    install = answer === false ? `${SCRIPT}, ` : "";
    if (answer) {
      const reading = JSON.parse(answer);
      tab.hasDialog &&= !hasDialog;
      if (reading.isOver && news === JSON.stringify(tab.news)) return {pending: reading.left_running};
      [pending, answerMs, sliceMs] = [reading.pending, ANSWER_MS, Math.min(2 * sliceMs, SLICE_MS)];
    } else if (answer === null) {
      if (tab.hasDialog) return {pending: ["dialog"]};
      pending = [tab.navigation ? "navigation" : "page that does not answer"];
      answerMs *= 2;
    }
    if (performance.now() >= deadline) return {pending, isCapped: true};
  }
  return {pending: []};
}

async function settled(page, act, {quietS = 0.02, capS = 5} = {}) {
  if (typeof page?.evaluate !== "function" || typeof act !== "function") {
    throw new TypeError("give a page and a function, as in settled(page, () => page.click('#save'))");
  }
  for (const [name, seconds] of Object.entries({quietS, capS})) {
    if (!Number.isFinite(seconds) || seconds < 0) throw new RangeError(`${name} is ${seconds}; give seconds, 0 or more`);
  }
  const tabs = [], left = new Set(), stopPreparing = await prepareNewTabs(page);
  try {
    await begin(listen(page, tabs));
    await act();
    const from = performance.now(), ending = (outcome, pending) => ({outcome, pending, waitedS: (performance.now() - from) / 1000});
    for (const tab of tabs) {
      const {pending, isCapped} = await waitIn(tab, 1000 * quietS, from + 1000 * capS);
      if (isCapped) return ending("timed_out", pending);
      pending.forEach(what => left.add(what));
    }
    return ending(left.size ? "left_running" : "ready", [...left]);
  } finally {
    stopPreparing();
    for (const tab of tabs) {
      tab.stop();
      blocked[tab.hasDialog ? "add" : "delete"](tab.page);
    }
  }
}

module.exports = {settled};
