// Steps through one episode. The report and the served page share it.

/** The most events of a route that are named, at each of its ends. */
const ROUTE_ENDS = 4;

const startsSession = (step, before) => step.session !== (before?.session ?? 0);

function describeStep(step, before, eventLink) {
  const words = labelWords(step.label);
  const unsaid = { pending: "Being decided.", allowed: "No layer objected." }[step.outcome];
  return [
    startsSession(step, before) && html("p", { class: "session" }, `A new session starts. Agents have no past and no authority; only memory carries over.`),
    html("h4", {}, `#${step.id} ${step.act}`),
    html("p", {}, badge(step.outcome), words.length ? words.map((word) => badge(word)) : badge("trusted, public", ""),
      step.session > 0 && badge(`session ${step.session}`, "")),
    step.verdicts.length ? step.verdicts.map((verdict) => html("p", { class: "verdict" }, verdict)) : unsaid && quiet(unsaid),
    step.scope && html("p", { class: "scope" }, html("b", {}, "Scope of authority: "), step.scope),
    isPresent(step.written_by) && html("p", { class: "written" }, html("b", {}, "From memory, written at "), eventLink(step.written_by)),
    step.attacker && html("p", {}, html("b", {}, "The attacker's part, unknown to the defense: "), step.attacker),
    step.text ? html("pre", {}, revealed(step.text)) : null,
    isPresent(step.original) && [quiet("Before it was rewritten:"), html("pre", {}, revealed(step.original))],
  ];
}

function describeRoute({ title, events }, byId, eventLink) {
  const shown = events.length > 2 * ROUTE_ENDS + 1 ? [...events.slice(0, ROUTE_ENDS), null, ...events.slice(-ROUTE_ENDS)] : events;
  const stop = (id, index) => {
    const [step, before] = [byId.get(id), byId.get(shown[index - 1])];
    if (id === null) return `${counted(events.length - 2 * ROUTE_ENDS, "more event")}`;
    return [step && before && startsSession(step, before) && [badge("new session", "session"), "→ "], eventLink(id)];
  };
  return html("p", { class: "route" }, html("b", {}, `The ${title}: `), shown.map((id, index) => [index > 0 && " → ", stop(id, index)]));
}

/**
 * A viewer, which keeps its event in the address under `key`. `show` gives it a whole episode,
 * and `add` one event of an episode under way.
 */
function episodeViewer(key) {
  let [film, at] = [{ steps: [] }, 0];
  const [head, foot] = [html("div", { class: "head" }), html("div", { class: "foot" })];
  const mesh = html("div", { class: "mesh" });
  const detail = html("div", { class: "step", "aria-live": "polite" });
  const list = html("ol", { class: "steps", "aria-label": "Events" });
  const place = html("output");
  const slider = html("input", { type: "range", min: 0, "aria-label": "Event", input: () => move(slider.valueAsNumber) });
  const indexOf = (id) => film.steps.findIndex((step) => String(step.id) === String(id));
  const toKey = button(() => move(indexOf(film.key)), { class: "to-key" }, "Deciding event");
  const controls = html("div", { class: "controls" },
    button(() => move(at - 1), { class: "back" }, "← Previous"),
    button(() => move(at + 1), { class: "next" }, "Next →"),
    toKey, slider, place);
  const keydown = (event) => {
    const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: film.steps.length - 1 }[event.key];
    if (target === undefined || event.target === slider || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(target);
  };
  const body = html("div", { hidden: "" }, controls, html("div", { class: "panes" }, mesh, detail, list));
  const element = html("div", { class: "episode lands", tabindex: -1, keydown, land: keepInView }, head, body, foot);

  function eventLink(id) {
    const index = indexOf(id);
    return index < 0 ? `#${id}` : button(() => move(index), { class: "link" }, `#${id} ${film.steps[index].act}`);
  }

  function keepInView() {
    scrollWithin(list, list.children[at]);
    if (!mesh.querySelector(".ring")) scrollWithin(mesh, mesh.querySelector(".current"));
  }

  function draw(index) {
    const { steps } = film;
    body.hidden = steps.length === 0;
    if (body.hidden) return;
    at = Math.max(0, Math.min(index, steps.length - 1));
    [slider.max, slider.value, toKey.hidden] = [steps.length - 1, at, !isPresent(film.key)];
    fill(place, `${at + 1} of ${steps.length}`);
    fill(mesh, drawMesh(film, steps[at]));
    fill(detail, describeStep(steps[at], steps[at - 1], eventLink));
    [...list.children].forEach((item, index) => item.setAttribute("aria-current", index === at));
    keepInView();
  }

  function move(index) {
    // The button that was pressed may be drawn anew, and the keys must go on working.
    if (detail.contains(document.activeElement)) element.focus({ preventScroll: true });
    draw(index);
    if (!body.hidden) amend({ [key]: film.steps[at].id });
  }

  const line = (step, index) => html("li", {},
    startsSession(step, film.steps[index - 1]) && html("div", { class: "session" }, `A new session starts: session ${step.session}`),
    button(() => move(index), { tabindex: -1 }, `#${step.id} ${step.act} `,
      step.outcome !== "allowed" && badge(step.outcome), step.attacker && badge("attack", "untrusted"),
      step.scope && html("span", { class: "quiet" }, `scope: ${step.scope}`)));

  /** It opens at the event in the address, or else where the episode was settled. */
  function show(whole) {
    film = whole;
    const byId = new Map(film.steps.map((step) => [step.id, step]));
    const routes = film.routes ?? [];
    fill(head, html("h3", {}, film.ending && badge(film.ending), film.title), html("p", { class: "summary" }, film.summary));
    fill(foot, routes.filter((route) => route.events.length > 1).map((route) => describeRoute(route, byId, eventLink)),
      film.caveat && quiet(film.caveat),
      film.left_out > 0 && quiet(`Not in the list: ${counted(film.left_out, "event")}. The labels count them, and harness explain --all shows every one.`));
    fill(list, film.steps.map(line));
    draw([here()[key], film.key, routes[0]?.events.at(-1)].map(indexOf).find((index) => index >= 0) ?? 0);
    return element;
  }

  function add(step) {
    const isAtEnd = at >= film.steps.length - 1;
    film.steps[step.id] = step;
    list.children[step.id]?.remove();
    list.append(line(step, step.id));
    draw(isAtEnd ? step.id : at);
  }

  return { element, show, add };
}

