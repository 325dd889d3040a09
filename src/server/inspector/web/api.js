// Calls to the server.

import { report } from "./dom.js";

async function request(path, query, options) {
  // Built from the origin, since fetch refuses an address that has a password in it.
  const url = new URL(`api/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function get(path, query, signal) {
  return (await request(path, query, { signal })).json();
}

function send(path, query, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(path, query, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export async function post(path, body, signal) {
  return (await send(path, {}, body, signal)).json();
}

// Asks about a world, and yields each line of the answer as it comes.
export async function* ask(world, question, signal) {
  const response = await send("ask", { name: world }, question, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const whole = (rest + part.value).split("\n");
    rest = whole.pop();
    for (const line of whole.map((text) => JSON.parse(text))) {
      if (line.ended) throw new Error(line.ended);
      yield line;
    }
  }
}

// The last line of the answer.
export async function answer(world, question, signal) {
  let last;
  for await (last of ask(world, question, signal));
  return last;
}

// A sample has an outline only if that differs from the last one's.
export async function* samples(world, question, signal) {
  let outline;
  for await (const line of ask(world, question, signal)) {
    outline = line.outline ?? outline;
    yield line.detail ? Object.assign(line, { outline }) : line;
  }
}

// An agent's samples over a stretch, oldest first, and which ticks that has.
export async function track(world, question, signal) {
  const lines = [];
  for await (const line of samples(world, { track: question }, signal)) lines.push(line);
  return { ...lines.shift(), samples: lines.reverse() };
}

// Each call gives a signal for new work, and stops the work before it.
export function relay(signal) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([signal, current.signal]);
  };
}

// Does the work again and again, until the page is left. A failure shows, and stops nothing.
export async function repeat(pause, signal, work, tell = report) {
  while (!signal.aborted) {
    try {
      await work();
      if (!signal.aborted) tell(null);
    } catch (error) {
      if (!signal.aborted) tell(error.message);
    }
    await new Promise((wake) => setTimeout(wake, pause));
  }
}
