// One agent's samples: those that come live, or those of a stretch that is held still while the game goes on.

import { answer, relay, repeat, samples, track } from "./api.js";

// Two minutes at 30 Hz. The server has the past, so the page need not hoard it.
const SAMPLES_KEPT = 3600;

function merge(older, newer) {
  const [first, last] = [newer[0]?.tick ?? Infinity, newer.at(-1)?.tick ?? Infinity];
  return [...older.filter(({ tick }) => tick < first), ...newer, ...older.filter(({ tick }) => tick > last)];
}

export class Timeline {
  #live = [];
  // Its samples, the tick that is shown, and once the server has answered, its number and its ticks.
  held = null;
  // The first and last tick of the recording, if this is one.
  recording = null;
  // Why there are no live samples, and why there is no past.
  absence = null;
  noPast = null;
  isLoading = false;

  constructor({ world, agent, edit }, signal, onChange) {
    Object.assign(this, { world, agent, edit, signal, onChange, nextLoad: relay(signal) });
  }

  get samples() {
    return this.held?.samples ?? this.#live;
  }

  get tick() {
    return this.held?.tick ?? this.#live.at(-1)?.tick;
  }

  // Undefined on a tick on which the agent was not in the world.
  get now() {
    const { tick } = this;
    return this.samples.findLast((sample) => sample.tick === tick);
  }

  get range() {
    const ticks = [this.samples[0]?.tick, this.samples.at(-1)?.tick, ...(this.held?.ticks ?? []), this.tick];
    const known = ticks.filter((tick) => tick !== undefined);
    return this.recording ?? (known.length > 0 ? [Math.min(...known), Math.max(...known)] : null);
  }

  // A recording starts again when it ends, so it is behind nothing.
  get ticksBehind() {
    return this.held && !this.recording ? Math.max(0, (this.#live.at(-1)?.tick ?? 0) - this.tick) : 0;
  }

  async start({ hold, tick }) {
    if (hold || tick) this.holdAt(tick && +tick, hold && +hold);
    else this.#fillIn();
    if (this.edit) return;
    const follow = async () => {
      for await (const sample of samples(this.world, { watch: { agent: this.agent } }, this.signal)) this.#add(sample);
    };
    await repeat(2000, this.signal, follow, (message) => {
      this.absence = message;
      this.#showTheLastOfIt();
      this.onChange();
    });
  }

  #add(sample) {
    // A world that was loaded again has gone back in time.
    while (this.#live.at(-1)?.tick >= sample.tick) this.#live.pop();
    this.#live.push(sample);
    if (this.#live.length > SAMPLES_KEPT * 1.1) this.#live = this.#live.slice(-SAMPLES_KEPT);
    this.absence = null;
    this.onChange();
  }

  // The past of an agent that has gone would slip away while it is being looked at.
  #showTheLastOfIt() {
    if (this.absence && !this.held && !this.noPast && !this.isLoading && this.#live.length > 0) this.holdAt(this.tick);
  }

  async #load(work) {
    const signal = this.nextLoad();
    this.isLoading = true;
    this.onChange();
    try {
      await work(signal);
      this.noPast = null;
    } catch (error) {
      if (signal.aborted) return;
      this.noPast = error.message;
    }
    this.isLoading = false;
    this.#showTheLastOfIt();
    this.onChange();
  }

  #fillIn() {
    return this.#load(async (signal) => {
      const past = await track(this.world, { agent: this.agent }, signal);
      this.recording = past.recording;
      // A recording's stretch reaches beyond the tick that is being played.
      const latest = this.#live.at(-1)?.tick ?? Infinity;
      this.#live = merge(
        this.#live,
        past.samples.filter(({ tick }) => tick <= latest),
      );
    });
  }

  // With no tick, it shows the agent's last.
  holdAt(tick, hold) {
    const held = { samples: this.held ? [] : this.#live.slice(), tick, hold };
    this.held = held;
    return this.#load(async (signal) => {
      if (hold === undefined) {
        const kept = await answer(this.world, { hold: { around: tick } }, signal);
        Object.assign(held, { hold: kept.hold, ticks: kept.ticks });
        this.recording = kept.recording;
        if (!this.recording && held.samples[0]?.tick <= kept.ticks[0]) return;
      }
      const past = await track(this.world, { agent: this.agent, hold: held.hold, edit: this.edit }, signal);
      Object.assign(held, { samples: merge(held.samples, past.samples), ticks: past.ticks });
      held.tick ??= held.samples.at(-1)?.tick ?? past.ticks[1];
      this.recording = past.recording;
    }).then(() => this.held === held && !this.noPast && !this.signal.aborted && this.seek(held.tick));
  }

  seek(wanted) {
    if (!this.range) return;
    const tick = Math.min(this.range[1], Math.max(this.range[0], wanted));
    const [first, last] = this.held?.ticks ?? [];
    const isElsewhere = this.recording && !this.isLoading && tick !== this.held?.asked && (tick < first || tick > last);
    if (!this.held || isElsewhere) {
      this.holdAt(tick);
      this.held.asked = tick;
    }
    this.held.tick = tick;
    this.onChange();
  }

  goLive() {
    this.held = null;
    this.#fillIn();
  }
}
