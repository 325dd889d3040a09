// One agent, live or on any tick that is kept.

import { bandOf, drawActions } from "./actions.js";
import { Breakpoints } from "./breakpoints.js";
import { colourOf } from "./canvas.js";
import { details, nameOf, truthOf } from "./details.js";
import { address, card, h, link, offer, prose, swatch, update } from "./dom.js";
import { tried } from "./foresight.js";
import { Graph, keyOf } from "./graph.js";
import { drawPlots } from "./plots.js";
import { drawRamps, KEY } from "./ramps.js";
import { statusOf } from "./reasons.js";
import { news, queues, senses } from "./state.js";
import { TestMaker } from "./tests.js";
import { Timeline } from "./timeline.js";
import { behaviourName, number, seconds, sentence, withArguments } from "./words.js";

const TICKS_SHOWN = 600;
// In milliseconds. A live page is drawn no more often.
const LIVE_PAUSE = 100;

const doing = (decision) => withArguments(behaviourName(decision), decision.arguments);

class AgentPage {
  #isDrawDue = false;
  #window = [0, -1];
  #plotted = new Set();
  #followed = null;

  #heading = h("div.bar");
  #notice = h("div", { id: "notice" });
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
  #details = h("div", { id: "details" });
  #senses = h("div", { id: "senses" });
  #news = h("div", { id: "news" });
  #queues = h("div", { id: "queues" });
  #graph = new Graph(() => this.redraw());
  #trigger = h("select", { id: "trigger", ariaLabel: "What the breakpoint is on", onchange: () => this.redraw() });
  #condition = h("input.grow", {
    id: "condition",
    type: "text",
    ariaLabel: "A condition",
    placeholder: "health < 20",
    required: true,
  });
  #scope = h("select", { id: "scope", ariaLabel: "Whom the breakpoint is for" });
  #nextHit = h("button", { id: "next-hit", type: "button", onclick: () => this.#findHit() }, "Go to the next hit");

  constructor(page, place, signal) {
    const edit = place.edit && tried.get(place.world);
    Object.assign(this, { place, signal, breakpoints: new Breakpoints(place.world, signal, place.agent) });
    this.timeline = new Timeline({ ...place, edit }, signal, () => this.redraw());
    this.tests = new TestMaker(this.timeline);
    const charts = h("div.charts", this.#ramps, this.#plots, this.#actions);
    charts.onclick = ({ target, offsetX }) => target.tickAt && this.timeline.seek(target.tickAt(offsetX));
    this.#news.onclick = ({ target }) => target.matches("button") && this.timeline.seek(+target.value);
    this.#senses.onclick = ({ target }) => {
      if (target.matches("button") && !this.#plotted.delete(target.name)) this.#plotted.add(target.name);
      this.redraw();
    };
    this.time = card("Time", charts, this.#legend, this.#controls());
    const why = h("div.stack", card("Why", this.#details), this.#queues, card("Senses and memory", this.#senses));
    this.body = h(
      "div.stack",
      h("div.wide-left", h("div.stack", card("Plan", this.#graph.element)), why),
      this.#tools(edit),
    );
    page.append(this.#heading, this.#notice, this.time, this.body);
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    addEventListener("resize", () => this.redraw(), { signal });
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

  #tools(isEdited) {
    const onsubmit = (event) => {
      event.preventDefault();
      this.#addBreakpoint();
    };
    const add = h("button", { id: "break" }, "Add");
    const form = h("form.bar", { onsubmit }, this.#trigger, this.#condition, this.#scope, add, this.#nextHit);
    const tools = isEdited
      ? []
      : [card("Breakpoints", form, this.breakpoints.element), card("Test", this.tests.element)];
    return h("div.columns", card("Events, signals and messages", this.#news), tools);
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
    if (this.timeline.edit) location.hash = address({ world: this.place.world, agent: this.place.agent });
    else if (this.timeline.held) this.timeline.goLive();
    else this.timeline.holdAt(this.timeline.tick);
  }

  #triggers() {
    const place = this.#graph.place;
    const step = place?.kind === "step" && [place.definition.title, place.position];
    return {
      ...(place?.kind === "drive" && { drive: [{ drive: place.node.title }, `${place.node.title} takes control`] }),
      ...(step && { taken: [{ taken: step }, `${nameOf(place)} is taken`] }),
      ...(step && { passed: [{ passed_over: step }, `${nameOf(place)} is passed over`] }),
      condition: [{ condition: this.#condition.value }, "A condition comes to hold"],
    };
  }

  #addBreakpoint() {
    const [on, words] = this.#triggers()[this.#trigger.value];
    const agent = this.#scope.value === "one" ? this.place.agent : null;
    this.breakpoints.add({
      plan: this.timeline.now.plan,
      on,
      words: on.condition ? `\`${on.condition}\`` : words,
      agent,
    });
  }

  #findHit() {
    this.breakpoints.search({ hold: this.timeline.held.hold, after: this.timeline.tick });
  }

  redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    const draw = () => {
      this.#isDrawDue = false;
      if (!this.signal.aborted) this.#draw();
    };
    setTimeout(draw, this.timeline.held ? 10 : LIVE_PAUSE);
  }

  // The address of a held tick can be given to someone else.
  #here() {
    const { held, edit } = this.timeline;
    return { world: this.place.world, agent: this.place.agent, hold: held?.hold, tick: held?.tick, edit: edit && 1 };
  }

  #draw() {
    const { now, held, range } = this.timeline;
    if (this.wasHeld !== Boolean(held)) this.breakpoints.arm(!held);
    this.wasHeld = Boolean(held);
    if (location.hash !== address(this.#here())) history.replaceState(null, "", address(this.#here()));
    this.#drawHeading(now);
    [this.time.hidden, this.body.hidden] = [!range, !now];
    if (range) this.#drawControls();
    // A held tick does not change as the game goes on.
    const state = held && [
      now,
      held.samples,
      held.tick,
      this.#graph.selected,
      innerWidth,
      this.#plotted.size,
      this.#trigger.value,
    ];
    if (range && !(state && this.drawn?.every((it, index) => it === state[index]))) {
      this.#drawCharts(now);
      if (now) this.#describe(now);
    }
    this.drawn = state;
    this.#nextHit.hidden = !held?.hold || this.breakpoints.active.length === 0;
  }

  #drawHeading(now) {
    const { absence, noPast, isLoading, held, edit, samples } = this.timeline;
    const known = now ?? samples.at(-1);
    const planLink =
      known &&
      link(`${known.plan}${edit ? "" : ` v${known.plan_version}`}`, { ...this.#here(), edit: null, plan: known.plan });
    update(
      this.#heading,
      h("h1", known?.label || `Agent ${this.place.agent}`),
      known?.label && h("span.faint", `#${this.place.agent}`),
      now && h("span.tag.on", { id: "doing" }, doing(now)),
      now?.layers.map((decision) => h("span.tag.layer", `${decision.layer}: ${doing(decision)}`)),
      now?.paused && h("b.warning", "Paused by the game"),
      h("span.grow"),
      planLink && h("span", "Edit ", planLink),
    );
    const hit = held && `${held.tick}` === this.place.tick && this.breakpoints.all[this.place.hit];
    const notices = [
      edit && "This is what would have happened with your edit",
      hit && `Held by a breakpoint: ${hit.words}`,
      !now && (isLoading || !(held || absence)) && "Working out its past",
      !now && held && !isLoading && !noPast && `It was not in the world on tick ${number(held.tick)}`,
      absence && !this.timeline.recording && `Now, ${absence}`,
      noPast && (held || !now) && `Only what this page has seen can be shown, since ${noPast}`,
      now &&
        !now.detail.saw_the_tick &&
        "Nobody was watching this tick, so the steps' reasons are for the state that it left",
    ];
    update(
      this.#notice,
      notices.filter(Boolean).map((text) => h("p.notice", prose(sentence(text)))),
    );
    this.#notice.hidden = !this.#notice.firstChild;
  }

  #drawControls() {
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

  #drawCharts(now) {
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
      senses.filter(({ name }) => this.#plotted.has(name)),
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

  #describe(now) {
    const { samples } = this.timeline;
    this.#graph.show(
      now.outline,
      [now, ...now.layers].map(({ drive }) => drive),
    );
    this.#graph.light(
      (place) => statusOf(place, now, samples),
      (clause) => truthOf(clause, now),
    );
    // Until someone picks a node, the page follows the main layer's action.
    const lit = this.#graph.rows.filter(
      ({ place, element }) => element.matches(".lit") && now.drives[place.drive]?.layer === "",
    );
    const place = this.#graph.place ?? lit.at(-1)?.place ?? this.#graph.rows.at(-1).place;
    if (!this.#graph.place && this.#followed !== keyOf(place)) this.#graph.reveal(keyOf(place));
    this.#followed = keyOf(place);
    update(
      this.#details,
      details(place, now, samples),
      !this.#graph.place && h("p.faint", "Click any drive, step or rule to see its values."),
    );
    update(this.#senses, senses(now, this.#plotted));
    update(this.#news, news(samples, now));
    update(this.#queues, now.detail.queues.length > 0 && card("Slots", queues(now, this.#here())));
    this.#queues.hidden = now.detail.queues.length === 0;

    const triggers = Object.entries(this.#triggers()).map(([value, [, words]]) => [value, words]);
    offer(this.#trigger, triggers, this.offeredFor === this.#graph.selected ? undefined : triggers[0][0]);
    this.offeredFor = this.#graph.selected;
    this.#condition.hidden = this.#condition.disabled = this.#trigger.value !== "condition";
    offer(this.#scope, [
      ["one", "for this agent"],
      ["any", `for any ${now.plan}`],
    ]);
    this.tests.follow(now);
  }
}

export async function showAgent(page, place, signal) {
  await new AgentPage(page, place, signal).timeline.start(place);
}
