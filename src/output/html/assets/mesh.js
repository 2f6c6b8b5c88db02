// The part of a mesh that an episode touches: sources, agents and tools, in three columns.

const COLUMNS = { source: 4, agent: 150, tool: 316 };
const BOX = { width: 120, height: 38, pitch: 50, top: 26, letters: 15 };

const nodeKey = ({ role, name }) => `${role} ${name}`;
const labelWords = ({ untrusted, secret }) =>
  [untrusted && "untrusted", secret && "secret"].filter(Boolean);

/** Each node's place, by its key. Sources and tools lie level with their agent where there is room. */
function layOut(steps) {
  const places = new Map();
  const free = { source: 0, agent: 0, tool: 0 };
  const place = (node, wanted) => {
    if (places.has(nodeKey(node))) return;
    const line = Math.max(free[node.role], wanted);
    free[node.role] = line + 1;
    places.set(nodeKey(node), { ...node, line, x: COLUMNS[node.role], y: BOX.top + line * BOX.pitch });
  };
  const ends = steps.flatMap(({ from, to }) => [[from, to], [to, from]]);
  ends.filter(([node]) => node.role === "agent").forEach(([node]) => place(node, 0));
  const lineOf = (node) => places.get(nodeKey(node))?.line ?? 0;
  const others = ends.filter(([node]) => node.role !== "agent").map(([node, by]) => [node, lineOf(by)]);
  others.sort((one, other) => one[1] - other[1]).forEach(([node, line]) => place(node, line));
  return { places, height: BOX.top + Math.max(...Object.values(free)) * BOX.pitch };
}

/** The curve from one box to another, where it ends, and which way it then points. */
function curve(from, to) {
  const [y1, y2] = [from.y + BOX.height / 2, to.y + BOX.height / 2];
  const x1 = from.x + (from.x <= to.x ? BOX.width : 0);
  const x2 = to.x + (from.x < to.x ? 0 : BOX.width);
  const bend = from.x === to.x ? x1 + Math.min(50, 20 + Math.abs(y2 - y1) / 8) : (x1 + x2) / 2;
  return { d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}`, x: x2, y: y2, way: from.x < to.x ? 1 : -1 };
}

/** The label that each node has after `steps`. */
function labelsAfter(steps) {
  const labels = new Map();
  for (const step of steps) {
    if (step.enters) labels.set(nodeKey(step.to), step.label);
    if (step.from.role !== "agent") labels.set(nodeKey(step.from), step.boundary);
  }
  return labels;
}

function drawNode(node, label, isCurrent) {
  const words = label ? labelWords(label) : [];
  const letters = [...spelled(node.name)];
  const name = letters.length > BOX.letters ? `${letters.slice(0, BOX.letters - 1).join("")}…` : letters.join("");
  const middle = node.x + BOX.width / 2;
  const box = { x: node.x, y: node.y, width: BOX.width, height: BOX.height, rx: node.role === "agent" ? 14 : 3 };
  return svg("g", { class: ["node", node.role, ...words, isCurrent ? "current" : ""].join(" ") },
    svg("title", {}, node.name),
    svg("rect", box),
    svg("text", { x: middle, y: node.y + (words.length ? 16 : 23) }, name),
    svg("text", { x: middle, y: node.y + 31, class: "label" }, words.join(", ")));
}

/** The mesh as it stands after the step at index `at`. */
function drawMesh(steps, at) {
  const { places, height } = layOut(steps);
  const labels = labelsAfter(steps.slice(0, at + 1));
  const ends = (step) => [step.from, step.to].map((node) => places.get(nodeKey(node)));
  const edges = new Map();
  steps.forEach((step, index) => {
    const [from, to] = ends(step);
    const key = JSON.stringify([nodeKey(from), nodeKey(to)].sort());
    if (from !== to && !edges.has(key)) {
      edges.set(key, svg("path", { d: curve(from, to).d, class: index <= at ? "edge used" : "edge" }));
    }
  });
  const [from, to] = ends(steps[at]);
  const { d, x, y, way } = curve(from, to);
  const isDenied = steps[at].outcome === "denied";
  const tip = isDenied ? `M${x - way * 15} ${y - 6}l${way * 12} 12m0 -12l${-way * 12} 12` : `M${x - way * 8} ${y - 6}L${x} ${y}l${-way * 8} 6`;
  const arrow = from !== to && svg("path", { d: d + tip, class: `edge now ${steps[at].outcome}` });
  const headings = Object.entries(COLUMNS).map(([role, left]) =>
    svg("text", { x: left + BOX.width / 2, y: 14, class: "label" }, `${role}s`));
  const nodes = [...places].map(([key, node]) => drawNode(node, labels.get(key), node === from || node === to));
  return svg("svg", { viewBox: `0 0 440 ${height}`, role: "img", "aria-label": spelled(`The mesh: ${steps[at].act}`) },
    headings, [...edges.values()], nodes, arrow);
}

