// What an agent knows on one tick: its senses and memory, what came and went, and its place at its slots.

import { clauseValues } from "./details.js";
import { h, link, table } from "./dom.js";
import { senseText, senseValue } from "./plots.js";
import { counted, idName, withArguments } from "./words.js";

const KINDS = { sense: "", world: "world", event: "event", memory: "memory" };

export function senses(sample, plotted) {
  const rows = sample.outline.senses.map((sense) => {
    const { name, kind, is_id } = sense;
    const plot = h("button.small", { name, ariaPressed: `${plotted.has(name)}`, title: `Plot ${name}` }, "plot");
    const value = is_id ? idName(sample.ids[name]) : senseText(senseValue(sample, sense), sense);
    return [[name, " ", KINDS[kind] && h("span.tag", KINDS[kind])], value, !is_id && plot];
  });
  return [
    table(["Name", "#Value", "#"], rows, "The plan has no senses."),
    sample.outline.goal.map((it) => clauseValues(it, sample)),
  ];
}

function newsOf({ detail }) {
  const signals = detail.signals.map(({ kind, drive, is_stale }) => {
    return `signal ${kind}${drive ? ` to ${drive}` : ""}${is_stale ? ", stale and so skipped" : ""}`;
  });
  const sent = detail.sent.map((message) => `sent ${withArguments(message.name, message.arguments)}`);
  return [...detail.events.map((name) => `event ${name}`), ...signals, ...sent];
}

// Each lasts one tick, so those of the last few ticks that had any are listed.
export function news(samples, now) {
  const rows = [];
  for (let index = samples.lastIndexOf(now); index >= 0 && rows.length < 6; index--) {
    const { tick } = samples[index];
    const seek = () => h("button.small", { value: tick, title: "Go to this tick" }, tick.toLocaleString("en"));
    rows.push(...newsOf(samples[index]).map((text) => [seek(), tick === now.tick ? h("b", text) : text]));
  }
  return table(["Tick", "What"], rows, "No event, signal or message so far.");
}

export function queues({ detail }, place) {
  const agents = (ids) => ids.flatMap((agent, index) => [index > 0 && ", ", link(agent, { ...place, agent })]);
  return detail.queues.map(({ slot, size, per, holders, waiting, waiting_count, turn }) => {
    const heading = [h("code", slot), per === "0" ? "" : ` for ${idName(per)}`, `, with ${counted(size, "ticket")}`];
    const own = turn ? `This agent is number ${turn} in the queue.` : "This agent has one.";
    const more = waiting_count > waiting.length && ` and ${waiting_count - waiting.length} more`;
    const rest = [
      h("div", "Held by ", holders.length > 0 ? agents(holders) : "nobody"),
      waiting.length > 0 && h("div", "Waiting: ", agents(waiting), more),
    ];
    return h("p", h("div", heading, ". ", own), rest);
  });
}
