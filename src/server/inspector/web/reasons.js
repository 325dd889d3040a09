// Why a drive is or is not running, in a sentence.

import { activation, h } from "./dom.js";

const code = (text) => h("code", text);

function running(drive, written, now) {
  const rivals = now.drives.filter(({ verdict }) => verdict === "suppressed");
  let why = "nothing of its priority or above can run";
  if (rivals.length > 0)
    why = drive.activation > 0 ? "no ramp of its priority is higher" : "it was running already, or comes first";
  const end = written.until ? [" It goes on until ", code(written.until), "."] : [];
  return [`Running ${now.action}, because ${why}.`, ...end];
}

function unarmed(written) {
  if (written.when && written.until)
    return ["Not wanted. It begins when ", code(written.when), ", unless ", code(written.until), "."];
  if (written.when) return ["Not wanted. It begins when ", code(written.when), "."];
  return written.until ? ["Not wanted while ", code(written.until), "."] : ["Not wanted on this tick."];
}

function waiting(drive, written, now) {
  if (drive.asks_for_ticket) return ["Wanted, but it waits for a ticket of the slot ", code(written.slot), "."];
  if (drive.behind_uninterruptible) return [`Waiting for ${now.drive} to finish a step that cannot be interrupted.`];
  return ["Wanted, but resting until its ", code("cooldown"), " or another of its waits is over."];
}

function suppressed(drive, now) {
  const winner = now.drives.find(({ verdict }) => verdict === "selected");
  if (drive.activation === 0) return [`Waiting for ${winner.name}, which has the same priority and is ahead of it.`];
  if (drive.activation === winner.activation)
    return [`Waiting for ${winner.name}, which is just as high and won the tie.`];
  return [
    `Waiting for ${winner.name}, whose ramp is higher: ${activation(winner.activation)} against ${activation(drive.activation)}.`,
  ];
}

export function reason(drive, sample) {
  // A drive competes only with those of its layer.
  const decision = sample.layers.find(({ layer }) => layer === drive.layer) ?? sample;
  const now = { ...decision, drives: sample.drives.filter(({ layer }) => layer === drive.layer) };
  const written = sample.outline.drives.find(({ name }) => name === drive.name);
  const sentences = {
    selected: () => running(drive, written, now),
    not_armed: () => unarmed(written),
    waiting: () => waiting(drive, written, now),
    only_if_false: () => ["Wanted, but it can run only if ", code(written.only_if), "."],
    no_action: () => [`Wanted, but ${written.target} has no step that can run.`],
    lower_priority: () => [`Waiting for ${now.drive}, which has a higher priority.`],
    suppressed: () => suppressed(drive, now),
    unspecified: () => ["The agent has finished."],
  };
  const urgency = drive.urgent ? [" ", h("b.warning", "Urgent.")] : [];
  const ticket = drive.has_ticket ? [" It has a ticket of the slot ", code(written.slot), "."] : [];
  return h(drive.verdict === "not_armed" ? "span.faint" : "span", sentences[drive.verdict](), ticket, urgency);
}
