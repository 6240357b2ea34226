// Keeps the live page up to date from the server's events, and shows "unknown" while disconnected.
"use strict";
const SILENCE_MS = 4000; // the server sends an event every second
const content = document.getElementById("content");
const lost = document.getElementById("lost");
const announcer = document.getElementById("announcer");
let events, watchdog;

// Existing nodes are changed in place, which keeps focus, selection, scroll and open sections.
function morph(old, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  // A run that newer ones push to the next page stays while it is being read.
  if (old.id === "listed-runs" && fresh.parentNode.querySelector("#older")) {
    for (const run of old.querySelectorAll(".run[open], .run:focus-within")) {
      if (!ids.has(run.id)) wanted.push(run);
      ids.add(run.id);
    }
  }
  for (const node of [...old.children]) if (node.id && !ids.has(node.id)) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    let match = next;
    while (match && !(match.nodeName === node.nodeName && match.id === node.id)) {
      match = node.nodeType === Node.TEXT_NODE ? null : match.nextSibling;
    }
    if (!match) {
      old.insertBefore(node, next);
      continue;
    }
    while (next !== match) next = removeAndGetNext(next);
    next = match.nextSibling;
    update(match, node);
  }
  while (next) next = removeAndGetNext(next);
}

function removeAndGetNext(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if ("failing" in fresh.dataset && !("failing" in old.dataset)) old.open = true;
  if (old.dataset.output && old.dataset.output === fresh.dataset.output) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morph(old, fresh);
}

function loadOutputs() {
  for (const box of content.querySelectorAll("details[open] [data-output]:not([data-asked])")) {
    const digest = (box.dataset.asked = box.dataset.output);
    fetch(`output/${digest}`)
      .then((answer) => (answer.ok ? answer.text() : Promise.reject()))
      .then((markup) => {
        if (box.dataset.output !== digest) return;
        box.innerHTML = markup; // escaped by the server
        box.scrollTop = box.scrollHeight;
      })
      .catch(() => delete box.dataset.asked);
  }
}

function updateTitle() {
  const text = (id) => document.getElementById(id).textContent;
  const title = `${text("state")} · ${text("project")}`;
  if (title !== document.title) announcer.textContent = document.title = title;
}

function markStatusesUnknown() {
  for (const badge of content.querySelectorAll("[data-status]")) {
    badge.textContent = badge.dataset.status = "unknown";
  }
  content.className = "unknown";
  updateTitle();
}

function onServerAlive() {
  clearTimeout(watchdog);
  watchdog = setTimeout(onServerLost, SILENCE_MS);
  for (const clock of content.querySelectorAll("[data-since]")) {
    clock.textContent = `${Math.max(0, Math.round(Date.now() / 1000 - clock.dataset.since))} s`;
  }
}

function onServerLost() {
  disconnect();
  lost.hidden = false;
  watchdog = setTimeout(connect, 1000);
}

function disconnect() {
  clearTimeout(watchdog);
  events?.close();
  markStatusesUnknown();
}

function connect() {
  events?.close();
  events = new EventSource(`events${location.search}`);
  events.onerror = onServerLost;
  events.addEventListener("alive", onServerAlive);
  events.onmessage = ({ data }) => {
    const fresh = document.createElement("template");
    fresh.innerHTML = JSON.parse(data);
    const read = content.querySelectorAll(".stage[open]"); // they move to another list when a check concludes
    update(content, fresh.content.firstElementChild);
    for (const stage of read) document.getElementById(stage.id)?.setAttribute("open", "");
    lost.hidden = true;
    updateTitle();
    loadOutputs();
    onServerAlive();
  };
  onServerAlive();
}

// A browser allows only six connections to a host, so a hidden tab closes its connection.
const followVisibility = () => (document.hidden ? disconnect() : connect());
document.addEventListener("visibilitychange", followVisibility);
content.addEventListener("toggle", loadOutputs, true);
// A link to one run, such as the last pass, opens it.
const openLinkedRun = () => document.getElementById(location.hash.slice(1))?.closest(".run")?.setAttribute("open", "");
window.addEventListener("hashchange", openLinkedRun);
openLinkedRun();
followVisibility();
