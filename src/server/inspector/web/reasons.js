// Why a drive or a step is or is not running, in a sentence.

import { h, prose } from "./dom.js";
import { activation, counted, number, seconds, sentence } from "./words.js";

const code = (text) => h("code", text);

function running(drive, now) {
  const rivals = now.drives.filter(({ verdict }) => verdict === "suppressed");
  let why = "nothing of its priority or above can run";
  if (rivals.length > 0)
    why = drive.activation > 0 ? "no ramp of its priority is higher" : "it was running already, or comes first";
  return [`Running ${now.action}, because ${why}.`];
}

function unarmed({ when, until }, holds) {
  if (until && holds(until)) return ["Not wanted, since ", code("until"), " holds."];
  return when && !holds(when) ? ["Not wanted, since ", code("when"), " does not hold."] : ["Not wanted on this tick."];
}

function waiting(drive, written, now) {
  if (drive.asks_for_ticket) return ["Wanted, but it waits for a ticket of the slot ", code(written.slot.value), "."];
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

// A piece's value is a truth, or else a text and its truth.
export function holds(value) {
  return value[1] ?? value;
}

function ofDrive(index, sample) {
  const [drive, node] = [sample.drives[index], sample.outline.drives[index]];
  // A drive competes only with those of its layer.
  const decision = sample.layers.find(({ layer }) => layer === drive.layer) ?? sample;
  const now = { ...decision, drives: sample.drives.filter(({ layer }) => layer === drive.layer) };
  const written = Object.fromEntries(node.clauses.map((clause) => [clause.key, clause]));
  const isMet = ({ pieces, value }) =>
    pieces.end > pieces.start ? holds(sample.detail.values[pieces.start]) : value !== "false";
  const sentences = {
    selected: () => running(drive, now),
    not_armed: () => unarmed(written, isMet),
    waiting: () => waiting(drive, written, now),
    only_if_false: () => ["Wanted, but ", code("only_if"), " does not hold."],
    no_action: () => ["Wanted, but it has no step that can run."],
    lower_priority: () => [`Waiting for ${now.drive}, which has a higher priority.`],
    suppressed: () => suppressed(drive, now),
    unspecified: () => ["The agent has finished."],
  };
  const urgency = drive.urgent ? [" ", h("b.warning", "Urgent.")] : [];
  const ticket = drive.has_ticket ? [" It has a ticket of the slot ", code(written.slot.value), "."] : [];
  const kind = { selected: "lit", not_armed: "idle", unspecified: "idle" }[drive.verdict] ?? "waiting";
  return { kind, words: [...sentences[drive.verdict](), ...ticket, ...urgency] };
}

const ENDINGS = ["ended_by_until", "lasted", "timed_out", "ended_by_fail_if", "stuck"];

function remarksOn({ drive, node }, sample) {
  const all = sample.detail.remarks.filter(([of, id]) => of === drive && id === node.id);
  return all.map(([, , fate, reason]) => ({ fate, reason }));
}

function told(remarks) {
  const reasons = remarks.filter(({ reason }) => reason);
  return reasons
    .map(({ fate, reason }) => sentence(ENDINGS.includes(fate) ? reason : `passed over: ${reason}`))
    .join(" ");
}

function wayOf(drive, sample) {
  const { layer, verdict } = sample.drives[drive];
  return verdict === "selected" ? (layer ? sample.layers.find((it) => it.layer === layer) : sample).path : [];
}

function ofStep(place, sample, samples) {
  const { drive, definition, position } = place;
  const [remarks, way] = [
    remarksOn(place, sample),
    wayOf(drive, sample).filter(({ name }) => name === definition.title),
  ];
  const [words, has] = [prose(told(remarks)), (wanted) => remarks.some(({ fate }) => fate === wanted)];
  if (way.some(({ step }) => step === position))
    return { kind: "lit", words: remarks.length > 1 && told(remarks) ? [...words, " Then it was taken again."] : [] };
  if (has("taken")) return { kind: "waiting", words: ["Would be taken."] };
  if (has("ran")) return { kind: "ran", words: [place.node.title === "check" ? "It holds." : "It ran."] };
  if (remarks.length > 0) return { kind: "passed", words };
  if (way.length === 0) return { kind: "idle", words: [] };

  const isPattern = definition.kind === "pattern";
  if (position > way[0].step)
    return { kind: "idle", words: [isPattern ? "Still to come." : "An earlier step was taken."] };
  // It was dealt with on the way to the step that is running now.
  const isTold = (it) => it.tick < sample.tick && it.outline === sample.outline && remarksOn(place, it).length > 0;
  const earlier = samples.findLast(isTold);
  const reason = earlier && told(remarksOn(place, earlier));
  if (reason) return { kind: "passed", words: [`Tick ${number(earlier.tick)}: `, ...prose(reason)] };
  return { kind: "idle", words: [isPattern ? "Behind it." : `Not looked at while step ${way[0].step + 1} goes on.`] };
}

function ofRule(place, sample) {
  const [{ fate, reason } = {}] = remarksOn(place, sample);
  if (fate === "ran") return { kind: "lit", words: ["It fired."] };
  return { kind: "idle", words: reason ? prose(sentence(`not fired: ${reason}`)) : [] };
}

function ofDefinition(place, sample) {
  const isLit = wayOf(place.drive, sample).some(({ name }) => name === place.node.title);
  const words = told(remarksOn(place, sample));
  return { kind: isLit ? "lit" : words ? "passed" : "idle", words: prose(words) };
}

function gaugesOf({ drive, node }, { detail }) {
  const own = detail.gauges.filter(([of, id]) => id === node.id && (of === null || of === drive));
  return own.map(([, , kind, value]) => {
    const time = seconds(value, detail.tick_rate);
    const texts = { ready: `ready in ${time}`, forgotten: `forgotten in ${time}`, lasts: `${time} left` };
    Object.assign(texts, { timeout: `times out in ${time}`, repeats: `done ${counted(value, "time")}` });
    return texts[kind] ?? `failed ${counted(value, "time")}`;
  });
}

// A place is a node of the graph with its kind and its drive, and for a step its definition and position.
export function statusOf(place, sample, samples) {
  const tell = { rule: ofRule, drive: () => ofDrive(place.drive, sample), definition: ofDefinition, step: ofStep };
  const gauges = gaugesOf(place, sample);
  const { activation: level } = place.kind === "drive" ? sample.drives[place.drive] : {};
  if (level > 0) gauges.unshift(`ramp ${activation(level)}`);
  return { ...tell[place.kind](place, sample, samples), gauges };
}
