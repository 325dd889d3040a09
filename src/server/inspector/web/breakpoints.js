// A world's breakpoints. The server looks for them in a copy of the world, so a hit holds this page and never the game.

import { answer, relay } from "./api.js";
import { address, h, prose, update } from "./dom.js";
import { sentence } from "./words.js";

export class Breakpoints {
  #list = h("div", { id: "breakpoints" });
  #outcome = h("p.faint", { role: "status" });
  element = h("div", this.#list, this.#outcome);
  #isArmed = false;

  // On an agent's page, those of other agents wait.
  constructor(world, signal, agent) {
    Object.assign(this, { world, signal, agent, nextSearch: relay(signal), key: `breakpoints ${world}` });
    // They last for as long as the browser's tab does.
    this.all = JSON.parse(sessionStorage.getItem(this.key) ?? "[]");
    this.#list.onclick = ({ target }) => target.matches("button") && this.#keep(this.all.toSpliced(+target.value, 1));
    this.#draw();
  }

  // Each has a plan, what it is on, words for that, and an agent or null.
  async add(breakpoint) {
    const { plan, on } = breakpoint;
    try {
      // One with a mistake would stop the search for them all.
      if (on.condition) await answer(this.world, { find: { plan, condition: on.condition } }, this.signal);
    } catch (error) {
      return this.#fail(error);
    }
    const text = JSON.stringify(breakpoint);
    this.#keep([...this.all.filter((it) => JSON.stringify(it) !== text), breakpoint]);
  }

  #fail(error) {
    update(this.#outcome, h("span.error", prose(sentence(error.message))));
  }

  get active() {
    return this.all.filter(({ agent }) => !agent || !this.agent || agent === this.agent);
  }

  #keep(all) {
    this.all = all;
    sessionStorage.setItem(this.key, JSON.stringify(all));
    this.#draw();
    this.arm(this.#isArmed);
  }

  #draw() {
    const rows = this.all.map(({ words, plan, agent }, value) => {
      const remove = h("button.small", { value, ariaLabel: "Remove this breakpoint" }, "✕");
      return h(
        "div.bar",
        h("span.grow", prose(words), h("span.faint", agent ? `, for agent ${agent}` : `, for any ${plan}`)),
        remove,
      );
    });
    update(this.#list, rows);
  }

  // While they are armed, the next hit from now on opens its agent.
  arm(isArmed) {
    this.#isArmed = isArmed;
    if (isArmed && this.active.length > 0) return this.search({});
    this.nextSearch();
    update(this.#outcome);
  }

  async search({ hold, after }) {
    const signal = this.nextSearch();
    const { active } = this;
    const breakpoints = active.map(({ plan, on, agent }) => [{ plan, on }, agent]);
    update(this.#outcome, "Waiting for a hit.");
    try {
      const found = await answer(this.world, { break: { breakpoints, hold, after } }, signal);
      if (found?.hit === undefined) return update(this.#outcome, "No later tick of what is held has a hit.");
      location.hash = address({
        world: this.world,
        agent: found.agent,
        hold: found.hold,
        tick: found.tick,
        hit: this.all.indexOf(active[found.hit]),
      });
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
  }
}
