// Building blocks of both pages. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...shown);
  return element;
}

// Words of the study, which may run from right to left.
export const words = (tag, text, className) =>
  text ? make(tag, { dir: "auto", class: className }, text) : null;

export const countOf = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// For screen readers.
export function announce(text) {
  byId("spoken").textContent = text;
}

// A message above the page. It replaces the one of the same topic; without text, it removes it.
export function notice(topic, text, ...buttons) {
  const box = byId("notices");
  const shown = [...box.children].find((one) => one.dataset.topic === topic);
  if (shown?.firstChild.textContent === text) return;
  shown?.remove();
  if (!text) return;
  const button = ([label, act]) =>
    make("button", { click: () => (notice(topic), act?.()) }, label);
  box.append(
    make("div", { class: "notice", "data-topic": topic }, make("p", {}, text), buttons.map(button)),
  );
}
