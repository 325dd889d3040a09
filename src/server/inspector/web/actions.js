// Bands that show which action ran when: one for each layer, or for each of two runs.

import { beginOverTime, LEFT, NEUTRAL, write } from "./canvas.js";
import { behaviourName } from "./words.js";

const BAND = 30;

// A band has a name, and a tick and a decision for each sample.
export function bandOf(name, samples, layer = "") {
  const decisionOf = (sample) => (layer ? sample.layers.find((it) => it.layer === layer) : sample);
  return {
    name,
    entries: samples.map((sample) => ({ tick: sample.tick, it: decisionOf(sample) })).filter(({ it }) => it),
  };
}

export function drawActions(canvas, bands, { ticks, cursor, colours }) {
  canvas.style.height = `${bands.length * BAND + 20}px`;
  const { pen, height, faint, x, labelTicks, markCursor } = beginOverTime(canvas, ticks, cursor);
  bands.forEach(({ name, entries }, row) => {
    const top = row * BAND + 2;
    write(pen, name.slice(0, 9), [LEFT - 8, top + 14], faint, "right");
    let first = 0;
    entries.forEach(({ tick, it }, index) => {
      const next = entries[index + 1];
      if (next?.tick === tick + 1 && !next.it.started && next.it.status === it.status) return;
      const [left, right] = [x(entries[first].tick), x(tick + 1)];
      pen.globalAlpha = it.drive ? 1 : 0.25;
      pen.fillStyle = colours.get(it.drive) ?? NEUTRAL;
      pen.fillRect(left, top, Math.max(1, right - left - 1), BAND - 4);
      pen.globalAlpha = 1;
      const fitting = [behaviourName(it), it.action].find((text) => pen.measureText(text).width < right - left - 10);
      if (fitting) write(pen, fitting, [left + 6, top + 14], it.drive ? "#10131a" : faint, "left");
      first = index + 1;
    });
  });
  labelTicks(height - 8);
  markCursor(height - 18);
}
