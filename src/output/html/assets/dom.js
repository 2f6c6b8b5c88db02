"use strict";
// Building elements. Every string becomes a text node, so no text is ever read as markup.

/** A run of characters that show nothing, or that steer a line. An emoji keeps its joiners. */
const UNSEEN = /((?:(?![\n\t]|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}])\ufe0f|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d)[\p{Cc}\p{Default_Ignorable_Code_Point}\u2028\u2029\ufff9-\ufffb])+)/gu;

/** Unicode's tag characters are an invisible copy of ASCII, and read as that. Others get their codes. */
function spell(run) {
  const ascii = (tag) => String.fromCodePoint(tag.codePointAt(0) - 0xe0000);
  return run.replace(/([\u{e0020}-\u{e007e}]+)|./gsu, (letter, tags) =>
    tags ? `⟦${[...tags].map(ascii).join("")}⟧` : `\\u{${letter.codePointAt(0).toString(16)}}`);
}

/** `text` with its unseen characters spelled out. */
const spelled = (text) => String(text).replaceAll("\r\n", "\n").replace(UNSEEN, spell);

/** The same, with those characters set apart. */
const revealed = (text) => text.replaceAll("\r\n", "\n").split(UNSEEN)
  .map((piece, index) => (index % 2 ? html("span", { class: "unseen" }, piece) : piece));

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

/** A table whose lines are lists of what its cells hold. On a phone each cell shows its own heading. */
function table(label, headings, lines, attributes = {}) {
  const head = html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading)));
  const names = [...head.children].map((heading) => (heading.firstChild ?? heading).textContent);
  const cell = (content, column) => html("td", { "data-heading": names[column] }, content);
  const body = lines.map((cells) => html("tr", {}, cells.map(cell)));
  return scrolling(label, html("table", attributes, html("thead", {}, head), html("tbody", {}, body)));
}

const quiet = (...children) => html("p", { class: "quiet" }, children);

const warning = (...children) => html("p", { class: "warning" }, children);

/** Terms, each with its meaning. Those that have none are skipped. */
const terms = (entries) => html("dl", {}, entries.filter(([, meaning]) => meaning)
  .map(([term, meaning]) => html("div", {}, html("dt", {}, term), " ", html("dd", {}, meaning))));

/** As an image, a drawing can run no script and touch nothing on the page. */
function picture(title, drawing) {
  const frame = scrolling(title, html("img", { alt: spelled(title), src: `data:image/svg+xml,${encodeURIComponent(drawing)}` }));
  const zoom = () => fill(toggle, frame.classList.toggle("enlarged") ? "Fit to the screen" : "Enlarge");
  const toggle = button(zoom, { class: "zoom" }, "Enlarge");
  return html("figure", {}, frame, toggle);
}

/** Scrolls `pane`, and not the page, until `element` is in it. */
function scrollWithin(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane, element].map((it) => it.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

