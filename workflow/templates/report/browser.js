// The texts, with their filters. The address holds the filters, and the form and the list follow it.
// Data only ever enters the page as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const filters = form.elements;
const [found, chosen, listed, list, moreButton] = ["found", "chosen", "listed", "units", "more"].map((id) =>
  document.getElementById(id),
);
const PAGE = 20;
const MOST_PRINTED = 300;
const NOT_RATED = { coders: [], reference: {} };
const FILTERS = ["run", "question", "option", "coders", "model", "status", "text", "search"];
const OF_QUESTION = ["option", "coders", "model"];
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
  failed: ({ model }) => !["ok", "not_applicable", "example"].includes(model.status),
  invented: ({ model }) => model.invented,
};

// A side of a matrix's cell: an option's id, or in a multiple choice "yes:<id>" or "no:<id>".
function side(question, value) {
  if (!question.is_set) return { option: "", label: value };
  return { option: value.slice(value.indexOf(":") + 1), label: value.startsWith("yes:") ? "True" : "False" };
}

function isShown(unit, view) {
  if (view.run && unit.run !== view.run) return false;
  if (view.question && unit.question.id !== view.question) return false;
  if (view.text && unit.text.id !== view.text) return false;
  const hasStatus = statusTests[view.status] ?? (({ model }) => model.status === view.status);
  if (!hasStatus(unit)) return false;
  if (view.coders) {
    const { option, label } = side(unit.question, view.coders);
    if (unit.humans.reference[option] !== label) return false;
  }
  if (view.model) {
    const { option, label } = side(unit.question, view.model);
    if (modelLabel(unit, option) !== label) return false;
  }
  if (view.option) {
    const answers = [unit.model.answer ?? [], ...unit.humans.coders.map(([, answer]) => answer)];
    if (!answers.some((answer) => answer.includes(view.option))) return false;
  }
  if (!view.search) return true;
  unit.text.searchable ??= `${unit.text.id}\n${data.pieces[unit.text.text] ?? ""}`.toLowerCase();
  return unit.text.searchable.includes(view.search.toLowerCase());
}

// Text in its own direction, which leaves the words around it in theirs.
const isolated = (words) => element("bdi", "", words);

function answerRow(who, question, answer, className = "") {
  const name = (id) => question.options.find(([option]) => option === id)?.[1] ?? id;
  const names = answer.map((id) => element("div", "", isolated(name(id))));
  const cell = element("td", "words", ...(names.length ? names : ["(none)"]));
  return element("tr", className, element("th", "", isolated(who)), cell);
}

function textWithQuote(text, spans = []) {
  // Offsets count code points, as Python does.
  const characters = Array.from(text);
  const node = element("div", "text");
  node.dir = "auto";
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
  const answers = element("div", "", element("table", "", ...rows));
  if (model.cut) answers.append(element("p", "flag", "The model saw only the start of this text."));
  if (model.reason) answers.append(element("p", "", element("b", "", "Reason: "), isolated(model.reason)));
  if (model.quote) answers.append(element("p", "", element("b", "", "Quotation: "), isolated(model.quote)));
  if (model.invented) answers.append(element("p", "flag", "This quotation is not in the text."));
  const body =
    text.text === null
      ? element("p", "explain", "The study does not hold this text.")
      : textWithQuote(data.pieces[text.text], model.spans);
  if (text.context) {
    const [before, after] = text.context.map((at) => element("span", "past", data.pieces[at]));
    body.replaceChildren(before, element("span", "own", ...body.childNodes), after);
  }
  const heading = element("h3", "", isolated(text.id), " · ", isolated(question.name));
  const node = element("article", "card unit", heading, element("div", "columns", body, answers));
  node.tabIndex = -1;
  if (model.requests?.length) {
    const blocks = model.requests.flatMap((at) => exchange(text.requests[at]));
    node.append(element("details", "", element("summary", "", "Prompt and reply"), ...blocks));
  }
  return node;
}

const thousands = (count) => count.toLocaleString("en");

