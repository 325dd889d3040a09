// The keys of the node that is picked on the graph, and the buttons that add, move and remove it.

import { nameOf } from "./details.js";
import { h } from "./dom.js";
import { inOrder, keyOf } from "./graph.js";

// In milliseconds.
const TYPING_PAUSE = 300;
// These hold tables, whose entries have names of the designer's own.
const TABLES = ["with", "set"];

function kindOf({ kind, node, definition }) {
  if (kind === "step") return node.address.step === null ? "drive" : `${definition.kind}_step`;
  return kind === "definition" ? node.kind : kind;
}

export class Form {
  element = h("div", { id: "form" });
  #shown = null;

  // `change` is given a function that makes the changes, and one that says which node to pick afterwards.
  constructor({ graph, draft, completion, change }) {
    Object.assign(this, { graph, draft, completion, change });
  }

  follow() {
    const place = this.graph.place;
    const isBeingTyped =
      this.element.contains(document.activeElement) && document.activeElement.matches("textarea, input");
    const shown = JSON.stringify([this.graph.selected, place?.node.keys, place?.node.address]);
    if (shown === this.#shown || (isBeingTyped && this.pickedFor === this.graph.selected)) return;
    [this.#shown, this.pickedFor] = [shown, this.graph.selected];
    if (!place?.node.keys) {
      const why = place ? "A .lap file is changed in its text." : "Click a drive, a step or a rule to change it.";
      return this.element.replaceChildren(h("p.faint", why));
    }
    this.rows = h("div.keys");
    this.element.replaceChildren(
      h("div.bar", h("b.grow", nameOf(place)), this.#moves(place)),
      this.rows,
      this.#adders(place),
    );
    for (const [key, value] of place.node.keys) this.#addRow(key, value);
  }

  // A drive's address changes with its name, so it is looked up when the change is sent.
  #addressOf(picked) {
    return this.graph.rows.find(({ place }) => keyOf(place) === picked)?.place.node.address;
  }

  #set(picked, key, value) {
    this.change(() => [{ set: { at: this.#addressOf(picked), key, value } }]);
  }

  #addRow(key, value) {
    const [picked, field] = [this.graph.selected, h("div.field")];
    field.dataset.key = key;
    let timer;
    const onclick = () => {
      clearTimeout(timer);
      row.remove();
      this.#set(picked, key, null);
    };
    const title = this.completion.keysOf(kindOf(this.graph.place))[key.split(".")[0]]?.description ?? "";
    const row = h(
      "div.key",
      h("code", { title }, key),
      field,
      h("button.small", { onclick, ariaLabel: `Remove ${key}` }, "✕"),
    );
    this.rows.append(row);
    const extraKeys = { Enter: () => {}, Tab: false, "Shift-Tab": false };
    const editor = globalThis.CodeMirror(field, {
      value,
      mode: null,
      lineWrapping: true,
      screenReaderLabel: key,
      extraKeys,
    });
    this.completion.attach(editor, key);
    editor.on("change", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.#set(picked, key, editor.getValue()), TYPING_PAUSE);
    });
    return editor;
  }

  #moves(place) {
    const button = (id, text, title, onclick, disabled) => h("button.small", { id, title, onclick, disabled }, text);
    const move = (by) => this.#move(place, by);
    const remove = () =>
      this.change(
        () => [{ remove: { at: place.node.address } }],
        () => null,
      );
    return [
      ["drive", "step"].includes(place.kind) && [
        button("up", "↑", "Move it up", () => move(-1), !this.#neighbour(place, -1)),
        button("down", "↓", "Move it down", () => move(1), !this.#neighbour(place, 1)),
      ],
      button("remove", "Remove", "Remove it from the plan", remove, kindOf(place) === "drive" && place.kind === "step"),
    ];
  }

  #neighbour({ kind, node, definition, position }, by) {
    if (kind === "step") return definition.steps[position + by];
    const rivals = inOrder(this.draft.outline)
      .filter(([, { layer }]) => layer === node.layer)
      .map(([, drive]) => drive);
    return rivals[rivals.findIndex(({ id }) => id === node.id) + by];
  }

  // Drives stand in the order of their priorities, and only then of the file.
  #move(place, by) {
    const [one, other] = [place.node, this.#neighbour(place, by)];
    const priority = (of, from) => ({ set: { at: of.address, key: "priority", value: `${from.priority}` } });
    const isByPriority = place.kind === "drive" && one.priority !== other.priority;
    const changes = isByPriority
      ? [priority(one, other), priority(other, one)]
      : [{ swap: { at: one.address, with: other.address } }];
    this.change(
      () => changes,
      place.kind === "step" ? (it) => it.drive === place.drive && it.node.id === other.id : driveCalled(one.title),
    );
  }

  #adders(place) {
    const known = Object.keys(this.completion.keysOf(kindOf(place))).filter((key) => key !== "steps");
    const ramp = Object.keys(this.completion.keysOf("ramp")).map((key) => `ramp.${key}`);
    const keys = known.flatMap((key) => (key === "ramp" ? ramp : TABLES.includes(key) ? `${key}.NAME` : key));
    const options = keys
      .filter((key) => place.node.keys.every(([had]) => had !== key))
      .map((value) => h("option", { value }));
    const addKey = adder("key", "Add a key", (key) => this.#addRow(key, "").focus());
    addKey.firstChild.setAttribute("list", "keys");
    addKey.append(h("datalist", { id: "keys" }, options));
    const addStep = adder("step", place.kind === "step" ? "Add a step after it" : "Add a step", (name) => {
      const [{ drive, definition, position }, target] = [place, this.draft.outline.definitions[place.node.target]];
      // A drive that runs a definition has its steps there.
      const at = place.kind === "drive" && target && !target.is_inline ? target.address : place.node.address;
      const isAdded = (it) =>
        it.drive === drive &&
        it.node.title === name &&
        (!definition || (it.definition?.title === definition.title && it.position === position + 1));
      this.change(() => [{ add_step: { at, name } }], isAdded);
    });
    return h("div.bar.adders", addKey, place.kind !== "rule" && addStep);
  }
}

export const driveCalled = (name) => (place) => place.kind === "drive" && place.node.title === name;

// A field for a name, and its button.
export function adder(what, text, add) {
  const input = h("input", {
    id: `new-${what}`,
    type: "text",
    required: true,
    size: 12,
    placeholder: what,
    ariaLabel: `The new ${what}`,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const name = input.value.trim();
    input.value = "";
    input.blur();
    add(name);
  };
  return h("form.steps", { onsubmit }, input, h("button", text));
}
