"use strict";
// Asking the server, and the parts of forms.

/** How often a request is sent. Each crash of a plugin ends one, and is a fault in the next. */
let mostTries = 1;

/** The lines of JSON in `response`, as they arrive. */
async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
  if (rest) yield JSON.parse(rest);
}

/** What the server refused, and the name of the field that is to blame. */
class Refusal extends Error {
  constructor({ error, field: name }) {
    super(error);
    this.field = name;
  }
}

/** The server's answer. `hear` gets the news that comes before it, and nothing when a try starts. */
async function ask(path, body, signal, hear = () => {}) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  for (let tries = 0; tries < mostTries; tries++) {
    try {
      hear({});
      for await (const line of linesOf(await fetch(path, { ...post, signal }))) {
        if (line.error) throw new Refusal(line);
        if (!line.progress && !line.step) return line;
        hear(line);
      }
    } catch (error) {
      if (error instanceof Refusal || signal?.aborted) throw error;
    }
  }
  throw new Error("The server does not answer. Is harness serve still running?");
}

const field = (label, control, hint) =>
  html("label", { class: "field", "data-field": control.name }, label, control, hint ? html("small", {}, hint) : null);

const option = (value, text = value) => html("option", { value }, text);

const listOf = (text = "") => text.split(",").map((word) => word.trim()).filter(Boolean);

const numberInput = (name, placeholder) => html("input", { name, placeholder, inputmode: "numeric" });

/** What was typed into each of `controls`, by its name. */
const typed = (...controls) => Object.fromEntries(controls.filter((it) => it.value.trim()).map((it) => [it.name, it.value.trim()]));

const restore = (inputs, ...controls) => controls.forEach((it) => (it.value = inputs[it.name] ?? ""));

/** A list of boxes to tick, each with what it is. */
function ticks(name, legend, items, hint) {
  const boxes = items.map((it) => html("input", { type: "checkbox", value: it.name }));
  const tick = (names) => boxes.forEach((box) => (box.checked = names.includes(box.value)));
  const shortcut = (word, names) => button(() => {
    tick(names);
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }, { class: `link ${word.toLowerCase()}` }, word);
  const element = html("fieldset", { "data-field": name },
    html("legend", {}, legend, " ", shortcut("All", items.map((it) => it.name)), " ", shortcut("None", []), " ", html("span", { class: "quiet" }, hint)),
    html("div", { class: "ticks" }, items.map((it, index) => html("label", {}, boxes[index], html("span", {}, labelOf(it), html("small", {}, it.about))))));
  return { element, tick, ticked: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}

const labelOf = ({ name, modelled }) => (modelled ? `${name} (modelled)` : name);

const PARAMETERS = {
  agents: "how many agents the mesh has",
  topology: "how the agents are linked",
  obedience: "chance that an agent obeys a directive that it reads",
  fenced_obedience: "the same, where the directive is inside a fence",
};

/** The controls for parameters and settings. With `isOneCell`, each takes one value. */
function settingsForm(menu, isOneCell) {
  const fields = html("div", { class: "fields" });
  // A value stays here while its control is not on offer, as when a stack is half typed.
  let [given, offered] = [{}, new Map()];
  const control = (name, { usual, choices, largest }) => {
    const placeholder = isOneCell ? usual[0] : usual.join(", ");
    const attributes = { name, input: (event) => (given[name] = event.target.value) };
    const others = given[name] && !choices.includes(given[name]) ? [given[name]] : [];
    const element = isPresent(largest) ? html("input", { ...attributes, placeholder })
      : html("select", { ...attributes, change: attributes.input }, option("", `${placeholder} (default)`), [...choices, ...others].map((choice) => option(choice)));
    return Object.assign(element, { value: given[name] ?? "" });
  };
  /** Offers what these scenarios and stacks take. */
  const offer = (scenarios, stacks) => {
    const owners = new Set([...stacks.flatMap((stack) => stack.split("+").map((it) => it.trim().toLowerCase())), "person"]);
    const settings = new Map([...owners].flatMap((owner) => Object.entries(menu.settings[owner] ?? {})));
    const own = new Map();
    for (const [name, it] of scenarios.flatMap((scenario) => Object.entries(scenario.fields))) {
      if (settings.has(name)) settings.set(name, { ...settings.get(name), usual: it.usual });
      else if (!name.includes(".")) own.set(name, it);
    }
    offered = new Map([...own, ...settings].filter(([, it]) => isPresent(it.largest) || it.choices.length > 1));
    fill(fields, [...offered].map(([name, it]) => field(name, control(name, it), it.about || PARAMETERS[name])));
  };
  const element = html("details", { class: "settings" }, html("summary", {}, "Settings"),
    !isOneCell && quiet("Numbers with commas between them make an axis."), fields);
  return {
    element,
    offer,
    read: () => prefixed("set", Object.fromEntries(Object.entries(given).filter(([name, value]) => offered.has(name) && value.trim()))),
    /** Call `offer` next. */
    write(inputs) {
      given = under("set", inputs);
      element.open ||= Object.keys(given).length > 0;
    },
  };
}

/** The settings in `inputs`, as a request gives them. Only numbers come in lists. */
const settingsIn = (inputs) => Object.fromEntries(Object.entries(under("set", inputs))
  .map(([name, value]) => [name, /^\s*[\d.,-]/.test(value) && listOf(value).length ? listOf(value) : [value]]));

