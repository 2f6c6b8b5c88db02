"use strict";
// Forms, and asking the server.

/** How often a request is sent. Each crash of a plugin ends one, and is a fault in the next. */
let mostTries = 1;

/** Does `job`, and again while the server breaks off. */
async function persist(job, signal) {
  for (let tries = 1; ; tries++) {
    try {
      return await job(signal);
    } catch (error) {
      if (!(error instanceof TypeError) || tries >= mostTries) throw error;
    }
  }
}

async function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** The lines of JSON in `response`, as they arrive. */
async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** A form that calls `work` with a signal, which fires on Cancel or if the form is sent again. */
function formOf(verb, content, work) {
  const status = html("span", { class: "status", role: "status" });
  const say = (text, isError = false) => fill(status, text).classList.toggle("error", isError);
  let latest;
  const cancel = button(() => {
    latest.abort();
    say("Cancelled.");
  }, { class: "cancel", hidden: "" }, "Cancel");
  const attempt = async (job) => {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    say("Working…");
    cancel.hidden = false;
    try {
      await persist(job, signal);
      say("");
    } catch (error) {
      if (!signal.aborted) say(error instanceof TypeError ? "The server does not answer. Is harness serve still running?" : error.message, true);
    }
    if (signal === latest.signal) cancel.hidden = true;
  };
  const submit = (event) => {
    event.preventDefault();
    attempt(work);
  };
  return { attempt, element: html("form", { submit }, content, html("button", { type: "submit" }, verb), cancel, status) };
}

const field = (label, control, hint) =>
  html("label", { class: "field" }, label, control, hint ? html("small", {}, hint) : null);

const option = (value, text = value) => html("option", { value }, text);

const listOf = (text) => text.split(",").map((word) => word.trim()).filter(Boolean);

/** The whole number in `input`, digit for digit: a seed may be too large for a JavaScript number. */
const wholeNumber = (input) => (input.value ? JSON.rawJSON(BigInt(input.value).toString()) : undefined);

const numberInput = (name, value, placeholder) =>
  html("input", { name, value, placeholder, inputmode: "numeric", pattern: "[0-9]+", title: "A whole number" });

/** The controls for parameters and settings. With `isOneCell`, each takes one value. */
function settingsForm(menu, isOneCell) {
  const element = html("div", { class: "fields" });
  const controls = new Map();
  const control = (name, { usual, choices, largest }) => {
    const placeholder = isOneCell ? usual[0] : usual.join(", ");
    return isPresent(largest) ? html("input", { name, placeholder })
      : html("select", { name }, option("", `${placeholder} (default)`), choices.map((choice) => option(choice)));
  };
  const values = () => {
    const given = [...controls].filter(([, it]) => it.value.trim());
    return Object.fromEntries(given.map(([name, it]) => [name, it.tagName === "SELECT" ? [it.value] : listOf(it.value)]));
  };
  /** Offers what these scenarios and stacks take, and keeps the values `kept`. */
  const offer = (scenarios, stacks, kept = values()) => {
    const owners = new Set([...stacks.flatMap((stack) => stack.split("+").map((it) => it.trim())), "person"]);
    const fields = new Map([...owners].flatMap((owner) => Object.entries(menu.settings[owner] ?? {})));
    const own = new Map();
    for (const [name, it] of scenarios.flatMap((scenario) => Object.entries(scenario.fields))) {
      if (fields.has(name)) fields.set(name, { ...fields.get(name), usual: it.usual });
      else if (!name.includes(".")) own.set(name, it);
    }
    controls.clear();
    const open = [...own, ...fields].filter(([, it]) => isPresent(it.largest) || it.choices.length > 1);
    fill(element, open.map(([name, it]) => {
      controls.set(name, Object.assign(control(name, it), { value: kept[name]?.join(", ") ?? "" }));
      return field(name, controls.get(name), it.about);
    }));
  };
  return { element, values, offer };
}

