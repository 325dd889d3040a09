// The form that puts a breakpoint on the node that is selected, or on a condition.

import { nameOf } from "./details.js";
import { h, offer } from "./dom.js";

export class TriggerForm {
  #place;
  #trigger = h("select", { id: "trigger", ariaLabel: "What the breakpoint is on", onchange: () => this.#showField() });
  #condition = h("input.grow", {
    id: "condition",
    type: "text",
    ariaLabel: "A condition",
    placeholder: "health < 20",
    required: true,
  });
  #scope = h("select", { id: "scope", ariaLabel: "Whom the breakpoint is for" });
  #nextHit = h("button", { id: "next-hit", type: "button", onclick: () => this.#findHit() }, "Go to the next hit");

  constructor(timeline, breakpoints) {
    Object.assign(this, { timeline, breakpoints });
    const onsubmit = (event) => {
      event.preventDefault();
      this.#add();
    };
    const add = h("button", { id: "break" }, "Add");
    this.element = h("form.bar", { onsubmit }, this.#trigger, this.#condition, this.#scope, add, this.#nextHit);
  }

  #triggers() {
    const place = this.#place;
    const step = place?.kind === "step" && [place.definition.title, place.position];
    return {
      ...(place?.kind === "drive" && { drive: [{ drive: place.node.title }, `${place.node.title} takes control`] }),
      ...(step && { taken: [{ taken: step }, `${nameOf(place)} is taken`] }),
      ...(step && { passed: [{ passed_over: step }, `${nameOf(place)} is passed over`] }),
      condition: [{ condition: this.#condition.value }, "A condition comes to hold"],
    };
  }

  #add() {
    const [on, words] = this.#triggers()[this.#trigger.value];
    this.breakpoints.add({
      plan: this.timeline.now.plan,
      on,
      words: on.condition ? `\`${on.condition}\`` : words,
      agent: this.#scope.value === "one" ? this.timeline.agent : null,
    });
  }

  #findHit() {
    this.breakpoints.search({ hold: this.timeline.held.hold, after: this.timeline.tick });
  }

  #showField() {
    this.#condition.hidden = this.#condition.disabled = this.#trigger.value !== "condition";
  }

  follow({ place, selected }, now) {
    this.#place = place;
    const triggers = Object.entries(this.#triggers()).map(([value, [, words]]) => [value, words]);
    offer(this.#trigger, triggers, this.offeredFor === selected ? undefined : triggers[0][0]);
    this.offeredFor = selected;
    this.#showField();
    offer(this.#scope, [
      ["one", "for this agent"],
      ["any", `for any ${now.plan}`],
    ]);
  }

  offerNextHit() {
    this.#nextHit.hidden = !this.timeline.held?.hold || this.breakpoints.active.length === 0;
  }
}
