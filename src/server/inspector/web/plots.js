// Senses and memory over time, a strip for each.

import { beginOverTime, LEFT, stroke, write } from "./canvas.js";
import { h } from "./dom.js";

export function senseValue(sample, { name, kind }) {
  return kind === "event" ? +sample.detail.events.includes(name) : sample.senses[name];
}

export function senseText(value, { choices, is_boolean }) {
  return choices[value] ?? (is_boolean && [0, 1].includes(value) ? `${value === 1}` : `${value}`);
}

function drawPlot(canvas, sense, samples, { ticks, cursor }) {
  const { pen, height, ink, x, rule, markCursor } = beginOverTime(canvas, ticks, cursor);
  // An infinity comes as text, and leaves a gap.
  const points = samples
    .map((sample) => [sample.tick, senseValue(sample, sense)])
    .filter(([, it]) => Number.isFinite(it));
  const values = sense.is_boolean ? [0, 1] : points.map(([, value]) => value);
  const [low, high] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const y = (value) => height - 10 - ((height - 32) * (value - low)) / (high - low || 1);
  for (const value of new Set([low, high])) rule(y(value), senseText(+value.toPrecision(4), sense).slice(0, 9));
  const accent = getComputedStyle(canvas).getPropertyValue("--accent");
  points.forEach(([tick, value], index) => {
    const [before, earlier] = points[index - 1] ?? [];
    const line = [before === tick - 1 ? earlier : value, value].map((it) => [x(tick), y(it)]);
    stroke(pen, [...line, [x(tick + 1), y(value)]], accent, 1.5);
  });
  write(pen, sense.name, [LEFT + 4, 9], ink, "left");
  markCursor();
}

export function drawPlots(parent, senses, samples, view) {
  while (parent.children.length > senses.length) parent.lastChild.remove();
  senses.forEach((sense, index) => {
    const canvas = parent.children[index] ?? parent.appendChild(h("canvas.plot", { role: "img" }));
    canvas.ariaLabel = `${sense.name} over time`;
    drawPlot(canvas, sense, samples, view);
  });
}