function listUpTo(count) {
  while (list.children.length > count) list.lastChild.remove();
  const cards = matches.slice(list.children.length, count).map(card);
  list.append(...cards);
  for (const mark of cards.map((one) => one.querySelector("mark") ?? one.querySelector(".own")).filter(Boolean))
    mark.closest(".text").scrollTop = mark.offsetTop - 40;
  moreButton.hidden = listed.hidden = list.children.length >= matches.length;
  listed.textContent = `The first ${thousands(list.children.length)} are listed.`;
  return cards;
}

// The number in the matrix's cell, if the view is that cell and nothing else.
function cellTotal(view) {
  if (view.status || view.option || view.text || view.search) return undefined;
  return data.cells.find(([key]) => same(key, [view.run, view.question, view.coders, view.model]))?.[1];
}

function describe(view) {
  const answers = (count) => `${thousands(count)} ${count === 1 ? "answer" : "answers"}`;
  const total = cellTotal(view);
  if (total > matches.length) return `${answers(total)}, of which this page holds ${thousands(matches.length)}`;
  const isOfRated = view.coders || ["differs", "split"].includes(view.status);
  const isWhole = total !== undefined || view.text || (isOfRated ? data.holds_all_rated : data.holds_all);
  return answers(matches.length) + (isWhole ? "" : " in the texts that this page holds");
}

const currentView = () => Object.fromEntries(FILTERS.map((name) => [name, filters[name].value]));

function refresh() {
  const view = currentView();
  matches = units.filter((unit) => isShown(unit, view));
  found.textContent = describe(view);
  const inWords = (field) => `${field.parentNode.firstChild.data.trim()}: ${field.selectedOptions?.[0].text ?? field.value}`;
  chosen.textContent = FILTERS.filter((name) => view[name]).map((name) => inWords(filters[name])).join(" · ");
  filters.text.parentNode.hidden = !view.text;
  listUpTo(0);
  listUpTo(PAGE);
}

function listOptions() {
  const question = data.questions.find(({ id }) => id === filters.question.value);
  const options = question?.options ?? [];
  const sides = question?.is_set
    ? options.flatMap(([id, name]) => [[`yes:${id}`, name], [`no:${id}`, `not ${name}`]])
    : options;
  for (const name of OF_QUESTION) {
    const entries = (name === "option" ? options : sides).map(([id, label]) => new Option(label, id));
    filters[name].replaceChildren(new Option("all", ""), ...entries);
    filters[name].disabled = !entries.length;
  }
}

const hasView = () => location.hash.startsWith("#browser?");

// A value that the study no longer has leaves its filter at "all".
function readAddress() {
  const opening = units.some((unit) => unit.differs) ? "status=differs" : "";
  const wanted = new URLSearchParams(hasView() ? location.hash.slice("#browser?".length) : opening);
  for (const name of FILTERS) {
    filters[name].value = wanted.get(name) ?? "";
    if (filters[name].selectedIndex < 0) filters[name].value = "";
    if (name === "question") listOptions();
  }
  lastTypedIn = null;
  refresh();
}

// The letters of one search make one step in the history.
let lastTypedIn = null;

function writeAddress(changed) {
  const query = new URLSearchParams(Object.entries(currentView()).filter(([, value]) => value));
  const method = changed === lastTypedIn ? "replaceState" : "pushState";
  history[method](null, "", `#browser?${query.toString() || "status=all"}`);
  lastTypedIn = changed.matches("input") ? changed : null;
  refresh();
}

filters.run.append(...data.runs.map((run) => new Option(run, run)));
filters.question.append(...data.questions.map(({ id, name }) => new Option(name, id)));
const statuses = [...new Set(units.map((unit) => unit.model.status))].filter(Boolean).sort();
filters.status.append(...statuses.map((status) => new Option(`status: ${status}`, status)));

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target === filters.question) listOptions();
  writeAddress(target);
});
filters.clear.addEventListener("click", () => {
  for (const name of FILTERS) filters[name].value = "";
  listOptions();
  writeAddress(filters.clear);
});
moreButton.addEventListener("click", () => listUpTo(list.children.length + PAGE)[0].focus());
addEventListener("hashchange", readAddress);

let listedOnScreen = PAGE;
addEventListener("beforeprint", () => {
  listedOnScreen = list.children.length;
  if (hasView()) listUpTo(Math.max(listedOnScreen, MOST_PRINTED));
});
addEventListener("afterprint", () => listUpTo(listedOnScreen));

readAddress();
