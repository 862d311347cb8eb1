// The coding page: which unit is shown, and whether everything is saved.
// With the lead's link, the units are those on which the coders disagree.

import { describe } from "./controls.js";
import { Desk } from "./desk.js";
import { openCodebook, openUnits, setUpSettings } from "./dialogs.js";
import { announce, byId, countOf, fill, make, notice, words } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { ask, pause } from "./server.js";
import { Work } from "./work.js";

const RETRY_MS = 2000;
// The first list waits for the workbooks to be read.
const LIST_PATIENCE_MS = 120_000;

let work;
// The key of the unit that is shown or on its way; null on the first and the last screen.
let place = null;
let isAtEnd = false;
const page = { desk: null, next, back, changed };

const current = () => work.byKey.get(place);

function titleOf(unit) {
  const among = unit.is_practice ? work.practice : work.counted;
  return `${unit.is_practice ? "Practice" : "Unit"} ${among.indexOf(unit) + 1}`;
}

function showMessage(title, ...body) {
  page.desk = null;
  byId("desk").hidden = byId("marker").hidden = true;
  byId("message").hidden = false;
  byId("message-title").textContent = title;
  fill(byId("message-body"), body);
  (byId("message").querySelector("button") ?? byId("message")).focus({ preventScroll: true });
  scrollTo(0, 0);
  if (work) changed();
}

const paragraph = (text) => make("p", {}, text);
const goButton = (label, unit) => make("button", { class: "primary", click: (event) => go(unit, !event.detail) }, label);

function showWelcome() {
  const practice = work.practice.length
    ? ` First comes practice on ${countOf(work.practice.length, "unit")}, which does not count.`
    : "";
  showMessage(
    work.codebook.name || "Welcome",
    paragraph(`You have ${countOf(work.counted.length, "unit")} to code.${practice} Each answer is saved as you give it, so you can stop at any time.`),
    words("p", work.codebook.instructions, "instructions"),
    goButton("Start", work.units[0]),
  );
}

function showEnd() {
  page.desk?.flush();
  [place, isAtEnd] = [null, true];
  const open = work.counted.filter((unit) => !work.isDone(unit));
  if (open.length) {
    const title = `${countOf(open.length, "unit")} still ${open.length === 1 ? "lacks" : "lack"} an answer`;
    return showMessage(title, goButton("Go to the first", open[0]));
  }
  if (work.is_lead) return showMessage("Nothing is left to decide", paragraph("New disagreements appear here as the coders work."));
  showMessage("All done. Thank you!", paragraph("You can close this page once it says “Saved” at the top. To change an answer, go back or open Units."));
}

async function go(unit, byKey = false) {
  page.desk?.flush();
  [place, isAtEnd] = [unit.key, false];
  let content = work.text(unit).text;
  // Until the text is there, no key may answer for it.
  if (!content) showMessage("Loading the text…");
  while (!content) {
    content = await work.text(current()).request.catch(async (failure) => {
      if (place === unit.key) showMessage("Waiting for the text", paragraph(`${failure.message} The page keeps trying.`));
      await pause(RETRY_MS);
    });
    if (place !== unit.key) return;
  }
  unit = current();
  const among = unit.is_practice ? work.practice : work.counted;
  fill(byId("unit-title"), `${titleOf(unit)} of ${among.length.toLocaleString("en")} `, words("small", unit.id));
  byId("message").hidden = true;
  byId("desk").hidden = false;
  page.desk = new Desk(work, unit, content, page);
  page.desk.begin(byKey);
  work.startClock();
  changed();
}

function next(byKey) {
  const unit = current();
  const { desk } = page;
  if (!unit) return isAtEnd || go(work.units[0], byKey);
  if (!desk || desk.open.some((control) => control.check?.() === false)) return;
  desk.flush();
  if (awaitsCheck(unit)) return work.save(unit, { check: true }), changed();
  const said = desk.given && `${titleOf(unit)} · ${desk.given}`;
  const following = work.units[work.units.indexOf(unit) + 1];
  if (following) go(following, byKey);
  else showEnd();
  byId("last").textContent = desk.controls.size === 1 && !unit.is_practice ? (said ?? "") : "";
  if (following && page.desk) {
    const { content, active } = page.desk;
    announce(`${said ?? ""} ${titleOf(following)}. ${content.text.length < 600 ? content.text : ""} ${active?.question.name ?? ""}`);
  }
}

const awaitsCheck = (unit) => unit.is_practice && !work.state(unit).checked && work.isAnswered(unit);

function back() {
  const before = isAtEnd ? work.units.at(-1) : work.units[work.units.indexOf(current()) - 1];
  byId("last").textContent = "";
  if (before) go(before);
}

