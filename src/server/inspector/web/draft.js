// A plan's texts while they are being edited, and all that the server says of them.

import { get, post } from "./api.js";

// By plan: texts that have not been saved or applied, so that a look at another page loses none of them.
const unsaved = new Map();

addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

const areAlike = (texts, others) => Object.entries(others).every(([path, text]) => texts[path] === text);

export class Draft {
  // The latest answer about the present texts, and the latest outline of any.
  checked = null;
  outline = null;
  #queue = Promise.resolve();

  // `onChange` is told when either of those, or the texts, have changed.
  static async open(name, signal, onChange) {
    const draft = Object.assign(new Draft(), await get("plan", { name }, signal), { signal, onChange });
    const base = draft.on_disk ?? draft.running;
    return Object.assign(draft, unsaved.get(name) ?? { base, texts: { ...base } });
  }

  get isChanged() {
    return !areAlike(this.texts, this.base);
  }

  get isRunning() {
    return areAlike(this.texts, this.running);
  }

  // The other plans that use a file which has been changed.
  get alsoChanged() {
    const paths = Object.keys(this.texts).filter((path) => this.texts[path] !== this.base[path]);
    return [...new Set(paths.flatMap((path) => this.sharers[path || this.file_name] ?? []))].sort();
  }

  // As the questions about a world take it.
  get edit() {
    const { "": source, ...files } = this.texts;
    return { file_name: this.file_name, source, files };
  }

  #body() {
    const { name, version, file_name, base, texts } = this;
    return { name, version, file_name, base, texts };
  }

  setTexts(texts) {
    this.texts = texts;
    this.checked = null;
    this.#note();
  }

  #note() {
    if (this.isChanged) unsaved.set(this.name, { base: this.base, texts: this.texts, version: this.version });
    else unsaved.delete(this.name);
    this.onChange();
  }

  // One at a time, each on the texts that the last has left. `changes` gives the graph's changes, once it is their turn.
  check(changes = () => []) {
    const turn = this.#queue.then(async () => {
      const body = { ...this.#body(), changes: changes() };
      const checked = await post("check", body, this.signal);
      // Whoever has typed since has asked again.
      if (this.texts !== body.texts) return;
      this.base = { ...checked.texts, ...this.base };
      Object.assign(this, { texts: checked.texts, checked, outline: checked.outline ?? this.outline });
      this.#note();
    });
    this.#queue = turn.catch(() => {});
    return turn;
  }

  async apply() {
    const body = this.#body();
    const put = await post("plan", body);
    if (put.name === this.name) Object.assign(this, { version: put.version, running: body.texts });
    if (!this.on_disk) this.base = body.texts;
    await this.check();
    return put;
  }

  // Returns the files that were written, and whether the server has loaded them since.
  async save() {
    const body = this.#body();
    const { saved } = await post("save", body);
    const written = Object.entries(body.texts).filter(([path]) => saved.includes(path || this.file_name));
    this.base = { ...this.base, ...Object.fromEntries(written) };
    for (let tries = 0; tries < 40 && !areAlike(body.texts, this.running); tries++) {
      await new Promise((wake) => setTimeout(wake, 250));
      const { version, running } = await get("plan", { name: this.name }, this.signal);
      Object.assign(this, { version, running });
    }
    await this.check();
    return { saved, isLoaded: areAlike(body.texts, this.running) };
  }
}
