// A plan as a tree. With an agent's sample, the way to its action is lit.

import { h } from "./dom.js";

const condition = (word, text) => text && h("code.faint", `${word} ${text}`);
const clauses = (texts) => texts.map((text) => h("code.faint", text));

function node(isLit, parts, children) {
  return h("li", h(isLit ? "div.node.lit" : "div.node", parts), children);
}

export function tree(outline, now) {
  const parts = new Map(outline.parts.map((part) => [part.name, part]));
  // Real plans share parts and have loops, so each is opened once, and again only where it is lit.
  const opened = new Set();

  function target(name, notes, path, depth) {
    const part = parts.get(name);
    const isOpen = part && depth < 64 && (path?.length > 0 || !opened.has(name));
    opened.add(name);
    const kind = part && h("span.tag", isOpen ? part.kind : `${part.kind}, as above`);
    const steps = (isOpen ? part.steps : []).map((step, index) => {
      if (step.target === null) return node(false, clauses(step.clauses));
      return target(step.target, clauses(step.clauses), path?.[0]?.step === index ? path.slice(1) : null, depth + 1);
    });
    return node(path !== null, [h("b", name), kind, ...notes, condition("goal", part?.goal)], isOpen && h("ul", steps));
  }

  const drives = outline.drives
    .toSorted((one, other) => other.priority - one.priority)
    .map((drive) => {
      const decision = now && [now, ...now.layers].find((it) => it.drive === drive.name);
      const isLit = Boolean(decision);
      const notes = [h("span.tag", `priority ${drive.priority}, ${drive.arbiter}`), condition("when", drive.when)];
      notes.push(condition("layer", drive.layer), condition("slot", drive.slot));
      const hasMore = drive.target !== drive.name || parts.has(drive.target);
      return node(
        isLit,
        [h("b", drive.name), ...notes],
        hasMore && h("ul", target(drive.target, [], decision?.path ?? null, 0)),
      );
    });
  const rules = outline.rules.map((rule) => node(false, [h("span.tag", "rule"), ...clauses(rule)]));
  return h("ul.tree", rules, drives);
}
