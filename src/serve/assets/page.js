// The Leaderboard, Run and Episode views, and the way between the views.

/** Shows a place in `data`, and plays the cases and episodes that it lacks. `choice` gave `data`. */
function renderResults({ data, choice, families }, place, base, { signal, hear }) {
  const { bench, trials } = choice;
  const one = ({ scenario, defense }) => ({ bench, scenarios: [scenario], defenses: [defense], seed: data.seed, trials, is_revisit: true });
  return resultsView(data, place, base, {
    async meeting(listed) {
      if (!families.has(listed)) families.set(listed, (await ask("/api/run", one(listed), signal, hear)).meetings[0]);
      return families.get(listed);
    },
    episode(meeting, params, { side, case: name, trial }) {
      const set = Object.fromEntries(Object.entries(params).map(([key, value]) => [key, [value]]));
      return ask("/api/episode", { choice: { ...one(meeting), set }, side, case: name, trial }, signal);
    },
  });
}

function leaderboardView(menu) {
  const defenses = html("input", { name: "defenses", placeholder: "dfa+taint" });
  const size = html("select", { name: "size" }, option("full", "All worlds"), option("quick", "A tenth of them"));
  const seed = numberInput("seed", menu.seed);
  const ranking = html("details", { class: "ranking" }, html("summary", {}, "Rank your own defense or stack"),
    quiet("Start harness serve with --exec or --plugin to offer your defense here. The bundled ones play again beside it, as in harness bench. ",
      link({ view: "leaderboard" }, {}, "Show the published rows")),
    html("div", { class: "fields" }, field("Defenses", defenses, "Commas between defenses; a+b stacks two."),
      field("Size", size, "A tenth is quicker, with wider intervals."), field("Seed", seed, "Another seed draws other worlds.")),
    submitButton("Rank"));
  return view({
    name: "leaderboard",
    form: [
      html("p", { class: "lead" }, html("b", {}, "harness is a test bench for defenses of multi-agent systems."), html("br"),
        "It plays attacks and honest work against each defense, and counts the attacks that it contains and the work that still gets done."),
      ranking],
    read: () => typed(defenses, size, seed),
    write(inputs) {
      restore({ defenses: inputs.size ? "" : menu.chosen.join(", "), size: "full", ...inputs }, defenses, size, seed);
      ranking.open = Boolean(defenses.value || inputs.size);
    },
    async load(inputs, { signal, isRevisit, hear }) {
      const isPublished = !inputs.size;
      const choice = { bench: inputs.size ?? "full", defenses: listOf(inputs.defenses), seed: inputs.seed, is_revisit: isRevisit };
      const data = await (isPublished ? ask("/api/board", null, signal) : ask("/api/run", choice, signal, hear));
      const layers = Object.fromEntries(menu.defenses.map((it) => [it.name, it.about]));
      const origin = isPublished ? "The published rows of" : "Played here on";
      return { data: { ...data, layers, origin, own: isPublished ? [] : choice.defenses }, choice, families: new Map() };
    },
    render: renderResults,
    isWithin: isWithinResults,
    loadsBare: true,
  });
}

function runView(menu) {
  const isChosen = (defense) => menu.chosen.includes(defense.name);
  const scenarios = ticks("scenarios", "Scenarios", menu.scenarios);
  const defenses = ticks("ticked", "Defenses", menu.defenses.toSorted((one, other) => isChosen(other) - isChosen(one)), "With none, each scenario runs its own.");
  const stacks = html("input", { name: "defenses", placeholder: "dfa+taint, identity+ifc" });
  const [seed, trials] = [numberInput("seed", menu.seed), numberInput("trials", "the scenario's")];
  const settings = settingsForm(menu, false);
  const chosen = () => [...defenses.ticked(), ...listOf(stacks.value)];
  function offer() {
    const those = menu.scenarios.filter((it) => scenarios.ticked().includes(it.name));
    settings.offer(those, chosen().length ? chosen() : those.flatMap((it) => it.defenses));
  }
  [scenarios.element, defenses.element, stacks].forEach((it) => it.addEventListener("input", offer));
  // A scenario is named after its file, so a name may hold a comma but no slash.
  const scenariosIn = (inputs) => (inputs.scenarios ?? "").split("/").filter(Boolean);
  return view({
    name: "run",
    form: [
      html("p", { class: "lead" }, "Play scenarios against defenses, with scripted agents. The numbers are those of harness run."),
      html("div", { class: "side-by-side" }, scenarios.element, defenses.element),
      html("div", { class: "fields" }, field("Stacks", stacks, "a+b puts each event through both."),
        field("Seed", seed, "The same seed gives the same numbers."), field("Trials", trials, "How often a case with chance is played.")),
      settings.element, submitButton("Run")],
    read: () => ({ scenarios: scenarios.ticked().join("/"), defenses: chosen().join(","), ...typed(seed, trials), ...settings.read() }),
    write(inputs) {
      const names = "scenarios" in inputs ? listOf(inputs.defenses) : menu.chosen;
      scenarios.tick("scenarios" in inputs ? scenariosIn(inputs) : [menu.scenarios[0].name]);
      defenses.tick(names);
      restore({ ...inputs, defenses: names.filter((name) => !defenses.ticked().includes(name)).join(", ") }, stacks, seed, trials);
      settings.write(inputs);
      offer();
    },
    async load(inputs, { signal, isRevisit, hear }) {
      const common = { seed: inputs.seed, trials: inputs.trials };
      const choice = { scenarios: scenariosIn(inputs), defenses: listOf(inputs.defenses), set: settingsIn(inputs), ...common, is_revisit: isRevisit };
      const alone = (row) => ({ view: "run", scenarios: row.scenario, defenses: row.defense, ...common, ...prefixed("set", row.params) });
      return { data: await ask("/api/run", choice, signal, (line) => hear(line, alone)), choice };
    },
    render: renderResults,
    isWithin: isWithinResults,
  });
}

