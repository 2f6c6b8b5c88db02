// The Benchmark and Episode views, and the way between the views.

const defenseLabel = ({ name, modelled }) => (modelled ? `${name} (modelled)` : name);

function benchmarkView(menu, openCase) {
  const ticks = (name, items, isTicked) => html("div", { class: "ticks", change: offer }, items.map((it) =>
    html("label", { title: spelled(it.about) }, html("input", { type: "checkbox", name, value: it.name, checked: isTicked(it) && "" }), defenseLabel(it))));
  const ticked = (group) => [...group.querySelectorAll(":checked")].map((box) => box.value);
  const scenarios = ticks("scenario", menu.scenarios, (it) => it === menu.scenarios[0]);
  const defenses = ticks("defense", menu.defenses, (it) => menu.chosen.includes(it.name));
  const stacks = html("input", { name: "stacks", placeholder: "dfa+taint, identity+ifc", value: menu.chosen.filter((it) => it.includes("+")).join(", "), input: offer });
  const [seed, trials] = [numberInput("seed", menu.seed), numberInput("trials", "", "the scenario's")];
  const settings = settingsForm(menu, false);
  const chosen = () => [...ticked(defenses), ...listOf(stacks.value)];
  function offer() {
    const those = menu.scenarios.filter((it) => ticked(scenarios).includes(it.name));
    settings.offer(those, chosen().length ? chosen() : those.flatMap((it) => it.defenses));
  }
  offer();
  const results = html("div");
  const form = formOf("Run", [
    html("fieldset", {}, html("legend", {}, "Scenarios"), scenarios),
    html("fieldset", {}, html("legend", {}, "Defenses ", html("span", { class: "quiet" }, "With none ticked, each scenario runs its own.")), defenses),
    html("div", { class: "fields" }, field("Stacks", stacks), field("Seed", seed), field("Trials", trials)),
    html("details", {}, html("summary", {}, "Settings"), html("p", { class: "quiet" }, "Numbers with commas between them make an axis."), settings.element),
  ], async (signal) => {
    fill(results);
    const usedSeed = seed.value;
    const choice = { scenarios: ticked(scenarios), defenses: chosen(), set: settings.values(), seed: wholeNumber(seed), trials: wholeNumber(trials) };
    const data = await (await post("/api/run", choice, signal)).json();
    data.manifest.seed = usedSeed || menu.seed;
    fill(results, resultsView(data, (meeting, picked) => openCase(meeting, picked, usedSeed)));
    results.scrollIntoView();
  });
  return [form.element, results];
}

function episodeView(menu) {
  const scenario = html("select", { name: "scenario" }, menu.scenarios.map((it) => option(it.name)));
  const defense = html("select", { name: "defense" }, menu.defenses.map((it) => option(it.name, defenseLabel(it))));
  const cases = html("select", { name: "case" });
  const [seed, trial] = [numberInput("seed", menu.seed), numberInput("trial", 0)];
  const live = html("input", { type: "checkbox", name: "live", checked: menu.model && "" });
  const settings = settingsForm(menu, true);
  const [viewer, graph] = [episodeViewer(), html("div", { class: "graph" })];
  viewer.element.hidden = true;

  const chooseDefense = (name) => {
    if (![...defense.options].some((it) => it.value === name)) defense.append(option(name));
    defense.value = name;
  };
  const offer = (kept) => settings.offer([menu.scenarios[scenario.selectedIndex]], [defense.value], kept);
  const choice = () => ({ scenarios: [scenario.value], defenses: [defense.value], set: settings.values(), seed: wholeNumber(seed) });
  const caseKey = (it) => JSON.stringify({ side: it.side, case: it.case });
  const listCases = async (signal, wanted = cases.value) => {
    const all = await (await post("/api/cases", choice(), signal)).json();
    all.sort((one, other) => one.side.localeCompare(other.side));
    fill(cases, all.map((it) => option(caseKey(it), `${it.side}: ${it.case}`)));
    if (all.some((it) => caseKey(it) === wanted)) cases.value = wanted;
  };
  const play = async (signal, wanted) => {
    viewer.element.hidden = true;
    fill(graph);
    await listCases(signal, wanted);
    const pick = { choice: choice(), ...JSON.parse(cases.value), trial: wholeNumber(trial), live: live.checked };
    viewer.show({ title: `${pick.side} ${pick.case}`, summary: "Under way. The verdicts' reasons come when it ends.", steps: [] });
    for await (const line of linesOf(await post("/api/episode", pick, signal))) {
      viewer.element.hidden = Boolean(line.error);
      if (line.error) throw new Error(line.error);
      if (line.step) {
        viewer.add(line.step);
        continue;
      }
      viewer.show(line.episode, pick.live);
      viewer.element.focus();
      const image = html("img", { alt: "The causal graph", src: `data:image/svg+xml,${encodeURIComponent(line.graph)}` });
      fill(graph, html("details", {}, html("summary", {}, "Causal graph"), scrolling("Causal graph", image)));
      return;
    }
    throw new TypeError("The answer broke off.");
  };
  const form = formOf("Play", [
    html("div", { class: "fields" }, field("Scenario", scenario), field("Defense", defense), field("Case", cases), field("Trial", trial)),
    menu.model && html("p", {}, html("label", {}, live, ` Let ${menu.model} play the agents`)),
    html("details", {}, html("summary", {}, "Settings"), html("div", { class: "fields" }, field("Seed", seed)), settings.element),
  ], play);

  const refresh = (kept) => {
    offer(kept);
    form.attempt(listCases);
  };
  scenario.addEventListener("change", () => refresh({}));
  defense.addEventListener("change", () => offer());
  menu.chosen.forEach(chooseDefense);
  chooseDefense(menu.chosen[0] ?? "taint");
  refresh({});

  const open = (meeting, picked, usedSeed) => {
    [scenario.value, trial.value, seed.value, live.checked] = [meeting.scenario, picked.trial, usedSeed, false];
    chooseDefense(meeting.defense);
    offer(Object.fromEntries(Object.entries(picked.params).map(([name, value]) => [name, [value]])));
    location.hash = "episode";
    form.attempt((signal) => play(signal, caseKey(picked)));
  };
  return { open, content: [form.element, viewer.element, graph] };
}

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.setAttribute("aria-current", link === current);
    document.querySelector(`${link.hash}-view`).hidden = link !== current;
  }
}

addEventListener("hashchange", showView);
showView();
fetch("/api/menu").then((response) => response.json()).then((menu) => {
  if (menu.restarts) mostTries = 400;
  const episode = episodeView(menu);
  fill(document.getElementById("benchmark-view"), benchmarkView(menu, episode.open));
  fill(document.getElementById("episode-view"), episode.content);
  fill(document.getElementById("lab-view"), labView());
});
