"use strict";
// Building elements. Every string becomes a text node, so no text is ever read as markup.

/** `text` with the characters that steer or reorder a line spelled out. */
function spelled(text) {
  const steering = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
  const spell = (letter) => `\\u{${letter.codePointAt(0).toString(16)}}`;
  return String(text).replaceAll("\r\n", "\n").replace(steering, spell);
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

/** Replaces what `element` holds. Lists are flattened, and null or false is skipped. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isPresent)) {
    element.append(child instanceof Node ? child : spelled(child));
  }
  return element;
}

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** An HTML element. An attribute whose value is a function listens to the event of that name. */
const html = (tag, attributes = {}, ...children) =>
  dress(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const button = (click, attributes, ...children) =>
  html("button", { type: "button", click, ...attributes }, children);

const badge = (word, kind = word) => html("span", { class: `badge ${kind}` }, word);

const notes = (texts) => html("ul", { class: "notes" }, texts.map((text) => html("li", {}, text)));

/** Lets wide content scroll by itself, with the keyboard too. */
const scrolling = (label, content) =>
  html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": spelled(label) }, content);

/** A table whose lines are lists of what its cells hold. */
function table(label, headings, lines, attributes = {}) {
  const head = html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)));
  const body = lines.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell))));
  return scrolling(label, html("table", attributes, html("thead", {}, head), html("tbody", {}, body)));
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

