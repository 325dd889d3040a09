// An agent's charts over time, and the controls that move through it.

import { bandOf, drawActions } from "./actions.js";
import { colourOf } from "./canvas.js";
import { address, card, h, swatch, update } from "./dom.js";
import { drawPlots } from "./plots.js";
import { drawRamps, KEY } from "./ramps.js";
import { number, seconds } from "./words.js";

const TICKS_SHOWN = 600;

export class TimeCard {
  // The names of the senses that have a chart.
  plotted = new Set();
  #window = [0, -1];

  #ramps = h("canvas.ramps", { role: "img", ariaLabel: "Activations over time" });
  #actions = h("canvas.actions", { role: "img", ariaLabel: "Actions over time" });
  #plots = h("div");
  #legend = h("div.bar.legend");
  #pause = h("button", { id: "pause", onclick: () => this.#toggle() });
  #slider = h("input.grow", {
    type: "range",
    ariaLabel: "Tick",
    oninput: () => this.timeline.seek(+this.#slider.value),
  });
  #clock = h("span.number", { id: "clock" });

  constructor(timeline) {
    this.timeline = timeline;
    const charts = h("div.charts", this.#ramps, this.#plots, this.#actions);
    charts.onclick = ({ target, offsetX }) => target.tickAt && timeline.seek(target.tickAt(offsetX));
    this.element = card("Time", charts, this.#legend, this.#controls());
    addEventListener("keydown", (event) => this.#onKey(event), { signal: timeline.signal });
  }

  #controls() {
    const jump = (id, text, title, ticks) => {
      const onclick = () => this.timeline.seek(this.timeline.tick + ticks(this.#tickRate()));
      return h("button.small", { id, title, onclick }, text);
    };
    const steps = [
      jump("back-far", "−10 s", "Ten seconds back", (rate) => -10 * rate),
      jump("back-second", "−1 s", "A second back (Shift and ←)", (rate) => -rate),
      jump("back", "−1", "A tick back (←)", () => -1),
      jump("on", "+1", "A tick on (→)", () => 1),
      jump("on-second", "+1 s", "A second on (Shift and →)", (rate) => rate),
    ];
    return h("div.bar.legend", this.#pause, h("span.steps", steps), this.#slider, this.#clock);
  }

  #tickRate() {
    return this.timeline.samples[0]?.detail.tick_rate ?? 30;
  }

  #onKey(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || event.altKey || event.target.matches("input, select")) return;
    event.preventDefault();
    this.timeline.seek(this.timeline.tick + direction * (event.shiftKey ? this.#tickRate() : 1));
  }

  #toggle() {
    const { world, agent, edit, held } = this.timeline;
    if (edit) location.hash = address({ world, agent });
    else if (held) this.timeline.goLive();
    else this.timeline.holdAt(this.timeline.tick);
  }

  drawControls() {
    const { tick, range, held, ticksBehind, recording, isLoading } = this.timeline;
    this.#pause.textContent = held ? "Go live" : "Pause";
    [this.#slider.min, this.#slider.max] = range;
    this.#slider.value = tick;
    const notes = [
      recording && `of ${number(recording[1])}`,
      ticksBehind > 0 && `${seconds(ticksBehind, this.#tickRate())} behind the game`,
    ];
    update(
      this.#clock,
      `tick ${number(tick ?? 0)}`,
      h(
        "span.faint",
        [...notes, isLoading && "loading"].filter(Boolean).map((it) => ` · ${it}`),
      ),
    );
  }

  drawCharts(now) {
    const { samples, tick, range, held } = this.timeline;
    // While it is held the picture stands still, until the cursor leaves it.
    if (
      !held ||
      tick < this.#window[0] ||
      tick > this.#window[1] ||
      this.#window[1] - this.#window[0] < TICKS_SHOWN - 1
    ) {
      const last = held ? Math.min(range[1], Math.max(range[0] + TICKS_SHOWN - 1, tick + TICKS_SHOWN / 2)) : tick;
      this.#window = [Math.max(range[0], last - TICKS_SHOWN + 1), last];
    }
    const shown = samples.filter((it) => it.tick >= this.#window[0] && it.tick <= this.#window[1]);
    const { drives, senses } = (now ?? shown.at(-1))?.outline ?? { drives: [], senses: [] };
    const colours = new Map(drives.map(({ title }, index) => [title, colourOf(index)]));
    const view = { ticks: this.#window, cursor: tick, colours };
    const ramps = drives.filter(({ arbiter }) => arbiter === "ramp").map(({ title }) => [title, colours.get(title)]);
    this.#ramps.hidden = ramps.length === 0;
    if (ramps.length > 0) drawRamps(this.#ramps, shown, { ...view, colours: ramps });
    drawPlots(
      this.#plots,
      senses.filter(({ name }) => this.plotted.has(name)),
      shown,
      view,
    );
    const layers = [...new Set(["", ...drives.map(({ layer }) => layer)])];
    drawActions(
      this.#actions,
      layers.map((layer) => bandOf(layer || "action", shown, layer)),
      view,
    );
    const legend = [...colours].map(([name, colour]) => h("span", swatch(colour), name));
    update(this.#legend, legend, h("span.grow"), ramps.length > 0 && h("span.faint", KEY));
  }
}
