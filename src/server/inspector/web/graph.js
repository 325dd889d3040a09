// A plan as a graph: a lane for each drive, in the order in which they count, with all that it can lead to.

import { h, update } from "./dom.js";
import { layOutWithin } from "./layout.js";

// A plan with more drives shows the steps only of those that run, or are opened.
const DRIVES_OPEN = 8;
// A lane shows the definitions nearest to its drive.
const CARDS_IN_A_LANE = 40;
// In pixels.
const TITLE_MIDDLE = 15;
const ROOM_FOR_A_SCROLLBAR = 20;
const SVG = "http://www.w3.org/2000/svg";

export const keyOf = ({ drive, node }) => `${drive} ${node.id}`;

export function inOrder(outline) {
  const layers = [...new Set(["", ...outline.drives.map(({ layer }) => layer)])];
  const byRank = ([, one], [, other]) =>
    layers.indexOf(one.layer) - layers.indexOf(other.layer) || other.priority - one.priority;
  return [...outline.drives.entries()].sort(byRank);
}

class Lane {
  element = h("div.lane");
  // Each with its place, and the elements that change.
  rows = [];
  #cards = new Map();
  #edges = [];

  constructor(outline, drive, isOpen) {
    Object.assign(this, { drive, isOpen });
    const node = outline.drives[drive];
    const tags = [`priority ${node.priority}`, node.arbiter];
    const head = this.#row({ kind: "drive", drive, node }, tags);
    if (node.target === null && node.runs !== node.title) head.title.append(h("span.faint", `› ${node.runs}`));
    if (node.target !== null)
      head.title.append(
        h("button.fold", { ariaExpanded: `${isOpen}`, title: "Show or hide its steps" }, isOpen ? "−" : "+"),
      );
    this.#card("drive", head.element);
    const pending = isOpen ? [["drive", head]] : [];
    for (const [from, row] of pending) {
      const { target } = row.place.node;
      if (target === null || (!this.#cards.has(target) && this.#cards.size > CARDS_IN_A_LANE)) continue;
      this.#edges.push({ from, row, to: target });
      if (!this.#cards.has(target))
        pending.push(...this.#definition(outline.definitions[target], target).map((it) => [target, it]));
    }
  }

  #definition(definition, number) {
    const { drive } = this;
    const head = this.#row({ kind: "definition", drive, node: definition }, [definition.kind]);
    const steps = definition.steps.map((node, position) =>
      this.#row({ kind: "step", drive, node, definition, position }, []),
    );
    this.#card(
      number,
      definition.is_inline ? null : head.element,
      steps.map(({ element }) => element),
    );
    return steps;
  }

  #row(place, tags) {
    const row = makeRow(place, tags);
    this.rows.push(row);
    return row;
  }

  #card(key, ...rows) {
    this.#cards.set(key, this.element.appendChild(h("div.box", ...rows)));
  }

