// An agent's activations over time, as in the paper's Figure 3.

import { beginOverTime, marks, stroke, write } from "./canvas.js";
import { activation } from "./words.js";

const SIGNS = { goal: "●", interrupted: "✕", cancelled: "⊘", gave_up: "▽" };
export const KEY = "thick: selected · shaded: urgent · ● goal · ✕ interrupted · ⊘ cancelled · ▽ gave up";

// Urgency grows without bound, and on a linear scale would flatten everything else.
function verticalScale(samples, top, bottom) {
  const values = samples.flatMap(({ drives }) => drives.map((drive) => drive.activation)).filter((value) => value > 0);
  const [low, high] = values.reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [1, 2]);
  if (high / low < 200) return { y: (value) => bottom - ((bottom - top) * value) / high, lines: marks(0, high, 5) };
  const [from, to] = [Math.log10(low), Math.log10(high)];
  const lines = marks(from, to, 5)
    .filter(Number.isInteger)
    .map((power) => 10 ** power);
  return { y: (value) => bottom - ((bottom - top) * (Math.log10(value) - from)) / (to - from), lines };
}

function drawDrive(pen, name, colour, samples, { x, y, bottom }) {
  const states = samples.map((sample) => ({ sample, drive: sample.drives.find((drive) => drive.name === name) }));
  states.forEach(({ sample, drive }, index) => {
    const before = states[index - 1];
    if (!drive) return;
    const here = [x(sample.tick), drive.activation > 0 ? y(drive.activation) : bottom];
    const isJoined = drive.activation > 0 && before?.drive?.activation > 0 && sample.tick === before.sample.tick + 1;
    const last = isJoined ? [x(before.sample.tick), y(before.drive.activation)] : here;
    if (drive.urgent) {
      pen.fillStyle = colour;
      pen.globalAlpha = 0.2;
      pen.fillRect(Math.round(last[0]), here[1], Math.round(here[0]) - Math.round(last[0]), bottom - here[1]);
      pen.globalAlpha = 1;
    }
    const isPursued = sample.drive === name && before?.sample.drive === name && here[1] <= last[1];
    stroke(pen, [last, here], colour, isPursued ? 3.5 : 1.25);
    for (const { kind } of sample.events.filter((event) => event.drive === name)) {
      write(pen, SIGNS[kind], [last[0], last[1] - 10], colour, "center");
    }
  });
}

// `colours` has the drives that have a ramp.
export function drawRamps(canvas, samples, { ticks, cursor, colours }) {
  const { pen, height, x, rule, markCursor } = beginOverTime(canvas, ticks, cursor);
  const bottom = height - 8;
  const { y, lines } = verticalScale(samples, 22, bottom);
  for (const value of lines) rule(y(value), value < 1e5 ? `${value}` : activation(value));
  pen.lineCap = "round";
  for (const [name, colour] of colours) drawDrive(pen, name, colour, samples, { x, y, bottom });
  markCursor();
}