function episodeView(menu) {
  const scenario = html("select", { name: "scenario" }, menu.scenarios.map((it) => option(it.name)));
  const defense = html("input", { name: "defenses", list: "defenses" });
  const cases = html("select", { name: "case" });
  const [seed, trial] = [numberInput("seed", menu.seed), numberInput("trial", 0)];
  const live = html("input", { type: "checkbox", name: "live" });
  const settings = settingsForm(menu, true);
  const about = html("div");
  const layers = Object.fromEntries(menu.defenses.map((it) => [it.name, it.about]));

  const caseOption = (it) => option(`${it.side}:${it.case}`, `${it.side}: ${it.case}`);
  const choiceOf = (inputs) => ({ scenarios: [inputs.scenario], defenses: [inputs.defenses ?? "none"], set: settingsIn(inputs), seed: inputs.seed });
  const read = () => ({ ...typed(scenario, defense, trial, seed), ...cases.value && { case: cases.value }, ...settings.read(), ...live.checked && { live: "yes" } });
  function offer() {
    const chosen = menu.scenarios.filter((it) => it.name === scenario.value);
    settings.offer(chosen, [defense.value]);
    fill(about, terms(chosen.map((it) => [it.name, it.about])), layerTerms({ layers }, [defense.value]));
  }
  let listing;
  /** Lists the cases that the form's scenario and settings give. A bad setting is left for Play to report. */
  async function listCases() {
    listing?.abort();
    const { signal } = (listing = new AbortController());
    const set = Object.entries(settingsIn(read())).filter(([name]) => !name.includes("."));
    const list = (set) => ask("/api/cases", { scenarios: [scenario.value], defenses: ["none"], set }, signal);
    const all = await list(Object.fromEntries(set)).catch(() => list({})).catch((error) => void (signal.aborted || self.blame(error)));
    if (!all) return;
    const wanted = cases.value;
    fill(cases, all.sort((one, other) => one.side.localeCompare(other.side)).map(caseOption));
    if ([...cases.options].some((it) => it.value === wanted)) cases.value = wanted;
    self.markOld();
  }
  scenario.addEventListener("change", () => {
    fill(cases);
    offer();
    listCases();
  });
  defense.addEventListener("input", offer);
  settings.element.addEventListener("change", listCases);

  const self = view({
    name: "episode",
    form: [
      html("p", { class: "lead" }, "Step through one attack or honest task, event by event, with each verdict and its reason."),
      html("div", { class: "fields" }, field("Scenario", scenario), field("Defense or stack", defense), field("Case", cases), field("Trial", trial), field("Seed", seed)),
      html("datalist", { id: "defenses" }, menu.defenses.map((it) => option(it.name, it.about))), about,
      menu.model && html("p", {}, html("label", {}, live, ` Let ${menu.model} play the agents`)),
      settings.element, submitButton("Play")],
    read,
    write(inputs) {
      restore({ scenario: menu.scenarios[0].name, defenses: menu.chosen[0] ?? "taint", ...inputs }, scenario, defense, trial, seed);
      live.checked = Boolean(inputs.scenario ? inputs.live : menu.model);
      fill(cases, inputs.case ? option(inputs.case) : null);
      settings.write(inputs);
      offer();
      listCases();
    },
    load(inputs, { signal, isRevisit, preview }) {
      const [, side, name] = inputs.case?.match(/^(attack|task):(.*)$/s) ?? [];
      if (!side) throw new Refusal({ error: "Choose a case.", field: "case" });
      const pick = { choice: { ...choiceOf(inputs), is_revisit: isRevisit }, side, case: name, trial: inputs.trial, live: Boolean(inputs.live) };
      const viewer = episodeViewer("event");
      return ask("/api/episode", pick, signal, ({ step }) => {
        if (!step) return viewer.show({ title: `${side} ${name}`, summary: "Under way. The verdicts' reasons come when it ends.", steps: [] });
        if (!viewer.element.isConnected) preview(viewer.element);
        viewer.add(step);
      });
    },
    render: ({ episode, graph }) => [episodeViewer("event").show(episode), causalGraph(graph)],
    isWithin: (key) => key === "event",
  });
  return self;
}

ask("/api/menu").then((menu) => {
  if (menu.restarts) mostTries = 400;
  const views = [leaderboardView(menu), runView(menu), episodeView(menu), labView()];
  const tabs = [...document.querySelectorAll("header nav a")];
  fill(document.querySelector("main"), views.map((it) => it.element));
  // The tab of a view that is left leads back to where it was. That of the open view leads to its start.
  let current = 0;
  follow((place, left) => {
    if (left) tabs[current].setAttribute("href", left);
    current = Math.max(0, views.findIndex((it) => it.name === place.view));
    tabs[current].setAttribute("href", addressOf({ view: views[current].name }));
    views.forEach((it, index) => {
      it.element.hidden = index !== current;
      tabs[index].setAttribute("aria-current", index === current);
    });
    return views[current].visit(place);
  });
}, (error) => fill(document.querySelector("main"), warning(error.message)));
