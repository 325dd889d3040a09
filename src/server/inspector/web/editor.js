// The texts of a plan's files, a tab for each, with one history of changes.

import { h, update } from "./dom.js";

// By plan: what could be undone when its page was left.
const histories = new Map();

// Replaces only what differs, so that the cursor and the scroll stay where they are.
function rewrite(text, wanted) {
  const old = text.getValue();
  let [start, end] = [0, 0];
  while (start < old.length && old[start] === wanted[start]) start++;
  while (end < Math.min(old.length, wanted.length) - start && old.at(-1 - end) === wanted.at(-1 - end)) end++;
  const [from, to] = [start, old.length - end].map((index) => text.posFromIndex(index));
  text.replaceRange(wanted.slice(start, wanted.length - end), from, to, "graph");
  return from.line;
}

export class Editor {
  #tabs = h("div.tabs", { role: "tablist" });
  #frame = h("div.editor");
  element = h("div", this.#tabs, this.#frame);
  // By path.
  #texts = new Map();
  // The paths of each change that can be undone, and redone. One on the graph can touch several files.
  #done = [];
  #undone = [];
  // While the texts are brought up to the draft: the paths that have changed so far.
  #following = null;

  // `onType` is given all the texts, and `onMove` a file's name and a line.
  constructor(draft, { onType, onMove }) {
    Object.assign(this, { draft, onType });
    const [undo, redo] = [() => this.undo(), () => this.redo()];
    const extraKeys = {
      "Ctrl-Z": undo,
      "Cmd-Z": undo,
      "Ctrl-Y": redo,
      "Shift-Ctrl-Z": redo,
      "Shift-Cmd-Z": redo,
      Tab: false,
      "Shift-Tab": false,
    };
    this.view = globalThis.CodeMirror(this.#frame, {
      lineNumbers: true,
      lineWrapping: true,
      screenReaderLabel: "The plan's text",
      extraKeys,
    });
    this.view.on(
      "cursorActivity",
      () => this.view.hasFocus() && onMove(this.#nameOf(this.path), this.view.getCursor().line + 1),
    );
    this.#tabs.onclick = ({ target }) => target.matches("button") && this.#open(target.value);
    this.#keepHistory(draft);
  }

  #keepHistory(draft) {
    const left = histories.get(draft.name);
    if (left?.texts === draft.texts) {
      [this.#done, this.#undone] = [left.done, left.undone];
      for (const [path, history] of left.changes) this.#add(path, draft.texts[path]).setHistory(history);
    }
    draft.signal.addEventListener("abort", () => {
      const changes = [...this.#texts].map(([path, text]) => [path, text.getHistory()]);
      histories.set(draft.name, { texts: draft.texts, changes, done: this.#done, undone: this.#undone });
    });
  }

  #nameOf(path) {
    return path || this.draft.file_name;
  }

  #pathOf(name) {
    return name === this.draft.file_name ? "" : name;
  }

  #add(path, value) {
    const text = globalThis.CodeMirror.Doc(value, "toml");
    text.on("historyAdded", () => {
      if (this.#following) this.#following.push(path);
      else this.#done.push([path]);
      this.#undone = [];
    });
    text.on("change", () => this.#following || this.onType({ ...this.draft.texts, [path]: text.getValue() }));
    this.#texts.set(path, text);
    return text;
  }

  // Brings the texts and their marks up to the draft.
  follow() {
    this.#following = [];
    for (const [path, value] of Object.entries(this.draft.texts)) {
      if (!this.#texts.has(path)) this.#add(path, value);
      else if (this.#texts.get(path).getValue() !== value)
        this.goTo(this.#nameOf(path), rewrite(this.#texts.get(path), value) + 1);
    }
    if (this.#following.length > 0) this.#done.push(this.#following);
    this.#following = null;
    this.#open(this.path ?? "");
    if (this.draft.checked) this.#mark(this.draft.checked.diagnostics);
  }

  #open(path) {
    if (this.path !== path) this.view.swapDoc(this.#texts.get(path));
    this.path = path;
    const tabs = [...this.#texts.keys()].map((value) => {
      const isChanged = this.draft.texts[value] !== this.draft.base[value];
      return h(
        "button",
        { value, role: "tab", ariaSelected: `${value === path}` },
        this.#nameOf(value),
        isChanged && " •",
      );
    });
    update(this.#tabs, tabs);
  }

  #mark(diagnostics) {
    for (const text of this.#texts.values()) for (const mark of text.getAllMarks()) mark.clear();
    for (const { file, line, column, severity, message } of diagnostics) {
      const text = this.#texts.get(this.#pathOf(file));
      const rest = text?.getLine(line - 1)?.slice(column - 1) ?? "";
      const [from, length] = [column - (rest ? 1 : 2), rest.match(/^[\w.]+/)?.[0].length ?? 1];
      const options = { className: `marked ${severity}`, attributes: { title: message } };
      text?.markText({ line: line - 1, ch: from }, { line: line - 1, ch: from + length }, options);
    }
  }

  // With a column, the cursor goes there too.
  goTo(name, line, column) {
    if (!this.#texts.has(this.#pathOf(name))) return;
    this.#open(this.#pathOf(name));
    this.shown?.text.removeLineClass(this.shown.line, "background", "shown");
    this.shown = { text: this.view.getDoc(), line: this.view.addLineClass(line - 1, "background", "shown") };
    const { top } = this.view.charCoords({ line: line - 1, ch: 0 }, "local");
    const view = this.view.getScrollInfo();
    if (top < view.top || top > view.top + view.clientHeight - 40)
      this.view.scrollTo(null, top - view.clientHeight / 3);
    if (column === undefined) return;
    this.view.focus();
    this.view.setCursor(line - 1, column - 1);
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  undo() {
    this.#travel(this.#done, this.#undone, "undo");
  }

  redo() {
    this.#travel(this.#undone, this.#done, "redo");
  }

  #travel(from, to, direction) {
    if (from.length === 0) return;
    to.push(from.pop());
    for (const path of to.at(-1)) {
      this.#open(path);
      this.view[direction]();
    }
  }
}