function changed() {
  page.desk?.show();
  const { waiting, failure } = work.outbox;
  const unit = current();
  const done = work.counted.filter((one) => work.isDone(one)).length;
  Object.assign(byId("progress"), { max: work.counted.length || 1, value: done });
  byId("count").textContent = `${done.toLocaleString("en")} of ${work.counted.length.toLocaleString("en")} done`;
  const state = failure ? "failed" : waiting.length || page.desk?.isTyping ? "saving" : "saved";
  byId("status").className = state;
  byId("status").textContent = { failed: `${waiting.length} not saved`, saving: "Saving…", saved: "Saved" }[state];
  notice("connection", failure && `${failure.message} Your newest answers wait in this browser, and are sent as soon as that is possible.`);
  document.querySelector("footer").hidden = !unit && !(isAtEnd && work.units.length);
  byId("back").disabled = unit === work.units[0];
  byId("next").hidden = !unit;
  if (!unit) return;
  const isReady = work.isAnswered(unit) || page.desk?.isTyping;
  fill(byId("next"), awaitsCheck(unit) ? "Check" : isReady ? "Next" : "Skip", make("span", { "aria-hidden": "true" }, " →"));
  byId("next").className = isReady ? "primary" : "";
}

function replaced(unit, id, value) {
  const question = work.codebook.questions.find((one) => one.id === id);
  const what = question ? `“${describe(question, value)}” for ${question.name}` : `the note “${value}”`;
  const restore = () => {
    const { answers, note } = work.state(unit);
    work.save(unit, question ? { answers: { [id]: { was: answers[id] ?? null, now: value } } } : { note: { was: note, now: value } });
    changed();
  };
  notice(`replaced ${unit.key} ${id}`, `${titleOf(unit)}: another tab or device had ${what}. What you entered here replaced it.`, ["Keep mine"], ["Use the other", restore]);
}

function refused(unit, why) {
  const buttons = unit ? [["Go there", () => go(work.byKey.get(unit.key))]] : [];
  notice(`refused ${unit?.key} ${why}`, `${unit ? `${titleOf(unit)}: an` : "An"} answer does not count. ${why}`, ...buttons, ["Close"]);
}

// Takes in what other tabs saved, a grown sample and a reworded codebook.
let isRefreshing = false;
async function refresh() {
  if (isRefreshing) return;
  isRefreshing = true;
  const given = await ask("work", undefined, LIST_PATIENCE_MS).catch(() => null);
  isRefreshing = false;
  if (!given) return;
  const isReworded = JSON.stringify(given.codebook) !== JSON.stringify(work.codebook);
  const isNewEdition = given.edition !== work.edition;
  if (isNewEdition) page.desk?.flush();
  work.take(given);
  if (isReworded) notice("codebook", "The codebook has changed.", ["Read it", () => openCodebook(work.codebook)], ["Close"]);
  if (place && !current()) resume();
  else if (place && isNewEdition) go(current());
  else if (page.desk) page.desk.unit = current();
  else if (isAtEnd) showEnd();
  changed();
}

function resume() {
  const last = work.byKey.get(work.outbox.waiting.at(-1)?.key ?? work.last);
  if (!last && !work.is_lead && work.counted.some((unit) => !work.isDone(unit))) return (place = null), showWelcome();
  const open = work.openFrom(last);
  if (open) go(open);
  else showEnd();
}

async function start() {
  let given;
  while (!given) {
    try {
      given = await ask("work", undefined, LIST_PATIENCE_MS);
    } catch (failure) {
      if (failure.status === 401) return showMessage("This link does not work", paragraph(failure.message));
      showMessage("Waiting for the server", paragraph(`${failure.message} The page keeps trying.`));
      await pause(RETRY_MS);
    }
  }
  work = new Work(given, { changed, replaced, refused, outdated: refresh });
  document.title = work.is_lead ? "Adjudication" : `Coding: ${work.name}`;
  byId("name").textContent = work.is_lead ? "Adjudication" : work.name;
  document.body.classList.toggle("adjudicating", work.is_lead);
  Object.assign(byId("to-lead"), { hidden: !work.is_lead, href: `lead${location.hash}` });
  document.querySelector("nav").hidden = false;
  byId("back").onclick = back;
  byId("next").onclick = (event) => next(!event.detail);
  byId("open-units").onclick = () => openUnits(work, current(), titleOf, go);
  byId("open-codebook").onclick = () => openCodebook(work.codebook, page.desk?.active?.question.id);
  byId("open-help").onclick = () => byId("help").showModal();
  setUpSettings();
  listenToKeys(page);
  document.addEventListener("selectionchange", () => page.desk?.showMarker());
  document.addEventListener("visibilitychange", () => (document.hidden ? page.desk?.flush() : refresh()));
  addEventListener("focus", refresh);
  addEventListener("beforeunload", (event) => {
    page.desk?.flush();
    if (work.outbox.waiting.length) event.preventDefault();
  });
  work.outbox.send();
  resume();
}

start();
