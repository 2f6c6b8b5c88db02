// The address. All that is on the screen follows from it, so reload, Back and a copied link agree.
// A place is an object of texts, written `#view?key=value&key=value`.

function here() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

function addressOf({ view = "", ...rest }) {
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => isPresent(value))));
  return `#${view}${query && "?"}${query.replace(/%2[CF]/g, decodeURIComponent)}`;
}

const link = (place, attributes, ...children) => html("a", { href: addressOf(place), ...attributes }, children);

/** `values` as keys of a place, each named `prefix.name`. */
const prefixed = (prefix, values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));

/** The values that `prefixed` put into `place`. */
const under = (prefix, place) => Object.fromEntries(Object.entries(place)
  .filter(([key]) => key.startsWith(`${prefix}.`)).map(([key, value]) => [key.slice(prefix.length + 1), value]));

const journey = { address: null, scrolls: new Map(), unwritten: {}, timer: null };

/** Makes `place` a new entry of the history. The caller shows it. */
function enter(place) {
  if (addressOf(place) !== location.hash) history.pushState(null, "", addressOf(place));
  arrive();
}

/** Changes the address within its entry of the history. Browsers refuse more than a few changes a second. */
function amend(changes) {
  Object.assign(journey.unwritten, changes);
  if (journey.timer || location.hash !== journey.address || Object.keys(journey.unwritten).length === 0) return;
  history.replaceState(null, "", addressOf({ ...here(), ...journey.unwritten }));
  const again = () => {
    journey.timer = null;
    amend({});
  };
  Object.assign(journey, { address: location.hash, unwritten: {}, timer: setTimeout(again, 120) });
}

/** All that scrolls: the page, and the wide tables on it. */
const scrollers = () => [document.scrollingElement, ...document.querySelectorAll(".scroll:not([hidden] *)")];

function arrive() {
  if (journey.address !== null) journey.scrolls.set(journey.address, scrollers().map((it) => [it.scrollLeft, it.scrollTop]));
  Object.assign(journey, { address: location.hash, unwritten: {} });
}

/** Scrolls to `element`, or else to the top, and gives the keyboard to what is marked for it. */
function land(element) {
  if (element) element.scrollIntoView();
  else scrollTo(0, 0);
  for (const shown of document.querySelectorAll(".lands")) {
    if (shown.offsetParent) shown.dispatchEvent(new Event("land"));
  }
  [...document.querySelectorAll("[tabindex='-1'].lands")].find((it) => it.offsetParent)?.focus({ preventScroll: true });
}

/** Calls `show` with the place and the address before it, now and at each change. It may give an element to scroll to. */
function follow(show) {
  history.scrollRestoration = "manual";
  const visit = async () => {
    const left = journey.address;
    arrive();
    const { address } = journey;
    const element = await show(here(), left);
    if (address !== journey.address) return;
    land(element);
    journey.scrolls.get(address)?.forEach((offsets, index) => scrollers()[index]?.scrollTo(...offsets));
  };
  addEventListener("hashchange", visit);
  visit();
}

