// What one person has to code and has answered: the server's record, and the changes under way.

import { Outbox } from "./outbox.js";
import { ask } from "./server.js";

const TEXTS_AHEAD = 10;
// Time on a unit beyond this, without a key or a click, is a break.
const LONGEST_SILENCE_S = 600;

export const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

export class Work {
  #texts = new Map();
  #clock = { since: performance.now(), seconds: 0 };

  // `listener` has changed(), replaced(unit, field, value), refused(unit, why) and outdated().
  constructor(given, listener) {
    this.take(given);
    this.outbox = new Outbox(given.scope, {
      changed: listener.changed,
      refused: (change, failure) => listener.refused(this.byKey.get(change.key), failure.message),
      saved: (change, reply) => {
        const unit = this.byKey.get(change.key);
        if (reply.edition !== this.edition) listener.outdated();
        if (unit && reply.saved.revision >= unit.saved.revision) unit.saved = reply.saved;
        for (const why of reply.refused) listener.refused(unit, why);
        for (const { question, value } of unit ? reply.replaced : []) {
          listener.replaced(unit, question, value);
        }
      },
    });
    for (const event of ["keydown", "pointerdown", "scroll"]) {
      addEventListener(event, () => this.#tick(), true);
    }
    document.addEventListener("visibilitychange", () => this.#tick(document.hidden));
  }

  take({ units, ...rest }) {
    if (rest.edition !== this.edition) this.#texts.clear();
    for (const unit of units) {
      // A reply to a save may have overtaken this list.
      const known = this.byKey?.get(unit.key);
      if (known && known.saved.revision > unit.saved.revision) unit.saved = known.saved;
    }
    Object.assign(this, rest, { units, byKey: new Map(units.map((unit) => [unit.key, unit])) });
    this.practice = units.filter((unit) => unit.is_practice);
    this.counted = units.filter((unit) => !unit.is_practice);
  }

  state(unit) {
    const state = { ...unit.saved, answers: { ...unit.saved.answers } };
    for (const change of this.outbox.waiting) {
      if (change.key !== unit.key) continue;
      for (const [id, { now }] of Object.entries(change.answers ?? {})) state.answers[id] = now;
      state.note = change.note?.now ?? state.note;
      state.unsure = change.unsure ?? state.unsure;
      state.checked ||= Boolean(change.check);
    }
    return state;
  }

  // The questions that apply, each with the answer that counts: from this page or from elsewhere.
  asked(unit, answers = this.state(unit).answers) {
    const asked = new Map();
    for (const question of this.codebook.questions) {
      const { id, ask_if: condition } = question;
      if (unit.only && !unit.only.includes(id)) continue;
      if (condition && (!unit.only || unit.only.includes(condition.question))) {
        const chosen = [asked.get(condition.question)?.value].flat();
        if (!chosen.some((one) => condition.answer.includes(one?.option_id ?? one))) continue;
      }
      const [own, elsewhere] = [answers, unit.elsewhere].map((given) =>
        Object.hasOwn(given, id) ? given[id] : null,
      );
      asked.set(id, { question, value: own ?? elsewhere, isFixed: own == null && elsewhere != null });
    }
    return asked;
  }

  isAnswered(unit) {
    return [...this.asked(unit).values()].every(({ value }) => value != null);
  }

  isDone(unit) {
    return unit.is_practice ? this.state(unit).checked : this.isAnswered(unit) && !unit.saved.stale;
  }

  // The first unit that is not done, from this one on and around.
  openFrom(unit) {
    const at = Math.max(0, this.units.indexOf(unit));
    const later = [...this.units.slice(at), ...this.units.slice(0, at)];
    return later.find((one) => !this.isDone(one) && (!one.is_practice || unit?.is_practice));
  }

  save(unit, change) {
    this.#tick();
    const seconds = Math.round(this.#clock.seconds * 100) / 100;
    this.#clock.seconds = 0;
    this.outbox.add({ key: unit.key, seconds, ...change });
  }

  // Also fetches the texts that come next, so that moving on never waits.
  text(unit) {
    const at = this.units.indexOf(unit);
    for (const { key } of this.units.slice(at, at + 1 + TEXTS_AHEAD)) {
      if (this.#texts.has(key)) continue;
      const entry = { request: ask(`text?key=${encodeURIComponent(key)}`) };
      entry.request.then((text) => (entry.text = text), () => this.#texts.delete(key));
      this.#texts.set(key, entry);
    }
    return this.#texts.get(unit.key);
  }

  startClock() {
    this.#clock = { since: performance.now(), seconds: 0 };
  }

  #tick(wasWatched = true) {
    const now = performance.now();
    const passed = (now - this.#clock.since) / 1000;
    if (wasWatched && passed < LONGEST_SILENCE_S) this.#clock.seconds += passed;
    this.#clock.since = now;
  }
}
