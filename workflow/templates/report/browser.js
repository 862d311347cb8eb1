"use strict";
// The disagreement browser. Data only ever enters the page as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const filters = form.elements;
const [cellNotice, found, list, moreButton] = ["cell", "found", "units", "more"].map((id) =>
  document.getElementById(id),
);
const PAGE = 20;
const NOT_RATED = { coders: [], reference: {} };
let cell = null;
let matches = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter((child) => child !== null));
  return node;
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

function makeUnit(text, model) {
  const question = data.questions[model.question];
  const humans = text.humans[model.question] ?? NOT_RATED;
  const given = humans.coders.map(([, answer]) => answer);
  const split = given.some((answer) => !same(answer, given[0]));
  const unit = { text, model, question, humans, split, run: data.runs[model.run] ?? "" };
  const references = Object.entries(humans.reference);
  if (!unit.run) unit.differs = split;
  else if (!model.answer) unit.differs = false;
  else if (references.length)
    unit.differs = references.some(([option, label]) => modelLabel(unit, option) !== label);
  else unit.differs = given.some((answer) => !same(answer, model.answer));
  return unit;
}

// The model's answer as the confusion matrix names it.
function modelLabel({ model }, option) {
  if (!model.answer) return null;
  if (!option) return model.answer[0];
  return model.answer.includes(option) ? "True" : "False";
}

const units = data.texts.flatMap((text) => {
  const models = data.runs.length ? text.answers : text.humans.map((_, question) => ({ question }));
  return models.map((model) => makeUnit(text, model));
});

const statusTests = {
  "": () => true,
  differs: (unit) => unit.differs,
  split: (unit) => unit.split,
  failed: ({ model }) => !["ok", "not_applicable"].includes(model.status),
  invented: ({ model }) => model.invented,
};

function isShown(unit) {
  const { run, question, option, status, search } = filters;
  if (run.value && unit.run !== run.value) return false;
  if (question.value && unit.question.id !== question.value) return false;
  const hasStatus = statusTests[status.value] ?? (({ model }) => model.status === status.value);
  if (!hasStatus(unit)) return false;
  if (cell && unit.humans.reference[cell.option] !== cell.reference) return false;
  if (cell && modelLabel(unit, cell.option) !== cell.model) return false;
  const answers = [unit.model.answer ?? [], ...unit.humans.coders.map(([, answer]) => answer)];
  if (option.value && !answers.some((answer) => answer.includes(option.value))) return false;
  if (!search.value) return true;
  unit.text.searchable ??= `${unit.text.id}\n${data.pieces[unit.text.text] ?? ""}`.toLowerCase();
  return unit.text.searchable.includes(search.value.toLowerCase());
}

function optionName(question, id) {
  return question.options.find(([option]) => option === id)?.[1] ?? id;
}

function answerRow(who, question, answer, className = "") {
  const names = answer.map((id) => optionName(question, id)).join("; ") || "(none)";
  return element("tr", className, element("th", "", who), element("td", "words", names));
}

function textWithQuote(text, spans = []) {
  // Offsets count code points, as Python does.
  const characters = Array.from(text);
  const node = element("div", "text");
  let done = 0;
  for (const [start, end] of spans) {
    node.append(characters.slice(done, start).join(""));
    node.append(element("mark", "", characters.slice(start, end).join("")));
    done = end;
  }
  node.append(characters.slice(done).join(""));
  return node;
}

function exchange(request) {
  if (!request) return [element("p", "explain", "This request is not in the cache.")];
  const block = (role, pieces) =>
    element("pre", "", element("b", "", `${role}\n`), pieces.map((at) => data.pieces[at]).join(""));
  return [...request.messages.map((message) => block(...message)), block("reply", [request.reply])];
}

function card({ text, model, question, humans, run }) {
  const rows = humans.coders.map(([coder, answer]) => answerRow(coder, question, answer));
  const outcome = [[model.status?.replace("_", " "), model.detail].filter(Boolean).join(": ")];
  if (run) rows.push(answerRow(run, question, model.answer ?? outcome, "model"));
  const side = element("div", "", element("table", "", ...rows));
  if (model.cut) side.append(element("p", "flag", "The model saw only the start of this text."));
  if (model.reason) side.append(element("p", "", element("b", "", "Reason: "), model.reason));
  if (model.quote) side.append(element("p", "", element("b", "", "Quotation: "), model.quote));
  if (model.invented) side.append(element("p", "flag", "This quotation is not in the text."));
  const body =
    text.text === null
      ? element("p", "explain", "The study does not hold this text.")
      : textWithQuote(data.pieces[text.text], model.spans);
  const heading = element("h3", "", `${text.id} · ${question.name}`);
  const node = element("article", "card unit", heading, element("div", "columns", body, side));
  if (model.requests?.length) {
    const blocks = model.requests.flatMap((at) => exchange(text.requests[at]));
    node.append(element("details", "", element("summary", "", "Prompt and reply"), ...blocks));
  }
  return node;
}

function showMore() {
  const cards = matches.slice(list.children.length, list.children.length + PAGE).map(card);
  list.append(...cards);
  for (const mark of cards.map((one) => one.querySelector("mark")).filter(Boolean))
    mark.parentNode.scrollTop = mark.offsetTop - 40;
  moreButton.hidden = list.children.length >= matches.length;
}

function refresh() {
  matches = units.filter(isShown);
  const noun = matches.length === 1 ? "answer" : "answers";
  found.textContent = `${matches.length.toLocaleString("en")} ${noun}`;
  cellNotice.hidden = !cell;
  list.replaceChildren();
  showMore();
}

function listOptions() {
  const question = data.questions.find(({ id }) => id === filters.question.value);
  const options = (question?.options ?? []).map(([id, name]) => new Option(name, id));
  filters.option.replaceChildren(new Option("all", ""), ...options);
  filters.option.disabled = !options.length;
}

function showCell(clicked) {
  cell = clicked;
  form.reset();
  filters.run.value = cell.run;
  filters.question.value = cell.question;
  filters.status.value = "";
  listOptions();
  const question = data.questions.find(({ id }) => id === cell.question);
  const name = (label) => (cell.option ? { True: "yes", False: "no" }[label] : optionName(question, label));
  const about = cell.option ? `${optionName(question, cell.option)}. ` : "";
  cellNotice.firstElementChild.textContent = `${about}Coders: ${name(cell.reference)}. Model: ${name(cell.model)}.`;
  refresh();
  document.getElementById("browser").scrollIntoView();
}

filters.run.append(...data.runs.map((run) => new Option(run, run)));
filters.run.disabled = !data.runs.length;
filters.question.append(...data.questions.map(({ id, name }) => new Option(name, id)));
const statuses = [...new Set(units.map((unit) => unit.model.status))].filter(Boolean).sort();
filters.status.append(...statuses.map((status) => new Option(`status: ${status}`, status)));
if (!units.some((unit) => unit.differs)) filters.status.value = "";

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target === filters.question) listOptions();
  if (target !== filters.search) cell = null;
  refresh();
});
cellNotice.lastElementChild.addEventListener("click", () => {
  cell = null;
  refresh();
});
moreButton.addEventListener("click", showMore);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".matrix button")) showCell({ ...target.dataset });
});

let closedOnScreen = [];
addEventListener("beforeprint", () => {
  closedOnScreen = [...document.querySelectorAll("details:not([open])")];
  for (const details of closedOnScreen) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of closedOnScreen) details.open = false;
});

listOptions();
refresh();
