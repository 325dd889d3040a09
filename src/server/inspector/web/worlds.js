// The first page: every world, and every plan.

import { get, repeat } from "./api.js";
import { card, h, link, table, update } from "./dom.js";
import { number } from "./words.js";

export function tickRate({ pulse }) {
  return pulse?.ticks_per_second ? `${number(pulse.ticks_per_second, 1)} Hz` : "–";
}

export function tickTime({ pulse }) {
  return pulse?.tick_seconds ? `${number(pulse.tick_seconds * 1000, 2)} ms` : "–";
}

export function state(world) {
  return h(world.connected ? "span.tag.on" : "span.tag", world.connected ? "running" : "no game");
}

export function planLinks(world) {
  return world.plans.flatMap(({ name, version }, index) => [
    index > 0 && ", ",
    link(`${name} v${version}`, { plan: name }),
  ]);
}

function trouble({ pulse }) {
  if (!pulse?.troubles.length) return h("span.faint", "none");
  const [{ tick, message }] = pulse.troubles;
  return h("span.warning", `${number(pulse.trouble_count)}, the last on tick ${number(tick)}: ${message}`);
}

export async function showWorlds(page, after, signal) {
  const [worlds, plans] = [h("div"), h("div")];
  page.append(card("Worlds", worlds), card("Plans", plans));
  await repeat(1000, signal, async () => {
    const home = await get("home", { name: after }, signal);
    const rows = home.worlds.map((world) => [
      link(world.name, { world: world.name }),
      state(world),
      number(world.agents),
      number(world.tick),
      tickRate(world),
      tickTime(world),
      planLinks(world),
      trouble(world),
    ]);
    const headings = ["World", "", "#Agents", "#Tick", "#Tick rate", "#Tick time", "Plans", "Problems"];
    const none = [
      "No game has opened a world yet. To see one, start the server with ",
      h("code", "ergo serve --demo"),
      ".",
    ];
    update(worlds, table(headings, rows, none), home.next !== "" && h("p", link("More worlds", { after: home.next })));
    const planRows = home.plans.map(({ name, version }) => [link(name, { plan: name }), `${version}`]);
    update(plans, table(["Plan", "#Latest version"], planRows, "There are no plans."));
  });
}
