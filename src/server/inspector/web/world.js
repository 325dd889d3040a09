// A world: what its agents do, and which of them deserve a look.

import { get, repeat } from "./api.js";
import { Breakpoints } from "./breakpoints.js";
import { card, h, link, table, update } from "./dom.js";
import { Finder } from "./finder.js";
import { showMap } from "./map.js";
import { Shares } from "./shares.js";
import { behaviourName, number } from "./words.js";
import { planLinks, state, tickRate, tickTime } from "./worlds.js";

function figures({ world, paused }) {
  const all = [
    [number(world.agents), "agents"],
    ...(paused > 0 ? [[number(paused), "paused"]] : []),
    [number(world.tick), "tick"],
    [world.ephemeral ? "–" : number(world.durable_tick), world.ephemeral ? "ephemeral" : "durable tick"],
    [tickRate(world), "tick rate"],
    [tickTime(world), "tick time"],
  ];
  return all.map(([value, name]) => h("div", h("span.figure", value), name));
}

export async function showWorld(page, name, signal) {
  const [heading, numbers] = [h("div.bar"), h("section.card.figures")];
  const [ditherers, waiters, troubles] = [h("div"), h("div"), h("div")];
  const layers = h("div", { id: "layers" });
  const [finder, breakpoints] = [new Finder(name, signal), new Breakpoints(name, signal)];
  const shares = new Shares((filter) => {
    finder.show(filter);
    finder.element.scrollIntoView({ block: "nearest" });
  });
  breakpoints.arm(true);
  const charts = h("div", card("Share of agents in each behaviour", shares.element));
  page.append(
    heading,
    numbers,
    charts,
    card("Agents", finder.element),
    ...(breakpoints.all.length > 0 ? [card("Breakpoints", breakpoints.element)] : []),
    layers,
    h(
      "div.columns",
      card("Dither most", ditherers),
      card("Have waited longest", waiters),
      card("Recent problems", troubles),
    ),
  );
  showMap(charts, name, shares, signal);

  const ranking = (ranked) =>
    ranked.map(({ agent, drive, score }) => [link(agent, { world: name, agent }), drive, number(score)]);
  let isInMemory = true;
  let skipped = 0;
  await repeat(500, signal, async () => {
    // A world that is not in memory is read from the store each time, and seldom changes.
    if (!isInMemory && ++skipped % 10 !== 0) return;
    const survey = await get("survey", { name }, signal);
    const { world } = survey;
    isInMemory = world.pulse !== null;
    update(heading, h("h1", name), state(world), h("span", planLinks(world)));
    update(numbers, figures(survey));
    shares.add(world, survey.headcounts);
    finder.learn([...survey.headcounts, ...survey.layer_headcounts]);
    layers.hidden = survey.layer_headcounts.length === 0;
    const counts = survey.layer_headcounts.map((it) => [it.plan, it.layer, behaviourName(it), number(it.agents)]);
    update(
      layers,
      counts.length > 0 && card("Other layers", table(["Plan", "Layer", "Behaviour", "#Agents"], counts, "")),
    );
    update(
      ditherers,
      table(["Agent", "Drive now", "#Recent switches"], ranking(survey.ditherers), "No agent has switched lately."),
    );
    update(
      waiters,
      table(["Agent", "Drive that waits", "#Ticks"], ranking(survey.waiters), "No drive is waiting its turn."),
    );
    const rows = (world.pulse?.troubles ?? []).map(({ tick, message }) => [number(tick), h("span.warning", message)]);
    update(troubles, table(["#Tick", "Problem"], rows, "None."));
  });
}
