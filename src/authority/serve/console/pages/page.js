// Keeps a page up to date and sends its forms. The server writes all markup, and escapes all text.
"use strict";

const REFRESH_MS = 2000;
const PATIENCE_MS = 10000;
// A button that acts at once rests this long after it has moved, so that no tap lands on another's.
const SETTLE_MS = 1000;

const token = new URLSearchParams(location.search).get("token");
const $ = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function spell(time) {
  const now = new Date();
  const day = { day: "numeric", month: "short" };
  if (time.getFullYear() !== now.getFullYear()) day.year = "numeric";
  const clock = time.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const today = time.toDateString() === now.toDateString();
  return today ? clock : `${time.toLocaleDateString([], day)}, ${clock}`;
}

function localised(root) {
  for (const time of all("time", root)) time.textContent = spell(new Date(time.dateTime));
  return root;
}

const parsed = (html) => localised(new DOMParser().parseFromString(html, "text/html"));

// Updating

const alike = (a, b) => a.nodeName === b.nodeName && (a.id ?? "") === (b.id ?? "");
// The reader's, or this script's.
const OWN_ATTRIBUTES = ["open", "aria-disabled", "aria-busy"];

// Changes only what differs, so that focus, selection and typed text stay.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("dialog[open]")) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  const ids = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    // A node is never moved, as that would take its focus. What stands in its way goes instead.
    while (match && !alike(match, child) && (child.id || !match.id)) match = match.nextSibling;
    if (!match || !alike(match, child)) {
      old.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = removed(next);
    morph(match, child);
    next = match.nextSibling;
  }
  while (next) next = removed(next);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

const resting = new WeakMap();

function steadily(change) {
  const top = (button) => button.getBoundingClientRect().top;
  const before = new Map(all("[data-at-once]").map((button) => [button, top(button)]));
  change();
  for (const button of all("[data-at-once]")) {
    if (Math.abs(top(button) - before.get(button)) < 8) continue;
    // Not `disabled`, which would drop the focus.
    button.setAttribute("aria-disabled", "true");
    resting.set(button, performance.now() + SETTLE_MS);
    setTimeout(() => isResting(button) || button.removeAttribute("aria-disabled"), SETTLE_MS + 20);
  }
}

const isResting = (button) => performance.now() < resting.get(button);

let asked = 0;
let shown = 0;

async function refresh() {
  const number = ++asked;
  let response, html;
  try {
    response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    html = await response.text();
  } catch {
    response = null;
  }
  if (number < shown) return;
  shown = number;
  steadily(() => (response?.ok ? show(parsed(html)) : showOffline(response?.status === 401)));
}

function show(page) {
  $("#offline").hidden = true;
  document.body.classList.remove("offline");
  document.title = page.title;
  for (const region of all("[data-live]")) morph(region, page.getElementById(region.id));
  if ($("#editor", page)) $("#editor") ? rebase($("#editor", page)) : location.reload();
}

function showOffline(linkEnded) {
  if (!$("#offline").hidden && !linkEnded) return;
  $("#offline strong").textContent = linkEnded
    ? "This link has ended"
    : "No connection to the console";
  const read = $("#foot time")?.textContent;
  $("#offline p").textContent =
    `What you see is stale${read ? `: it was last read at ${read}` : ""}. ` +
    (linkEnded ? "Open the link that the console printed last." : "This page keeps trying.");
  $("#offline").hidden = false;
  document.body.classList.add("offline");
}

async function follow() {
  for (;;) {
    await sleep(REFRESH_MS);
    if (!document.hidden) await refresh();
  }
}

// Acting

