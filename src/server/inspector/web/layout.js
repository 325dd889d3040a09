// Where a lane's cards go. Each layout gives their corners, the lane's size, and the curve from a row to a card.

// In pixels.
const GAP = 10;
const INDENT = 22;

export function sideways(cards, edges) {
  const graph = new globalThis.dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", align: "UL", ranksep: 30, nodesep: GAP });
  for (const [key, card] of cards) graph.setNode(`${key}`, { width: card.offsetWidth, height: card.offsetHeight });
  for (const { from, to } of edges) if (from !== to) graph.setEdge(`${from}`, `${to}`, {});
  globalThis.dagre.layout(graph);
  const corner = ({ x, y, width, height }) => [x - width / 2, y - height / 2];
  return {
    corners: new Map([...cards.keys()].map((key) => [key, corner(graph.node(`${key}`))])),
    size: [graph.graph().width, graph.graph().height],
    curve: ([left, y1, width], [x2, y2]) =>
      `M${left + width},${y1} C${left + width + 20},${y1} ${x2 - 20},${y2} ${x2},${y2}`,
  };
}

// One below the other, with the lines in the margin.
export function stacked(cards) {
  const corners = new Map();
  let [width, top] = [0, 0];
  for (const [key, card] of cards) {
    const left = corners.size === 0 ? 0 : INDENT;
    corners.set(key, [left, top]);
    [width, top] = [Math.max(width, left + card.offsetWidth), top + card.offsetHeight + GAP];
  }
  return {
    corners,
    size: [width, top - GAP],
    curve: ([x1, y1], [x2, y2]) => `M${x1},${y1} H${INDENT / 3} V${y2} H${x2}`,
  };
}
