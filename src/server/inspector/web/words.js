// Numbers, times and decisions as people read them.

export function number(value, decimals = 0) {
  return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// A time without end is kept as the highest number that there is.
export function seconds(ticks, tickRate) {
  return ticks > 1e15 ? "for ever" : `${number(ticks / tickRate, 1)} s`;
}

export function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith("?") ? "" : "."}`;
}

export function activation(value) {
  return value < 1e5 ? value.toFixed(2) : value.toExponential(1);
}

export function idName(id) {
  return id === "0" ? "nobody" : `#${id}`;
}

export function behaviourName({ status, drive, action }) {
  if (!drive) return status;
  return drive === action ? drive : `${drive} › ${action}`;
}

export function withArguments(name, passed) {
  const each = passed.map(
    ({ name, id, text, number }) => `${name} ${id === undefined ? (text ?? number) : idName(id)}`,
  );
  return each.length > 0 ? `${name} (${each.join(", ")})` : name;
}