  layOut(room) {
    const { corners, size, curve } = layOutWithin(room, this.#cards, this.#edges);
    for (const [key, { style }] of this.#cards) [style.left, style.top] = corners.get(key).map((it) => `${it}px`);
    [this.element.style.width, this.element.style.height] = size.map((it) => `${it}px`);

    const picture = document.createElementNS(SVG, "svg");
    for (const { from, row, to } of this.#edges) {
      const [[left, top], [x, y]] = [corners.get(from), corners.get(to)];
      const start = [left, top + row.element.offsetTop + TITLE_MIDDLE, this.#cards.get(from).offsetWidth];
      row.edge = picture.appendChild(document.createElementNS(SVG, "path"));
      row.edge.setAttribute("d", `${curve(start, [x, y + TITLE_MIDDLE])} m-6,-4 l6,4 l-6,4`);
      row.edge.classList.toggle("lit", row.element.classList.contains("lit"));
    }
    this.element.querySelector("svg")?.remove();
    this.element.prepend(picture);
  }
}

function makeRow(place, tags) {
  const { node, kind, position } = place;
  const clauses = node.clauses.map(({ key, value }) => h("code.clause", h("span.faint", key), value && ` ${value}`));
  const title = h("div.title", kind === "step" && h("span.faint", `${position + 1}`), h("b", node.title));
  title.append(...tags.map((tag) => h("span.tag", tag)));
  const status = h("div.status");
  const element = h(`div.node.${kind}`, { tabIndex: 0, role: "button" }, title, clauses, status);
  element.dataset.key = keyOf(place);
  return { place, element, title, clauses, status };
}

export class Graph {
  element = h("div.graph");
  #outline;
  #lanes = [];
  #rules = [];
  // By name: the drives that someone has opened or closed.
  #chosen = new Map();
  #running = [];
  #resized = new ResizeObserver((boxes) =>
    this.#layOut(this.#lanes.filter(({ element }) => boxes.some(({ target }) => target.parentNode === element))),
  );
  selected = null;

  constructor(onSelect, signal) {
    const choose = ({ target }) => {
      const row = this.rows.find(({ element }) => element.contains(target));
      if (row && target.matches(".fold")) {
        this.#chosen.set(row.place.node.title, target.ariaExpanded !== "true");
        this.#build();
      }
      if (row) onSelect(this.select(keyOf(row.place)));
    };
    this.element.onclick = choose;
    this.element.onkeydown = (event) => event.key === "Enter" && event.target.matches(".node") && choose(event);
    addEventListener("resize", () => this.#layOut(this.#lanes), { signal });
  }

  #layOut(lanes) {
    const room = this.element.offsetWidth - ROOM_FOR_A_SCROLLBAR;
    for (const lane of lanes) lane.layOut(room);
  }

  get rows() {
    return [...this.#rules, ...this.#lanes.flatMap(({ rows }) => rows)];
  }

  get place() {
    return this.rows.find(({ place }) => keyOf(place) === this.selected)?.place;
  }

  // `running` names the drives that must be open.
  show(outline, running = []) {
    const isNew = outline !== this.#outline;
    [this.#outline, this.#running] = [outline, running];
    if (isNew || this.#lanes.some(({ drive, isOpen }) => isOpen !== this.#isOpen(drive))) this.#build();
  }

  #isOpen(drive) {
    const { drives } = this.#outline;
    return (
      this.#chosen.get(drives[drive].title) ??
      (drives.length <= DRIVES_OPEN || this.#running.includes(drives[drive].title))
    );
  }

  #build() {
    const outline = this.#outline;
    this.#rules = outline.rules.map((node) => makeRow({ kind: "rule", drive: null, node }, []));
    this.#lanes = inOrder(outline).map(([drive]) => new Lane(outline, drive, this.#isOpen(drive)));
    const parts = this.#lanes.map(({ drive, element, isOpen }, index) => {
      const [{ layer }, before] = [outline.drives[drive], outline.drives[this.#lanes[index - 1]?.drive]];
      element.classList.toggle("folded", !isOpen);
      return [layer !== (before?.layer ?? "") && h("h3", `Layer ${layer}`), element];
    });
    const rules = this.#rules.map(({ element }) => h("div.box", element));
    const { scrollTop } = this.element;
    this.element.replaceChildren(h("div.lanes", parts, rules.length > 0 && [h("h3", "Rules"), h("div.rules", rules)]));
    this.#resized.disconnect();
    this.#layOut(this.#lanes);
    for (const box of this.element.querySelectorAll(".lane > .box")) this.#resized.observe(box);
    this.element.scrollTop = scrollTop;
    this.select(this.selected);
  }

  // Returns its place.
  select(key) {
    this.selected = key;
    for (const { place, element } of this.rows) element.classList.toggle("selected", keyOf(place) === key);
    return this.place;
  }

  // Scrolls the graph, and not the page.
  reveal(key) {
    const row = this.rows.find(({ place }) => keyOf(place) === key)?.element.getBoundingClientRect();
    const view = this.element.getBoundingClientRect();
    if (row && (row.top < view.top || row.bottom > view.bottom))
      this.element.scrollTop += row.top - view.top - view.height / 3;
  }

  // `statusOf` gives a place's kind, words and gauges, and `truthOf` whether a clause holds, if it is a condition.
  light(statusOf, truthOf) {
    for (const row of this.rows) {
      const { kind, words, gauges = [] } = statusOf(row.place);
      for (const it of ["lit", "passed", "waiting", "ran", "idle", "error", "warning"])
        row.element.classList.toggle(it, it === kind);
      row.edge?.classList.toggle("lit", kind === "lit");
      update(
        row.status,
        gauges.map((text) => h("span.gauge", text)),
        words,
      );
      row.clauses.forEach((element, index) => {
        element.dataset.holds = truthOf?.(row.place.node.clauses[index]) ?? "";
      });
    }
    // A row that has grown stays so, or the graph would jump on every tick.
    const heights = truthOf ? this.rows.map(({ status }) => [status, status.offsetHeight]) : [];
    for (const [status, height] of heights) status.style.minHeight = `${height}px`;
  }
}
