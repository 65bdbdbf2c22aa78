"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filters = document.getElementById("filters");
const claims = all(".claim");

// Filters

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function searchable(claim) {
  const parts = all("blockquote, .facts dd, .correction, .reason, .comparison dd", claim);
  return folded([claim.id, ...parts.map((part) => part.textContent)].join(" "));
}

const wordsOf = new Map(claims.map((claim) => [claim, searchable(claim)]));

function filter() {
  const chosen = new FormData(filters);
  const words = folded(chosen.get("text")).split(/\s+/);
  const verdicts = chosen.getAll("verdict");
  const lab = chosen.get("lab");
  for (const claim of claims) {
    const states = claim.dataset.states.split(" ");
    claim.hidden = !(
      (!lab || claim.parentElement.dataset.lab === lab) &&
      (!verdicts.length || verdicts.some((verdict) => states.includes(verdict))) &&
      (!chosen.has("differs") || "differs" in claim.dataset) &&
      words.every((word) => wordsOf.get(claim).includes(word))
    );
  }
  for (const group of all(".lab")) group.hidden = !group.querySelector(".claim:not([hidden])");
  const shown = claims.filter((claim) => !claim.hidden).length;
  document.getElementById("shown").value =
    shown === claims.length ? shown : `${shown} of ${claims.length}`;
  document.getElementById("nothing").hidden = shown > 0 || !claims.length;
}

function clearFilters() {
  filters.reset();
  filter();
}

// Transcripts, in the form that transcripts.py gives them

const FOLD_OVER_LINES = 10;
const FOLD_OVER_CHARACTERS = 1200;
let stored;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function stream(name, text) {
  if (!text) return "";
  const block = element("pre", name, text);
  const lines = text.split("\n").length;
  if (lines <= FOLD_OVER_LINES && text.length <= FOLD_OVER_CHARACTERS) return block;
  const summary = element("summary", "", `${name}, ${lines} line${lines > 1 ? "s" : ""}`);
  return element("details", "", summary, block);
}

function step(fields) {
  const text = (number) => stored.texts[number].map((line) => stored.lines[line]).join("\n");
  const [command, stdin, stdout, stderr] = fields.slice(0, 4).map(text);
  if (fields.length === 1) return element("li", "note", command);
  const [status, seconds] = fields.slice(4);
  return element(
    "li",
    "",
    seconds >= 1 ? element("span", "took", `${Number(seconds).toFixed(1)} s`) : "",
    element("pre", "command", command),
    stream("stdin", stdin),
    stream("stdout", stdout),
    stream("stderr", stderr),
    status ? element("p", "status", `exit status ${status}`) : "",
  );
}

function fillTranscript(claim) {
  const list = claim.querySelector(".evidence:not([hidden]) .transcript:empty");
  if (!list) return;
  stored ??= JSON.parse(document.getElementById("transcripts").textContent);
  list.append(...stored.transcripts[list.dataset.number].map(step));
}

// Opening a claim

function show(claim, cell) {
  const panels = all(".evidence", claim);
  if (panels.some((panel) => panel.dataset.cell === cell)) {
    for (const panel of panels) panel.hidden = panel.dataset.cell !== cell;
    for (const button of all(".switch button", claim)) {
      button.setAttribute("aria-pressed", button.dataset.cell === cell);
    }
  }
  claim.open = true;
  fillTranscript(claim);
}

function follow(fragment, cell) {
  let id;
  try {
    id = decodeURIComponent(fragment.slice(1));
  } catch {
    return; // a mistyped address names no claim
  }
  if (id === "errata") for (const more of all("#errata > .more")) more.open = true;
  const claim = claims.find((each) => each.id === id);
  if (!claim) return;
  if (claim.hidden) clearFilters();
  show(claim, cell);
  claim.scrollIntoView();
  // The browser's own jump to the fragment comes later, and drops the focus.
  requestAnimationFrame(() => claim.querySelector("summary").focus({ preventScroll: true }));
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const chooser = event.target.closest(".marks [data-cell], .switch button");
  if (link) {
    follow(link.hash, link.dataset.cell);
  } else if (chooser) {
    event.preventDefault(); // a mark shows its cell, and never closes the claim
    show(chooser.closest(".claim"), chooser.dataset.cell);
  }
});
for (const claim of claims) claim.addEventListener("toggle", () => fillTranscript(claim));
addEventListener("hashchange", () => follow(location.hash));
filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
document.querySelector("#nothing button").addEventListener("click", () => {
  clearFilters();
  filters.elements.text.focus();
});

filters.hidden = false;
filter();
follow(location.hash);
