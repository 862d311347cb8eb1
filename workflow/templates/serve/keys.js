// What each key does on the coding page. The help in code.html lists them.

import { settings } from "./dialogs.js";
import { byId } from "./dom.js";
import { hasCursor } from "./reading.js";

const LINE_PX = 60;

// By its place on the keyboard where the layout has no Latin letters, or digits only with Shift.
function plainKey({ key, code }) {
  if (key === "/" || key === "?") return key;
  if (/^Digit\d$/.test(code)) return code.at(-1);
  if (/^[a-z\d]$/i.test(key)) return key.toLowerCase();
  return /^Key[A-Z]$/.test(code) ? code.at(-1).toLowerCase() : key;
}

// Returns whether the key was used.
function act(event, desk, page) {
  const { target, shiftKey } = event;
  const key = plainKey(event);
  const isTyping = target.matches("textarea, input[type=text], input[type=search]");
  const back = () => (desk.active?.element ?? byId("unit")).focus({ preventScroll: true });
  if (key === "Escape" && desk) return desk.flush(), back(), true;
  if (key === "Enter" && desk) {
    if (target.matches("button, a") || (shiftKey && target.matches("textarea"))) return false;
    if (target.id === "note") return desk.flush(), back(), true;
    if (!event.repeat) desk.step(shiftKey ? -1 : 1);
    return true;
  }
  if (isTyping || !settings.keys) return false;

  if (!hasCursor() && !shiftKey && !target.matches("input[type=radio]")) {
    const screenful = innerHeight * 0.8;
    const distance = { ArrowDown: LINE_PX, ArrowUp: -LINE_PX, PageDown: screenful, PageUp: -screenful }[key];
    if (distance) return scrollBy(0, distance), true;
    if (key === "ArrowLeft") return page.back(), true;
    if (key === "ArrowRight") return page.next(false), true;
  }
  // A key that is held down must not code a row of units.
  if (event.repeat) return false;
  const dialog = { l: "open-units", c: "open-codebook", "?": "open-help" }[key];
  if (dialog) return byId(dialog).click(), true;
  if (!desk) return false;
  if (key === "u") return desk.toggleUnsure(), true;
  if (key === "n") return byId("note").focus(), true;

  const { active } = desk;
  if (!desk.open.includes(active)) return false;
  if (key === "Backspace" || key === "Delete") return active.clear(), true;
  if (key === "/") return active.element.querySelector("[type=search]")?.focus(), true;
  if (active.press) return active.press(key);
  // The first character of a number or an open answer goes into its box.
  if (event.key.length === 1 && event.key !== " ") active.enter();
  return false;
}

export function listenToKeys(page) {
  addEventListener("keydown", (event) => {
    const isOthers = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
    if (isOthers || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (act(event, page.desk, page)) event.preventDefault();
  });
}
