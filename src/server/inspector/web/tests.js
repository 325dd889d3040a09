// Turns some of an agent's history into a scenario test.

import { post } from "./api.js";
import { h, prose, update } from "./dom.js";
import { number, sentence } from "./words.js";

// On each side of the tick that is shown, unless others are typed.
const SECONDS = 5;

function download({ text, file_name }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  h("a", { href, download: file_name }).click();
  URL.revokeObjectURL(href);
}

export class TestMaker {
  #ends = ["first", "last"].map((end) =>
    h("input.tick", { type: "number", min: 1, ariaLabel: `The test's ${end} tick` }),
  );
  #button = h("button", { id: "make-test", onclick: () => this.#make() }, "Make a test");
  #outcome = h("div", { id: "test", role: "status" });
  element = h(
    "div",
    h("div.bar", this.#button, h("span.bar", "of ticks", this.#ends[0], "to", this.#ends[1])),
    this.#outcome,
  );

  constructor(timeline) {
    this.timeline = timeline;
  }

  follow({ tick, detail }) {
    const [[first, last], reach] = [this.timeline.range, SECONDS * detail.tick_rate];
    const end = Math.min(last, tick + reach);
    [this.#ends[0].placeholder, this.#ends[1].placeholder] = [Math.max(first, end - 2 * reach), end];
  }

  async #make() {
    const { world, agent, held, now } = this.timeline;
    const ticks = this.#ends.map(({ value, placeholder }) => Math.max(1, Math.round(value || placeholder)));
    update(this.#outcome, h("p.faint", "Working it out."));
    try {
      const test = await post("test", { world, agent, plan: now.plan, hold: held?.hold, ticks }, this.timeline.signal);
      if (!test.saved_as) download(test);
      const where = test.saved_as
        ? ["Saved as ", h("code", test.saved_as)]
        : ["Downloaded ", h("code", test.file_name), ", to go beside the plan's file"];
      const departure = test.departs_on && `, which from tick ${number(test.departs_on)} on is not what happened`;
      const what = `It expects what version ${test.version} of the plan does on ticks ${test.ticks.map((it) => number(it)).join(" to ")}`;
      update(
        this.#outcome,
        h("p", where, ". ", what, departure ?? "", "."),
        h("details", h("summary", "Its text"), h("pre", test.text)),
      );
    } catch (error) {
      update(this.#outcome, h("p.error", prose(sentence(error.message))));
    }
  }
}
