// One node of the graph on one tick: what became of it, and the value of each part of its expressions.

import { h } from "./dom.js";
import { holds, statusOf } from "./reasons.js";

const CONDITIONS = ["when", "only if", "until", "urgent", "hold if", "fail if", "check", "goal"];

// Undefined for a clause that is no condition, or is a constant.
export function truthOf({ key, pieces }, { detail }) {
  return CONDITIONS.includes(key) && pieces.end > pieces.start ? holds(detail.values[pieces.start]) : undefined;
}

export function clauseValues(clause, { outline, detail }) {
  const { key, value, pieces } = clause;
  const rows = outline.pieces.slice(pieces.start, pieces.end).map(([text, depth], index) => {
    const it = detail.values[pieces.start + index];
    const piece = h("code", text);
    piece.style.paddingLeft = `${depth * 14}px`;
    return h("div.piece", piece, it.length ? h("span.number", it[0]) : h(`span.truth.${it}`, `${it}`));
  });
  const isWhole = rows.length > 0 && outline.pieces[pieces.start][0] === value.trim();
  return rows.length > 0 && h("div.pieces", h("h3", key, !isWhole && h("code", ` ${value}`)), rows);
}

export function nameOf({ kind, node, definition, position }) {
  return kind === "step"
    ? `${definition.title}, step ${position + 1}: ${node.title}`
    : `${kind} ${kind === "rule" ? "" : node.title}`;
}

export function details(place, sample, samples) {
  const { words, gauges } = statusOf(place, sample, samples);
  return [
    h("p", h("b", nameOf(place))),
    h(
      "p",
      { id: "reason" },
      gauges.map((text) => h("span.gauge", text)),
      words,
    ),
    place.node.clauses.map((clause) => clauseValues(clause, sample)),
  ];
}
