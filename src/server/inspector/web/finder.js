// Lists a world's agents by label, plan, drive, action or a condition, and those that have lately gone.

import { answer, relay, repeat } from "./api.js";
import { address, h, link, offer, prose, table, update } from "./dom.js";
import { behaviourName, counted, number, sentence } from "./words.js";

// In milliseconds.
const TYPING_PAUSE = 250;
const REFRESH_PAUSE = 1500;

// By world, so that it is as it was after a look at an agent.
const filters = new Map();

export class Finder {
  #fields = {
    label: h("input", { id: "label", type: "text", placeholder: "Label or id", ariaLabel: "Label or id" }),
    plan: h("select", { ariaLabel: "Plan" }),
    drive: h("select", { ariaLabel: "Drive" }),
    action: h("select", { ariaLabel: "Action" }),
    condition: h("input.grow.code", {
      id: "filter",
      type: "text",
      ariaLabel: "Condition",
      placeholder: "Condition, such as health < 20 and doing('flee')",
    }),
  };
  #gone = h("input", { id: "gone", type: "checkbox" });
  #summary = h("p.faint", { id: "found", role: "status" });
  #list = h("div.listing", { id: "agents" });
  #behaviours = new Map();
  #rows = [];

  constructor(world, signal) {
    Object.assign(this, { world, nextSearch: relay(signal) });
    const form = h(
      "form.bar.filters",
      Object.values(this.#fields),
      h("label", this.#gone, " Gone"),
      h("button", { hidden: true }),
    );
    form.oninput = () => {
      this.#offer(this.#filter());
      this.#search(TYPING_PAUSE);
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      const id = this.#fields.label.value.match(/^\s*#?(\d+)\s*$/)?.[1];
      if (id || this.#rows.length === 1)
        location.hash = address(id ? { world, agent: id } : this.#placeOf(this.#rows[0]));
    };
    this.element = h("div", form, this.#summary, this.#list);
    this.show(filters.get(world) ?? {});
  }

  #filter() {
    return Object.fromEntries(Object.entries(this.#fields).map(([name, { value }]) => [name, value]));
  }

  show(filter) {
    [this.#fields.label.value, this.#fields.condition.value] = [filter.label ?? "", filter.condition ?? ""];
    this.#gone.checked = Boolean(filter.gone);
    this.#offer(filter);
    this.#search(0);
  }

  // The lists have every behaviour that the page has seen.
  learn(headcounts) {
    for (const { plan, drive, action, status } of headcounts)
      this.#behaviours.set(JSON.stringify([plan, drive, action, status]), {
        plan,
        drive,
        action: drive ? action : status,
      });
    this.#offer(this.#filter());
  }

  #offer(filter) {
    let behaviours = [...this.#behaviours.values()];
    for (const name of ["plan", "drive", "action"]) {
      const chosen = filter[name] ?? "";
      const names = [...new Set([chosen, ...behaviours.map((it) => it[name])])].filter(Boolean).sort();
      offer(this.#fields[name], [["", `Any ${name}`], ...names.map((it) => [it, it])], chosen);
      behaviours = behaviours.filter((it) => [it[name], ""].includes(chosen));
    }
  }

  async #search(pause) {
    const [signal, filter, gone] = [this.nextSearch(), this.#filter(), this.#gone.checked];
    filters.set(this.world, { ...filter, gone });
    this.#fields.condition.disabled = gone;
    await new Promise((wake) => setTimeout(wake, pause));
    const look = async () =>
      this.#draw(await answer(this.world, gone ? { gone: filter } : { find: filter }, signal), gone);
    const fail = (message) => {
      if (!message) return;
      update(this.#summary, h("span.error", prose(sentence(message))));
      update(this.#list);
    };
    // Finding those that have gone plays the whole history, so it is done once.
    if (gone) look().catch((error) => signal.aborted || fail(error.message));
    else repeat(REFRESH_PAUSE, signal, look, fail);
  }

  #placeOf({ agent, tick }) {
    return { world: this.world, agent, ...(this.#gone.checked && { tick, gone: 1 }) };
  }

  #draw({ count, agents, refusals }, gone) {
    this.#rows = agents;
    const shown = count > agents.length && `, of which these are the first ${agents.length}`;
    const hint = count === 0 && !gone && " One that has died or left is under Gone.";
    const title = refusals.map(([plan, why]) => `${plan}: ${why}`).join("\n");
    const others = refusals.map(([plan]) => plan).join(", ");
    const unasked = others && h("span", { title }, ` The condition does not fit ${others}.`);
    update(this.#summary, counted(count, "agent"), gone && " left in the time that is kept", shown, ".", hint, unasked);
    const rows = agents.map((it) => [
      [link(it.label || `Agent ${it.agent}`, this.#placeOf(it)), it.label && h("span.faint", ` #${it.agent}`)],
      it.plan,
      [
        it.doing.map(behaviourName).join(", "),
        it.paused && h("span.warning", " paused"),
        gone && h("span.faint", ` on tick ${number(it.tick)}`),
      ],
    ]);
    update(this.#list, rows.length > 0 && table(["Agent", "Plan", gone ? "Last did" : "Does"], rows, ""));
  }
}
