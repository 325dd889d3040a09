// The demo's agents where they stand. Only the demo has a map: the server knows no positions.

import { get, repeat } from "./api.js";
import { begin, write } from "./canvas.js";
import { address, card, h } from "./dom.js";

function draw(canvas, map, shares) {
  const { pen, width, ink, line } = begin(canvas);
  const scale = width / map.size;
  for (const { plan, behaviours, agents } of map.crowds) {
    const colours = [];
    for (const [, x, y, behaviour] of agents) {
      const [drive, action] = behaviours[behaviour] ?? ["", ""];
      pen.fillStyle = colours[behaviour] ??= shares.seriesOf({ plan, drive, action, status: "idle" })?.colour ?? line;
      pen.fillRect(x * scale - 1.5, y * scale - 1.5, 3, 3);
    }
  }
  pen.strokeStyle = ink;
  for (const { at, label } of map.marks) {
    const [x, y] = at.map((metres) => metres * scale);
    pen.beginPath();
    pen.arc(x, y, 7, 0, 2 * Math.PI);
    pen.stroke();
    write(pen, label, [x, y + (y > width * 0.4 || y < 52 ? 44 : -44)], ink, "center");
  }
}

// A page that is opened as the server starts may come before the demo's first tick.
async function firstMap(world, signal) {
  for (let tries = 1; ; tries++) {
    const map = await get("map", {}, signal).catch(() => null);
    if (map?.world || world !== "demo" || signal.aborted || tries === 60) return map;
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}

export async function showMap(charts, world, shares, signal) {
  let map = await firstMap(world, signal);
  if (map?.world !== world) return;
  const onclick = ({ offsetX, offsetY }) => {
    const scale = canvas.clientWidth / map.size;
    const agents = map.crowds.flatMap((crowd) => crowd.agents);
    const distances = agents.map(([, x, y]) => Math.hypot(x * scale - offsetX, y * scale - offsetY));
    location.hash = address({ world, agent: agents[distances.indexOf(Math.min(...distances))][0] });
  };
  const canvas = h("canvas.map", { onclick, role: "img", ariaLabel: "A map of the agents" });
  charts.className = "wide-left";
  charts.append(card("Map: click an agent", canvas));
  const refresh = async () => {
    map = await get("map", {}, signal);
    draw(canvas, map, shares);
  };
  await repeat(100, signal, refresh, () => {});
}
