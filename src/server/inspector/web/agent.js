// One agent, live, with its last few minutes to scrub through.

import { get, lines, repeat } from "./api.js";
import { colourOf } from "./canvas.js";
import { activation, behaviourName, card, h, link, number, report, swatch, table, update } from "./dom.js";
import { drawRamps, KEY } from "./ramps.js";
import { reason } from "./reasons.js";
import { tree } from "./tree.js";

// Ten minutes at 30 Hz.
const SAMPLES_KEPT = 18000;
const SAMPLES_SHOWN = 600;

const idName = (id) => (id === "0" ? "nobody" : `#${id}`);

function doing(decision) {
  const passed = decision.arguments.map(({ name, id, text, number }) => {
    return `${name} ${id === undefined ? (text ?? number) : idName(id)}`;
  });
  return behaviourName(decision) + (passed.length > 0 ? ` (${passed.join(", ")})` : "");
}

class AgentPage {
  // The page's own history, and while paused, the copy that is being scrubbed.
  #live = [];
  #paused = null;
  #isDrawDue = false;
  #shown = [];
  #sampleAt = () => null;

  #heading = h("div.bar");
  #canvas = h("canvas.ramps", { role: "img", ariaLabel: "Activations and actions over time" });
  #legend = h("div.bar.legend");
  #button = h("button", { id: "pause", onclick: () => this.#pause(!this.#paused) }, "Pause");
  #slider = h("input.grow", { type: "range", ariaLabel: "Time", min: 0, oninput: () => this.#pause(true) });
  #clock = h("span.number", { id: "clock" });
  #drives = h("div", { id: "drives" });
  #senses = h("div");
  #tree = h("div");
  #body = h("div.stack");
  #wait = h("p.card.faint", "Waiting for this agent's first tick.");

  constructor(page, world, agent) {
    Object.assign(this, { world, agent });
    this.#canvas.onclick = ({ offsetX }) => this.#seek(this.#sampleAt(offsetX));
    update(this.#heading, h("h1", `Agent ${agent}`));
    page.append(this.#heading, this.#wait);
    this.#body.append(
      card(
        "Ramps and actions",
        this.#canvas,
        this.#legend,
        h("div.bar.legend", this.#button, this.#slider, this.#clock),
      ),
      h(
        "div.wide-left",
        h("div.stack", card("Why", this.#drives), card("Senses", this.#senses)),
        card("Plan", this.#tree),
      ),
    );
  }

  add(sample) {
    // A world that was loaded again has gone back in time.
    while (this.#live.at(-1)?.tick >= sample.tick) this.#live.pop();
    this.#live.push(sample);
    this.#wait.replaceWith(this.#body);
    if (this.#live.length > SAMPLES_KEPT * 1.1) this.#live = this.#live.slice(-SAMPLES_KEPT);
    this.redraw();
  }

  #pause(isPaused) {
    if (isPaused !== Boolean(this.#paused)) this.#paused = isPaused ? this.#live.slice(0, +this.#slider.max + 1) : null;
    this.#button.textContent = isPaused ? "Go live" : "Pause";
    this.redraw();
  }

  #seek(sample) {
    if (!sample) return;
    this.#pause(true);
    this.#slider.value = this.#paused.indexOf(sample);
  }

  redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      if (this.#live.length > 0) this.#draw();
    });
  }

  #draw() {
    const samples = this.#paused ?? this.#live;
    this.#slider.max = samples.length - 1;
    if (!this.#paused) this.#slider.value = this.#slider.max;
    const index = +this.#slider.value;
    const now = samples[index];
    // While paused the picture holds still, until the cursor leaves it.
    if (!this.#paused || !this.#shown.includes(now)) {
      const end = Math.min(samples.length, Math.max(SAMPLES_SHOWN, index + SAMPLES_SHOWN / 2));
      this.#shown = samples.slice(Math.max(0, end - SAMPLES_SHOWN), end);
    }
    const colours = new Map(now.drives.map(({ name }, place) => [name, colourOf(place)]));
    this.#sampleAt = drawRamps(this.#canvas, this.#shown, now, colours);

    const planLink = link(`${now.plan} v${now.plan_version}`, { world: this.world, agent: this.agent, plan: now.plan });
    update(
      this.#heading,
      h("h1", `Agent ${this.agent}`),
      h("span.tag.on", { id: "doing" }, doing(now)),
      now.layers.map((decision) => h("span.tag.layer", `${decision.layer}: ${doing(decision)}`)),
      now.paused && h("b.warning", "Paused by the game"),
      h("span.grow"),
      h("span", "Edit ", planLink),
    );
    update(
      this.#legend,
      [...colours].map(([name, colour]) => h("span", swatch(colour), name)),
      h("span.grow"),
      h("span.faint", KEY),
    );
    const behind = this.#live.at(-1).tick - now.tick;
    update(
      this.#clock,
      `tick ${number(now.tick)}`,
      this.#paused && h("span.faint", `, ${number(behind)} behind the game`),
    );
    this.#describe(now, colours);
  }

  #describe(now, colours) {
    const drives = now.drives.map((drive) => [
      h("span.number", swatch(colours.get(drive.name)), h("b", drive.name)),
      drive.activation > 0 ? activation(drive.activation) : "–",
      reason(drive, now),
    ]);
    update(this.#drives, table(["Drive", "#Activation", ""], drives, ""));
    const senses = now.outline.senses.map(({ name, choices }) => [
      name,
      choices[now.senses[name]] ?? `${now.senses[name]}`,
    ]);
    senses.push(...Object.entries(now.ids).map(([name, id]) => [name, idName(id)]));
    update(this.#senses, table(["Sense", "#Value"], senses, "The plan has no senses."));
    update(this.#tree, tree(now.outline, now));
  }
}

export async function showAgent(page, world, agent, signal) {
  const view = new AgentPage(page, world, agent);
  addEventListener("resize", () => view.redraw(), { signal });
  const outlines = new Map();
  await repeat(2000, signal, async () => {
    for await (const sample of lines("watch", { name: world, agent }, signal)) {
      if (sample.ended) throw new Error(sample.ended);
      const key = `${sample.plan_version} ${sample.plan}`;
      if (!outlines.has(key))
        outlines.set(key, (await get("plan", { name: sample.plan, version: sample.plan_version }, signal)).outline);
      report(null);
      view.add({ ...sample, outline: outlines.get(key) });
    }
  });
}
