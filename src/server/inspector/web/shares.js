// The share of agents in each behaviour, stacked, over the time that the page has been open.

import { begin, colourOf, marks, NEUTRAL, write } from "./canvas.js";
import { h, offer, swatch, update } from "./dom.js";
import { behaviourName, number } from "./words.js";

const SAMPLES_KEPT = 600;
// With more actions than this, they are told apart only on request.
const ACTIONS_AT_A_GLANCE = 16;
const [LEFT, TOP] = [44, 8];

export class Shares {
  #samples = [];
  // By key, for the present choice of plan and grain. Each keeps its colour while that lasts.
  #series = new Map();
  #bands = [];
  #plan = h("select", { id: "shares-plan", ariaLabel: "Which plan the chart shows", onchange: () => this.#regroup() });
  #grain = h("select", { ariaLabel: "What the chart tells apart", onchange: () => this.#regroup(true) });
  #canvas = h("canvas.shares", { role: "img", ariaLabel: "The share of agents in each behaviour over time" });
  #legend = h("div.legend.entries");
  element = h(
    "div",
    h("div.bar.filters", this.#plan, this.#grain, h("span.faint", "Click a behaviour to list its agents.")),
    this.#canvas,
    this.#legend,
  );

  // `onPick` is given a plan, and a drive or an action or both.
  constructor(onPick) {
    this.#legend.onclick = ({ target }) => {
      const series = this.#series.get(target.closest("button")?.value);
      if (series) onPick(series.filter);
    };
    this.#canvas.onclick = (event) => this.#seriesAt(event) && onPick(this.#seriesAt(event).filter);
    this.#canvas.onmousemove = (event) => {
      this.#canvas.title = this.#seriesAt(event)?.name ?? "";
    };
    offer(this.#grain, [
      ["drive", "by drive"],
      ["action", "by action"],
    ]);
  }

  // Undefined for a behaviour of another plan than the chosen one.
  seriesOf({ plan, drive, action, status }) {
    if (this.#plan.value && this.#plan.value !== plan) return undefined;
    const filter = { plan, drive, action: drive ? (this.#grain.value === "action" ? action : "") : status };
    const key = JSON.stringify(filter);
    if (!this.#series.has(key)) {
      const name = `${this.#plan.options.length > 2 && !this.#plan.value ? `${plan}: ` : ""}${behaviourName({ status, drive, action: filter.action || drive })}`;
      this.#series.set(key, { key, filter, name, colour: drive ? colourOf(this.#series.size) : NEUTRAL });
    }
    return this.#series.get(key);
  }

  add(world, headcounts) {
    // A world that was loaded again has gone back in time.
    this.#samples = this.#samples.filter(({ tick }) => tick < world.tick).slice(1 - SAMPLES_KEPT);
    this.#samples.push({ tick: world.tick, headcounts });
    offer(this.#plan, [["", "All plans"], ...world.plans.map(({ name }) => [name, name])]);
    this.#plan.hidden = world.plans.length < 2;
    if (this.#series.size === 0) this.#regroup();
    else this.#draw();
  }

  #regroup(keepsGrain) {
    const shown = this.#samples.at(-1).headcounts.filter(({ plan }) => [plan, ""].includes(this.#plan.value));
    if (!keepsGrain) this.#grain.value = shown.length > ACTIONS_AT_A_GLANCE ? "drive" : "action";
    this.#series.clear();
    for (const sample of this.#samples) sample.counts = null;
    this.#draw();
  }

  #countsOf(sample) {
    if (sample.counts) return sample.counts;
    Object.assign(sample, { counts: new Map(), total: 0 });
    for (const [series, agents] of sample.headcounts
      .map((it) => [this.seriesOf(it), it.agents])
      .filter(([series]) => series)) {
      sample.counts.set(series, (sample.counts.get(series) ?? 0) + agents);
      sample.total += agents;
    }
    return sample.counts;
  }

  #seriesAt({ offsetX, offsetY }) {
    const pen = this.#canvas.getContext("2d");
    return this.#bands.find(({ shape }) =>
      pen.isPointInPath(shape, offsetX * devicePixelRatio, offsetY * devicePixelRatio),
    )?.series;
  }

  #draw() {
    for (const sample of this.#samples.toReversed()) this.#countsOf(sample);
    const { counts, total } = this.#samples.at(-1);
    const ordered = [...this.#series.values()].sort((one, other) => one.key.localeCompare(other.key));
    const entries = ordered.map((series) => {
      const agents = counts.get(series) ?? 0;
      const share = h("span.faint.number", `${number((100 * agents) / total, 1)}% (${number(agents)})`);
      return h("button.entry", { value: series.key }, swatch(series.colour), h("span.grow", series.name), share);
    });
    update(this.#legend, total > 0 ? entries : h("p.empty", "There are no agents."));
    this.#canvas.hidden = this.#samples.every((sample) => sample.total === 0);
    this.#stack(ordered.reverse());
  }

  #stack(ordered) {
    const { pen, width, height, faint } = begin(this.#canvas);
    const bottom = height - 22;
    const [first, last] = [this.#samples[0].tick, this.#samples.at(-1).tick];
    const x = (tick) => LEFT + ((width - LEFT) * (tick - first)) / (last - first || 1);
    const y = (share) => bottom - share * (bottom - TOP);
    const samples = first === last ? [this.#samples[0], { ...this.#samples[0], tick: first + 1 }] : this.#samples;
    let below = samples.map(() => 0);
    this.#bands = ordered.map((series) => {
      const above = samples.map(({ counts, total }, index) => below[index] + (counts.get(series) ?? 0) / (total || 1));
      const edge = (shares) => shares.map((share, index) => [x(samples[index].tick), y(share)]);
      const shape = new Path2D();
      for (const point of [...edge(above), ...edge(below).reverse()]) shape.lineTo(...point);
      pen.fillStyle = series.colour;
      pen.fill(shape);
      below = above;
      return { series, shape };
    });
    for (const percent of [0, 25, 50, 75, 100]) write(pen, `${percent}%`, [LEFT - 8, y(percent / 100)], faint, "right");
    for (const tick of marks(first, last, width / 130).filter(
      (mark) => Number.isInteger(mark) && x(mark) < width - 40,
    )) {
      write(pen, `tick ${number(tick)}`, [x(tick), height - 8], faint, "center");
    }
  }
}
