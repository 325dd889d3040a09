// Picks the page from the address, and stops the last one's work.

import { showAgent } from "./agent.js";
import { h, link, report } from "./dom.js";
import { showPlan } from "./plan.js";
import { showWorld } from "./world.js";
import { showWorlds } from "./worlds.js";

let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const { world, agent, plan, after, hold, tick } = place;
  const trail = [link("Worlds", {})];
  if (world) trail.push(link(world, { world }));
  if (world && agent) trail.push(link(`Agent ${agent}`, { world, agent, hold, tick }));
  if (plan) trail.push(h("span", `Plan ${plan}`));
  document.getElementById("trail").replaceChildren(...trail);
  document.title = `${trail.at(-1).textContent} · ERGO`;

  const page = document.getElementById("page");
  page.replaceChildren();
  report(null);
  try {
    if (plan) await showPlan(page, place, signal);
    else if (world && agent) await showAgent(page, place, signal);
    else if (world) await showWorld(page, world, signal);
    else await showWorlds(page, after ?? "", signal);
  } catch (error) {
    if (!signal.aborted) page.replaceChildren(h("p.card.error", error.message));
  }
}

addEventListener("hashchange", route);
route();