async function post(action, fields) {
  try {
    const response = await fetch(`/${action}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(fields),
      signal: AbortSignal.timeout(6 * PATIENCE_MS),
    });
    // The guard refuses in plain text. A proxy's error page is no JSON, and so no answer.
    const isPlain = response.headers.get("Content-Type")?.startsWith("text/plain");
    if (isPlain && response.status < 500) return { error: await response.text() };
    const answer = await response.json();
    if (!response.ok && !answer.error) throw new Error("not the console's answer");
    return answer;
  } catch {
    return { error: "The console did not answer, so this may not have been done. Look again." };
  }
}

let toastTimer;

function toast(text, isError) {
  const close = element("button", "OK");
  close.onclick = () => $("#toast").replaceChildren();
  $("#toast").replaceChildren(element("p", text), ...(isError ? [close] : []));
  $("#toast").className = isError ? "bad" : "";
  clearTimeout(toastTimer);
  if (!isError) toastTimer = setTimeout(close.onclick, 5000);
}

async function act(action, fields, form) {
  const answer = await post(action, fields);
  if (answer.diagnostics && form?.id === "editor") {
    showDiagnostics(answer.diagnostics);
    $("#diagnostics button")?.focus();
  } else if (answer.error) {
    const place = form?.closest("dialog[open]") && $(".error", form);
    place ? (place.textContent = answer.error) : toast(answer.error, true);
    place?.scrollIntoView({ block: "center" });
  } else {
    for (const dialog of all("dialog[open]")) dialog.close();
    answer.sheet ? showSheet(answer.sheet) : toast(answer.said);
  }
  if (answer.amended) $("#editor")?.reset();
  const refreshed = answer.sheet || refresh();
  // A card that is answered stays busy until it is gone. A confirmation can be tried again at once.
  if (!answer.error && !form?.closest("dialog")) await refreshed;
}

function showSheet(html) {
  const sheet = $("#sheet");
  sheet.replaceChildren(...parsed(html).body.childNodes);
  for (const link of all("[data-content]", sheet)) {
    link.href = URL.createObjectURL(new Blob([link.dataset.content], { type: "application/json" }));
  }
  sheet.showModal();
  if ($("#past")) fillPast($("#past"), $("[name=file]", sheet).value);
}

async function fillPast(place, file) {
  while (place.isConnected && $("#sheet").open) {
    const answer = await post("past", { file });
    const nodes = answer.html ? parsed(answer.html).body.childNodes : [element("p", answer.error)];
    place.replaceChildren(...nodes);
    if (!answer.again) return;
  }
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.hasAttribute("aria-busy") || isResting($("[data-at-once]", form))) return;
  form.setAttribute("aria-busy", "true");
  try {
    await act(form.dataset.action, Object.fromEntries(new FormData(form)), form);
  } finally {
    form.removeAttribute("aria-busy");
  }
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const { opens, closes, only } = button.dataset;
  if (opens) {
    const dialog = document.getElementById(opens);
    $("form", dialog).reset();
    $(".error", dialog).textContent = "";
    dialog.showModal();
  } else if (closes !== undefined) {
    button.closest("dialog").close();
  } else if (only) {
    act("resume", { only }, button.form);
  }
});

// The editor: a clear textarea over a copy of its text, which has the numbers and the marks.

function mirror(diagnostics = []) {
  const lines = $("#text").value.split("\n").map((text, index) => {
    const found = diagnostics.find((each) => each.line === index + 1);
    if (!found) return element("div", text);
    const row = element("div", "", found.severity);
    const part = (start, end) => [...text].slice(start, end).join("");
    const [start, end] = [found.column - 1, found.end_column - 1];
    row.append(part(0, start), element("mark", part(start, end)), part(end));
    return row;
  });
  $("#mirror").replaceChildren(...lines);
}

function quoting(tag, text, className) {
  const parts = (text.charAt(0).toUpperCase() + text.slice(1)).split("`");
  const whole = element(tag, "", className);
  whole.append(...parts.map((part, index) => (index % 2 ? element("code", part) : part)));
  return whole;
}

// A version that was signed elsewhere replaces the text, unless the reader has begun on it.
function rebase(fresh) {
  const [form, text] = [$("#editor"), $("#text")];
  if (form.dataset.latest === fresh.dataset.latest) return;
  const untouched = text.value === text.defaultValue;
  form.dataset.latest = fresh.dataset.latest;
  text.defaultValue = fresh.elements.text.defaultValue;
  if (untouched) form.reset();
}

function showDiagnostics(diagnostics) {
  mirror(diagnostics);
  const text = $("#text");
  text.setAttribute("aria-invalid", diagnostics.some((each) => each.severity === "error"));
  const items = diagnostics.map((found) => {
    const item = element("li", "", found.severity);
    const go = Object.assign(element("button", `Line ${found.line}`), { type: "button" });
    go.onclick = () => {
      const lines = text.value.split("\n").slice(0, found.line - 1);
      const start = lines.reduce((sum, line) => sum + line.length + 1, 0) - 1;
      text.focus();
      text.setSelectionRange(start + found.column, start + found.end_column);
    };
    const words = element("p", "");
    words.append(quoting("strong", found.message), quoting("span", found.help, "line"));
    item.append(go, words);
    return item;
  });
  // The same findings stay as they are, with their focus, and are not read out again.
  const said = items.map((item) => item.textContent).join("");
  if (said !== $("#diagnostics").textContent) $("#diagnostics").replaceChildren(...items);
}

function edit(form, text) {
  let timer;
  function changed() {
    mirror();
    const typed = text.value;
    const draft = JSON.stringify({ token, text: typed, base: form.elements.base.value });
    typed === text.defaultValue
      ? sessionStorage.removeItem("draft")
      : sessionStorage.setItem("draft", draft);
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const { diagnostics } = await post("check", { text: typed });
      if (diagnostics && typed === text.value) showDiagnostics(diagnostics);
    }, 400);
  }
  const draft = JSON.parse(sessionStorage.getItem("draft"));
  if (draft?.token === token) [text.value, form.elements.base.value] = [draft.text, draft.base];
  text.addEventListener("input", changed);
  form.addEventListener("reset", () => {
    form.elements.base.value = form.dataset.latest;
    setTimeout(changed);
  });
  changed();

  $("#command-file").addEventListener("change", async ({ target }) => {
    const [file] = target.files;
    if (!file) return;
    if (file.size > 2 ** 23) toast("That is too large to be a command file.", true);
    else await act("open", { file: await file.text() });
    target.value = "";
  });
}

localised(document);
if ($("#editor")) edit($("#editor"), $("#text"));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
follow();
