// What a world's last minute would have been with an edit, and perhaps with a sense overridden.

import { bandOf, drawActions } from "./actions.js";
import { answer, get, relay, track } from "./api.js";
import { colourOf } from "./canvas.js";
import { h, link, offer, prose, table, update } from "./dom.js";
import { counted, number, seconds, sentence } from "./words.js";

// In milliseconds. It plays the whole minute twice, so it waits for the typing to end.
const TYPING_PAUSE = 700;

// By world: the edit that was last played, for an agent's page to show.
export const tried = new Map();

export class Foresight {
  #world = h("select", { ariaLabel: "World" });
  #sense = h("select", { id: "override", ariaLabel: "A sense to override" });
  #value = h("input", { id: "override-value", type: "text", size: 8, placeholder: "value", ariaLabel: "Its value" });
  #whom = h("select", { ariaLabel: "Whose sense" });
  #summary = h("p", { id: "foresight", role: "status" });
  #canvas = h("canvas.actions", {
    role: "img",
    ariaLabel: "The agent's actions as they were, and with the edit",
    hidden: true,
  });
  #tables = h("div.columns", { id: "changes" });
  #controls = h("div.bar.filters", { oninput: () => this.follow() }, this.#world, this.#sense, this.#value, this.#whom);
  element = h("div", this.#controls, this.#summary, this.#canvas, this.#tables);
  // By world: the number of the stretch that is held, so that each edit is tried on the same minute.
  #holds = new Map();

  constructor(draft, place, signal) {
    Object.assign(this, { draft, place, signal, nextTry: relay(signal) });
    if (place.hold) this.#holds.set(place.world, +place.hold);
    offer(this.#whom, [...(place.agent ? [["one", `for agent ${place.agent}`]] : []), ["all", "for all of this plan"]]);
  }

  async findWorlds() {
    const { worlds } = await get("home", {}, this.signal);
    const users = worlds.filter(({ plans, pulse }) => pulse && plans.some(({ name }) => name === this.draft.name));
    const names = this.place.world ? [this.place.world] : users.map(({ name }) => name);
    offer(
      this.#world,
      names.map((name) => [name, `In ${name}`]),
    );
    this.#world.hidden = names.length < 2;
    // Whoever comes back from a look at the edited run finds the sense still held.
    const last = tried.get(this.#world.value);
    if (last?.sense && last.file_name === this.draft.file_name && last.source === this.draft.edit.source) {
      [this.#sense.value, this.#value.value] = last.sense;
      this.#whom.value = last.agent && last.agent === this.place.agent ? "one" : "all";
    }
    this.follow();
  }

  follow() {
    const { draft } = this;
    const senses = draft.outline?.senses.map(({ name }) => [name, `With ${name} always`]) ?? [];
    offer(this.#sense, [["", "With the senses as they were"], ...senses]);
    this.#value.hidden = this.#whom.hidden = !this.#sense.value;
    const sense = this.#sense.value && this.#value.value.trim() ? [this.#sense.value, this.#value.value] : null;
    const edit = { ...draft.edit, sense, agent: this.#whom.value === "one" ? this.place.agent : null };
    const obstacle = this.#obstacle(sense);
    const asked = JSON.stringify([obstacle, this.#world.value, edit]);
    if (asked === this.asked) return;
    this.asked = asked;
    const signal = this.nextTry();
    this.element.classList.add("stale");
    update(this.#summary, h("span.faint", obstacle ?? "Playing it again."));
    if (obstacle) return;
    const fail = (error) => signal.aborted || update(this.#summary, h("span.error", prose(sentence(error.message))));
    setTimeout(() => signal.aborted || this.#play(this.#world.value, edit, signal).catch(fail), TYPING_PAUSE);
  }

  #obstacle(sense) {
    if (!this.#world.value) return "No running world uses this plan.";
    if (!this.draft.checked?.is_sound) return "It is played once the plan has no errors.";
    this.hasEdited ||= this.draft.isChanged || !this.draft.isRunning;
    return this.hasEdited || sense
      ? undefined
      : "Change the plan or override a sense, and this shows what would have changed.";
  }

  async #play(world, edit, signal) {
    if (!this.#holds.has(world)) this.#holds.set(world, (await answer(world, { hold: {} }, signal)).hold);
    const [hold, { agent }] = [this.#holds.get(world), this.place];
    const changes = await answer(world, { what_if: { hold, edit } }, signal);
    tried.set(world, edit);
    this.#describe(changes, { world, hold, edit: 1 });
    this.element.classList.remove("stale");
    if (!agent) return;
    this.asItWas ??= (await track(world, { agent, hold }, signal)).samples;
    const { samples, ticks } = await track(world, { agent, hold, edit }, signal);
    const drives = new Set(
      [...this.asItWas, ...samples].flatMap(({ outline }) => outline.drives.map(({ title }) => title)),
    );
    const colours = new Map([...drives].map((name, index) => [name, colourOf(index)]));
    this.#canvas.hidden = false;
    drawActions(this.#canvas, [bandOf("as it was", this.asItWas), bandOf("edited", samples)], {
      ticks,
      cursor: +this.place.tick,
      colours,
    });
  }

  #describe({ ticks, tick_rate, decisions_changed, agents_changed, examples, behaviours }, place) {
    const span = `In the ${seconds(ticks[1] + 1 - ticks[0], tick_rate)} up to tick ${number(ticks[1])}`;
    const { agent, tick } = this.place;
    update(
      this.#summary,
      decisions_changed === 0
        ? `${span}, no decision would have changed. `
        : h(
            "b",
            `${span}, ${counted(agents_changed, "agent")} would have done otherwise, in ${counted(decisions_changed, "decision")}. `,
          ),
      agent && [link(`See agent ${agent} with the edit`, { ...place, agent, tick }), ". "],
      h("span.faint", "The senses and signals are the ones that came: the game does not react to other decisions."),
    );
    const firsts = examples.map((it) => [
      link(it.label || `Agent ${it.agent}`, { ...place, agent: it.agent, tick: it.tick }),
      number(it.tick),
      it.was,
      it.would_be,
    ]);
    const changed = behaviours.filter(({ counts }) => counts[0] !== counts[1]);
    const times = changed.map(({ plan, name, counts }) => [
      plan === this.draft.name ? name : `${plan}: ${name}`,
      ...counts.map((count) => seconds(count, tick_rate)),
    ]);
    update(
      this.#tables,
      firsts.length > 0 && h("div", table(["First to differ", "#Tick", "Did", "Would do"], firsts, "")),
      times.length > 0 && h("div", table(["Time of all agents in", "#As it was", "#With the edit"], times, "")),
    );
  }
}
