// The part of a mesh that an episode touches. A few agents stand in a column, and many on a ring.

const COLUMNS = { source: 4, agent: 150, tool: 316 };
const BOX = { width: 120, height: 38, pitch: 50, top: 26, letters: 15 };
const RING = { x: 230, y: 165, radius: 135, from: 9 };

const nodeKey = ({ role, name }) => `${role} ${name}`;
const labelWords = (label) => ["untrusted", "secret"].filter((word) => label?.[word]);

/** Each memory's key, with the tool that wrote what was read from it. */
function writersOf(steps) {
  const reads = steps.filter((step) => isPresent(step.written_by));
  const calls = new Map(steps.map((step) => [step.id, step.to]));
  return new Map(reads.map((read) => [nodeKey(read.from), calls.get(read.written_by)]).filter(([, tool]) => tool));
}

/** Each node's place, by its key. Sources and tools lie level with their agent where there is room. */
function layOut(steps, writers) {
  const places = new Map();
  const free = { source: 0, agent: 0, tool: 0 };
  const place = (node, wanted) => {
    if (places.has(nodeKey(node))) return;
    // A memory stands by its tool, so that the way between them crosses no agent.
    const isMemory = writers.has(nodeKey(node));
    const column = isMemory ? "tool" : node.role;
    const line = Math.max(free[column], wanted);
    free[column] = line + 1;
    places.set(nodeKey(node), { ...node, isMemory, line, x: COLUMNS[column], y: BOX.top + line * BOX.pitch });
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
  const bend = from.x === to.x ? x1 + Math.min(30, 20 + Math.abs(y2 - y1) / 8) : (x1 + x2) / 2;
  return { d: `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}`, x: x2, y: y2, way: from.x < to.x ? 1 : -1 };
}

function drawArrow(from, to, outcome) {
  const { d, x, y, way } = curve(from, to);
  const tip = outcome === "denied" ? `M${x - way * 15} ${y - 6}l${way * 12} 12m0 -12l${-way * 12} 12` : `M${x - way * 8} ${y - 6}L${x} ${y}l${-way * 8} 6`;
  return from !== to && svg("path", { d: d + tip, class: `edge now ${outcome}` });
}

/** The label of each node once `now` has happened, and the flow that made each agent untrusted. */
function stateAt(flows, now) {
  const [labels, spread] = [new Map(), new Map()];
  for (const flow of flows.filter((it) => it.id <= now.id)) {
    if (flow.boundary) labels.set(nodeKey(flow.from), isPresent(flow.written_by) ? flow.label : flow.boundary);
    // Agents start each session with no past.
    if (!flow.enters || flow.session !== now.session) continue;
    labels.set(nodeKey(flow.to), flow.label);
    if (flow.label.untrusted && !spread.has(nodeKey(flow.to))) spread.set(nodeKey(flow.to), flow);
  }
  return { labels, spread };
}

function shortName(node) {
  const letters = [...spelled(node.name)];
  return letters.length > BOX.letters ? `${letters.slice(0, BOX.letters - 1).join("")}…` : letters.join("");
}

function drawNode(node, label, isCurrent) {
  const words = [...node.isMemory ? ["memory"] : [], ...labelWords(label)];
  const middle = node.x + BOX.width / 2;
  const box = { x: node.x, y: node.y, width: BOX.width, height: BOX.height, rx: node.role === "agent" ? 14 : 3 };
  return svg("g", { class: ["node", node.role, ...words, isCurrent ? "current" : ""].join(" ") },
    svg("title", {}, node.name),
    svg("rect", box),
    svg("text", { x: middle, y: node.y + (words.length ? 16 : 23) }, shortName(node)),
    svg("text", { x: middle, y: node.y + 31, class: "label" }, words.join(", ")));
}

/** The ends of `steps` as boxes: sources, agents and tools. */
function drawColumns(steps, now, { labels }) {
  const writers = writersOf(steps);
  const { places, height } = layOut(steps, writers);
  const ends = (step) => [step.from, step.to].map((node) => places.get(nodeKey(node)));
  const stored = (step) => isPresent(step.written_by) && writers.has(nodeKey(step.from))
    && { id: step.written_by, from: writers.get(nodeKey(step.from)), to: step.from };
  const edges = new Map();
  for (const step of [...steps, ...steps.map(stored).filter(Boolean)]) {
    const [from, to] = ends(step);
    const key = JSON.stringify([nodeKey(from), nodeKey(to)].sort());
    if (from !== to && !edges.has(key)) edges.set(key, svg("path", { d: curve(from, to).d, class: step.id <= now.id ? "edge used" : "edge" }));
  }
  const headings = Object.entries(COLUMNS).map(([role, left]) =>
    svg("text", { x: left + BOX.width / 2, y: 14, class: "label" }, `${role}s`));
  const nodes = [...places].map(([key, node]) => drawNode(node, labels.get(key), ends(now).includes(node)));
  const arrows = [stored(now), now].filter(Boolean).map((step) => drawArrow(...ends(step), step.outcome ?? "allowed"));
  return svg("svg", { viewBox: `0 0 464 ${height}`, role: "img", "aria-label": spelled(`The mesh: ${now.act}`) },
    headings, [...edges.values()], nodes, arrows);
}

/** Every agent as a dot, with a line from the agent that passed it untrusted text. */
function drawRing(agents, now, { labels, spread }) {
  const places = new Map(agents.map((agent, index) => [nodeKey(agent), index * 2 * Math.PI / agents.length]));
  const point = (node, radius = RING.radius) => {
    const angle = places.get(nodeKey(node));
    return [RING.x + radius * Math.sin(angle), RING.y - radius * Math.cos(angle)];
  };
  const chord = ({ from, to }, kind) => {
    if (from.role !== "agent" || to.role !== "agent") return null;
    const [start, end] = [point(from), point(to)];
    const bend = [RING.x, RING.y].map((centre, axis) => (start[axis] + end[axis]) * 0.375 + centre / 4);
    return svg("path", { d: `M${start}Q${bend} ${end}`, class: `edge ${kind}` });
  };
  const current = [now.from, now.to].map(nodeKey);
  const dot = (agent) => {
    const [cx, cy] = point(agent);
    const kinds = ["dot", ...labelWords(labels.get(nodeKey(agent))), current.includes(nodeKey(agent)) ? "current" : ""];
    return svg("circle", { cx, cy, r: Math.max(1.5, Math.min(9, 380 / agents.length)), class: kinds.join(" ") }, svg("title", {}, agent.name));
  };
  const stride = Math.ceil(agents.length / 12);
  const named = agents.filter((_, index) => index % stride === 0 && index + stride / 2 < agents.length);
  const name = (agent) => {
    const [x, y] = point(agent, RING.radius + 18);
    const side = Math.abs(x - RING.x) < 30 ? "" : x > RING.x ? "right" : "left";
    return svg("text", { x, y: y + 4, class: `label ${side}` }, shortName(agent));
  };
  return svg("svg", { viewBox: "0 0 464 330", class: "ring", role: "img", "aria-label": "Every agent, and the way that untrusted text took" },
    [...spread.values()].map((flow) => chord(flow, "spread")), chord(now, `now ${now.outcome}`), agents.map(dot), named.map(name));
}

/** The mesh once the step `now` has happened. `relabelled` stands in for the events that are no steps. */
function drawMesh({ steps, relabelled = [] }, now) {
  const flows = [...steps, ...relabelled].sort((one, other) => one.id - other.id);
  const state = stateAt(flows, now);
  const nodes = new Map(flows.flatMap(({ from, to }) => [from, to]).map((node) => [nodeKey(node), node]));
  const agents = [...nodes.values()].filter((node) => node.role === "agent");
  const count = (word) => agents.filter((agent) => state.labels.get(nodeKey(agent))?.[word]).length;
  const tally = html("p", { class: "tally" }, html("b", {}, `${count("untrusted")} of ${counted(agents.length, "agent")} untrusted`),
    count("secret") > 0 && `, ${count("secret")} secret`, html("span", { class: "quiet" }, " (a label stays for the session)"));
  if (agents.length < RING.from) return [tally, drawColumns(steps, now, state)];
  const order = new Intl.Collator("en", { numeric: true });
  agents.sort((one, other) => order.compare(one.name, other.name));
  return [tally, drawRing(agents, now, state), drawColumns([now], now, state),
    quiet("Each dot is an agent, filled once it has a label. An orange line joins it to the agent that passed it untrusted text.")];
}

