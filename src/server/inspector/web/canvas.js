// What the drawings have in common.

import { number } from "./words.js";

const COLOURS = [
  "#3d8bf2",
  "#f08c2e",
  "#2fb380",
  "#b072e0",
  "#e5566d",
  "#2fb5c9",
  "#c2a52b",
  "#d874b8",
  "#7f9c3c",
  "#a47d5e",
];
export const NEUTRAL = "#8a94a3";

// Past the list, each hue is the golden angle on from the last, which keeps neighbours apart however many there are.
export function colourOf(index) {
  return COLOURS[index] ?? `oklch(${[72, 58, 82][index % 3]}% 0.14 ${(index * 137.5) % 360})`;
}

// Clears the canvas, and sizes it for the screen. Coordinates are then in CSS pixels.
export function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.lineJoin = "round";
  const style = getComputedStyle(canvas);
  const [ink, faint, line] = ["--ink", "--faint", "--line"].map((name) => style.getPropertyValue(name));
  return { pen, width, height, ink, faint, line };
}

export function stroke(pen, points, colour, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

export function write(pen, text, [x, y], colour, align) {
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

// Round numbers from `low` to `high`, about `count` of them.
export function marks(low, high, count) {
  const rough = (high - low) / count || 1;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => size >= rough);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, index) => +((first + index) * step).toPrecision(12),
  );
}

export const LEFT = 64;
const RIGHT = 10;
const LEAST_TICKS = 120;

// As `begin`, for one of the charts that stand above one another with the same ticks.
export function beginOverTime(canvas, [first, last], cursor) {
  const drawing = begin(canvas);
  const { pen, width, height, ink, faint, line } = drawing;
  const ticks = Math.max(LEAST_TICKS, last + 1 - first);
  const x = (tick) => LEFT + ((width - LEFT - RIGHT) * (tick - first)) / ticks;
  const segment = (from, to, colour) => stroke(pen, [from, to], colour, 1);
  canvas.tickAt = (at) =>
    Math.min(last, Math.max(first, Math.floor(first + (ticks * (at - LEFT)) / (width - LEFT - RIGHT))));
  return {
    ...drawing,
    x,
    rule(y, label) {
      segment([LEFT, y], [width - RIGHT, y], line);
      write(pen, label, [LEFT - 8, y], faint, "right");
    },
    labelTicks(y) {
      for (const tick of marks(first, first + ticks, width / 130).filter((mark) => x(mark) < width - 30))
        write(pen, number(tick), [x(tick), y], faint, "center");
    },
    markCursor(bottom = height) {
      if (cursor >= first && cursor <= last) segment([x(cursor + 0.5), 0], [x(cursor + 0.5), bottom], ink);
    },
  };
}
