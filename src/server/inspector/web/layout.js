// Where a lane's cards go. Each layout gives their corners, the lane's size, and the curve from a row to a card.

// In pixels.
const GAP = 10;
const GUTTER = 30;
const INDENT = 22;

const across = ([left, y1, width], [x2, y2]) =>
  `M${left + width},${y1} C${left + width + 20},${y1} ${x2 - 20},${y2} ${x2},${y2}`;
const inTheMargin = ([x1, y1], [x2, y2]) => `M${x1},${y1} H${x2 - (2 * INDENT) / 3} V${y2} H${x2}`;

function sideways(cards, edges) {
  const graph = new globalThis.dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", align: "UL", ranksep: GUTTER, nodesep: GAP });
  for (const [key, card] of cards) graph.setNode(`${key}`, { width: card.offsetWidth, height: card.offsetHeight });
  for (const { from, to } of edges) if (from !== to) graph.setEdge(`${from}`, `${to}`, {});
  globalThis.dagre.layout(graph);
  const corner = ({ x, y, width, height }) => [x - width / 2, y - height / 2];
  return {
    corners: new Map([...cards.keys()].map((key) => [key, corner(graph.node(`${key}`))])),
    size: [graph.graph().width, graph.graph().height],
    curve: across,
  };
}

// All but the drive are in one column, beside it or below it.
function column(cards, isBeside) {
  const [[driveKey, drive], ...others] = cards;
  const corners = new Map([[driveKey, [0, 0]]]);
  const left = isBeside ? drive.offsetWidth + GUTTER : INDENT;
  let [width, top] = [drive.offsetWidth, isBeside ? 0 : drive.offsetHeight + GAP];
  for (const [key, card] of others) {
    corners.set(key, [left, top]);
    [width, top] = [Math.max(width, left + card.offsetWidth), top + card.offsetHeight + GAP];
  }
  return {
    corners,
    size: [width, Math.max(drive.offsetHeight, top - GAP)],
    curve: (start, end) => (isBeside && start[0] === 0 ? across : inTheMargin)(start, end),
  };
}

// The widest that fits, so that the way from a drive to its action is never off to the side.
export function layOutWithin(room, cards, edges) {
  return [sideways(cards, edges), column(cards, true)].find(({ size }) => size[0] <= room) ?? column(cards, false);
}
