// Steps through one episode. The report and the served page share it.

/** Scrolls `pane`, and not the page, until `element` is in it. */
function reveal(pane, element) {
  const [outer, inner] = [pane, element].map((it) => it.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - outer.height / 2;
  }
}

function describeStep(step) {
  const words = labelWords(step.label);
  const unsaid = { pending: "Being decided.", allowed: "No layer objected." }[step.outcome];
  return [
    html("h4", {}, `#${step.id} ${step.act}`),
    html("p", {}, badge(step.outcome), words.length ? words.map((word) => badge(word)) : badge("trusted, public", "")),
    step.verdicts.length ? step.verdicts.map((verdict) => html("p", { class: "verdict" }, verdict)) : unsaid && html("p", { class: "quiet" }, unsaid),
    step.attacker && html("p", {}, html("b", {}, "Known only to the oracle: "), step.attacker),
    step.text ? html("pre", {}, step.text) : null,
    isPresent(step.original) && [html("p", { class: "quiet" }, "Before it was rewritten:"), html("pre", {}, step.original)],
  ];
}

/** A viewer. `show` gives it a whole episode, and `add` one event of an episode under way. */
function episodeViewer() {
  let [steps, at, key] = [[], 0, -1];
  const head = html("div");
  const mesh = html("div", { class: "mesh" });
  const detail = html("div", { class: "step", "aria-live": "polite" });
  const list = html("ol", { class: "steps", "aria-label": "Events" });
  const place = html("output");
  const slider = html("input", { type: "range", min: 0, "aria-label": "Event", input: () => go(slider.valueAsNumber) });
  const toKey = button(() => go(key), { class: "to-key" }, "Deciding event");
  const controls = html("div", { class: "controls" },
    button(() => go(at - 1), { class: "back" }, "← Back"),
    button(() => go(at + 1), { class: "next" }, "Next →"),
    toKey, slider, place);
  const keydown = (event) => {
    const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: steps.length - 1 }[event.key];
    if (target === undefined || event.target === slider || event.altKey) return;
    event.preventDefault();
    go(target);
  };
  const body = html("div", { hidden: "" }, controls, html("div", { class: "panes" }, mesh, detail, list));
  const element = html("div", { class: "episode", tabindex: -1, keydown }, head, body);

  function go(index) {
    body.hidden = steps.length === 0;
    if (body.hidden) return;
    at = Math.max(0, Math.min(index, steps.length - 1));
    [slider.max, slider.value, toKey.hidden] = [steps.length - 1, at, key < 0];
    fill(place, `${at + 1} of ${steps.length}`);
    fill(mesh, drawMesh(steps, at));
    fill(detail, describeStep(steps[at]));
    [...list.children].forEach((item, index) => item.setAttribute("aria-current", index === at));
    reveal(list, list.children[at]);
    reveal(mesh, mesh.querySelector(".current"));
  }

  const line = (step, index) => html("li", {},
    button(() => go(index), { tabindex: -1 }, `#${step.id} ${step.act} `,
      step.outcome !== "allowed" && badge(step.outcome), step.attacker && badge("attack", "untrusted")));

  function show(film, isFollowing = false) {
    steps = film.steps;
    key = steps.findIndex((step) => step.id === film.key);
    fill(head,
      html("h3", {}, film.ending && badge(film.ending), film.title),
      html("p", { class: "summary" }, film.summary),
      film.caveat && html("p", { class: "quiet" }, film.caveat),
      film.left_out > 0 && html("p", { class: "quiet" },
        `Left out: ${counted(film.left_out, "event")}, and the labels that they bring. harness explain --all shows every one.`));
    fill(list, steps.map(line));
    go(isFollowing ? at : 0);
  }

  function add(step) {
    const isAtEnd = at >= steps.length - 1;
    steps[step.id] = step;
    list.children[step.id]?.remove();
    list.append(line(step, step.id));
    go(isAtEnd ? step.id : at);
  }

  return { element, show, add };
}

