// One agent, live or on any tick that is kept.

import { Breakpoints } from "./breakpoints.js";
import { details, truthOf } from "./details.js";
import { address, card, h, link, prose, update } from "./dom.js";
import { tried } from "./foresight.js";
import { Graph, keyOf } from "./graph.js";
import { statusOf } from "./reasons.js";
import { news, queues, senses } from "./state.js";
import { TestMaker } from "./tests.js";
import { TimeCard } from "./time.js";
import { Timeline } from "./timeline.js";
import { TriggerForm } from "./triggers.js";
import { behaviourName, number, sentence, withArguments } from "./words.js";

// In milliseconds. A live page is drawn no more often.
const LIVE_PAUSE = 100;

const doing = (decision) => withArguments(behaviourName(decision), decision.arguments);

class AgentPage {
  #isDrawDue = false;
  #followed = null;
  #hash = location.hash;

  #heading = h("div.bar");
  #notice = h("div", { id: "notice" });
  #details = h("div", { id: "details" });
  #senses = h("div", { id: "senses" });
  #news = h("div", { id: "news" });
  #queues = h("div", { id: "queues" });
  #graph;

  constructor(page, place, signal) {
    const edit = place.edit && tried.get(place.world);
    Object.assign(this, { place, signal, breakpoints: new Breakpoints(place.world, signal, place.agent) });
    this.timeline = new Timeline({ ...place, edit }, signal, () => this.redraw());
    this.#graph = new Graph(() => this.redraw(), signal);
    this.tests = new TestMaker(this.timeline);
    this.time = new TimeCard(this.timeline);
    this.triggers = new TriggerForm(this.timeline, this.breakpoints);
    this.#news.onclick = ({ target }) => target.matches("button") && this.timeline.seek(+target.value);
    this.#senses.onclick = ({ target }) => {
      const { plotted } = this.time;
      if (target.matches("button") && !plotted.delete(target.name)) plotted.add(target.name);
      this.redraw();
    };
    const why = h("div.stack", card("Why", this.#details), this.#queues, card("Senses and memory", this.#senses));
    this.body = h(
      "div.stack",
      h("div.wide-left", h("div.stack", card("Plan", this.#graph.element)), why),
      this.#tools(edit),
    );
    page.append(this.#heading, this.#notice, this.time.element, this.body);
    addEventListener("resize", () => this.redraw(), { signal });
  }

  #tools(isEdited) {
    const tools = isEdited
      ? []
      : [card("Breakpoints", this.triggers.element, this.breakpoints.element), card("Test", this.tests.element)];
    return h("div.columns", card("Events, signals and messages", this.#news), tools);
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

  #showAddress() {
    // A link that has just been followed changes the address some time before this page is told to stop.
    if (location.hash !== this.#hash || this.#hash === address(this.#here())) return;
    history.replaceState(null, "", address(this.#here()));
    this.#hash = location.hash;
  }

  #draw() {
    const { now, held, range } = this.timeline;
    if (this.wasHeld !== Boolean(held)) this.breakpoints.arm(!held);
    this.wasHeld = Boolean(held);
    this.#showAddress();
    this.#drawHeading(now);
    [this.time.element.hidden, this.body.hidden] = [!range, !now];
    if (range) this.time.drawControls();
    // A held tick does not change as the game goes on.
    const state = held && [now, held.samples, held.tick, this.#graph.selected, innerWidth, this.time.plotted.size];
    if (range && !(state && this.drawn?.every((it, index) => it === state[index]))) {
      this.time.drawCharts(now);
      if (now) this.#describe(now);
    }
    this.drawn = state;
    this.triggers.offerNextHit();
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
    const lastTick = this.place.gone ? +this.place.tick : Infinity;
    const notices = [
      now?.tick === lastTick && "This is its last tick in the world",
      now?.tick > lastTick &&
        `This is a later agent with the same id. The one you opened left after tick ${number(lastTick)}`,
      edit &&
        `This is what would have happened with your edit${edit.sense ? `, and ${edit.sense.join(" held at ")}` : ""}`,
      hit && `Held by a breakpoint: ${hit.words}`,
      !now && (isLoading || !(held || absence)) && "Working out its past",
      !now && held && !isLoading && !noPast && `It was not in the world on tick ${number(held.tick)}`,
      absence && !this.timeline.recording && `Now, ${absence}`,
      noPast && (held || !now) && `Only what this page has seen can be shown: ${noPast}`,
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
    update(this.#senses, senses(now, this.time.plotted));
    update(this.#news, news(samples, now));
    update(this.#queues, now.detail.queues.length > 0 && card("Slots", queues(now, this.#here())));
    this.#queues.hidden = now.detail.queues.length === 0;
    this.triggers.follow(this.#graph, now);
    this.tests.follow(now);
  }
}

export async function showAgent(page, place, signal) {
  await new AgentPage(page, place, signal).timeline.start(place);
}
