// Shows the place in some results that the address names: all of them, a scenario, a defense, its
// cases on a scenario, or one case.

/** Whether `key` names a place within results, and not the results themselves. */
const isWithinResults = (key) => /^(defense|scenario|side|case|trial|event|twin-event|row\..*)$/s.test(key);

/** The numbers of a cell, each by name and over a bar of its share, and then any remarks. */
function numbers({ lines, shares = [] }) {
  const unused = [...shares];
  return lines.map((line) => {
    const name = line[1] === " " && LETTERS[line[0]];
    if (!name) return html("span", { class: "line quiet" }, line);
    const [, value, sample] = line.slice(2).match(/^(.*?)( n≈.*|, .*)?$/s);
    return html("span", { class: "line" }, html("span", { class: "quiet" }, `${name} `), html("b", {}, value),
      sample && html("small", {}, sample.replace(/^,/, "")), line[0] !== "A" && bar(name, unused.shift()));
  });
}

function matrixOf(data, base) {
  const line = ([label, meetings]) => [
    [label, html("small", {}, aboutStack(data, meetings[0].defense))],
    ...data.scenarios.map(({ name }) => {
      const meeting = meetings.find((it) => it.scenario === name);
      return meeting ? link({ ...base, defense: meeting.defense, scenario: name }, { class: "cell" }, numbers(meeting)) : html("span", { class: "unplayed quiet" }, "not run");
    })];
  const heading = ({ name, about }) => [link({ ...base, scenario: name }, {}, name), html("small", {}, about)];
  const letters = new Set(data.meetings.flatMap((it) => it.lines).filter((line) => line[1] === " ").map((line) => line[0]));
  return [
    html("h2", {}, "Each defense on each scenario"),
    glossary([...letters].map((letter) => LETTERS[letter])),
    quiet("Choose a cell to see its cases and their episodes."),
    table("Matrix", ["defense", ...data.scenarios.map(heading)], [...Map.groupBy(data.meetings, (it) => it.label)].map(line), { class: "matrix" }),
    notes(data.notes.filter((note) => !/^[A-Z] is /.test(note))),
  ];
}

function scenarioOf(data, scenario, base) {
  const line = (row) => row.cells.map((cell, column) => {
    if (column !== scenario.axes) return cell;
    const isSum = data.board && scenario.name === "all";
    return link({ ...base, defense: row.defense, scenario: isSum ? null : scenario.name, ...prefixed("row", row.params) }, {}, cell);
  });
  const entry = (it) => html("li", {}, html("b", {}, it.defense), numbers(it));
  return html("div", { class: "scenario" },
    html("p", {}, scenario.about), scenario.warnings.map((text) => warning(text)), notes(scenario.cautions),
    table(`Rows of ${scenario.name}`, scenario.headings, scenario.rows.map(line), { class: "rows" }),
    glossary(scenario.headings), notes(scenario.notes),
    html("h3", {}, "Frontier"),
    quiet("The defenses that no other beats on one number without losing on the other. Each is taken at its worst cell, and modelled rows never rank. Where intervals overlap, chance may decide who is here."),
    scenario.frontier.length ? html("ul", { class: "frontier" }, scenario.frontier.map(entry)) : quiet("No row ranks."),
    scenario.charts.map(({ title, svg: drawing }) => picture(title, drawing)));
}

function overviewOf(data, base) {
  const { version, inputs } = data.manifest;
  const whole = (scenario) => [html("h2", {}, scenario.name), scenarioOf(data, scenario, base)];
  const listed = (scenario) => [link({ ...base, scenario: scenario.name }, {}, scenario.name), scenario.about || " "];
  return [
    data.board ? boardOf(data, base) : matrixOf(data, base),
    data.scenarios.length <= 3 ? data.scenarios.map(whole) : [html("h2", {}, "Rows and charts"), terms(data.scenarios.map(listed))],
    html("details", {}, html("summary", {}, "How this was made"),
      html("p", {}, `harness ${version}, seed ${data.seed}`), data.command ? html("pre", {}, data.command) : null,
      table("Inputs", ["input", "SHA-256"], Object.entries(inputs), { class: "inputs" })),
  ];
}

async function meetingOf(listed, place, base, source) {
  const meeting = listed.evidence || !source ? listed : await source.meeting(listed);
  if (!meeting.evidence) return html("p", {}, "This report was made from rows alone, and lists no cases.");
  const wanted = under("row", place);
  const listings = meeting.evidence.filter((it) => hasParams(it.params, wanted));
  if (isPresent(place.case)) return episodesOf(listings, place, (params, picked) => source.episode(meeting, params, picked));
  return [
    String(meeting.lines) !== String(listed.lines) && warning("Played just now, these numbers differ from the leaderboard's. The defense or its settings have changed."),
    html("div", { class: "numbers" }, numbers(meeting)),
    Object.keys(wanted).length > 0 && quiet(`Only the cases with ${settingsOf(wanted)} are listed. `, link(base, {}, "List all")),
    casesOf(listings, base),
  ];
}

/**
 * What `place` names in `data`, whose own place is `base`. A served page gives a `source`, which
 * plays the cases and episodes that `data` lacks.
 */
async function resultsView(data, place, base, source) {
  const { defense } = place;
  const scenario = data.scenarios.find((it) => it.name === place.scenario);
  const meeting = data.meetings.find((it) => it.defense === defense && it.scenario === place.scenario);
  const line = data.board?.lines.find((it) => it.defense === defense && hasParams(it.params, under("row", place)));
  const warnings = data.warnings.map((text) => warning(text));
  if (!isPresent(defense) && !isPresent(place.scenario)) return [warnings, overviewOf(data, base)];

  const at = { ...base, defense, scenario: place.scenario };
  const trail = [
    [base, data.board ? "Leaderboard" : "Results"],
    data.board && isPresent(defense) && [{ ...base, defense }, defense],
    isPresent(place.scenario) && [at, data.board || !meeting ? place.scenario : `${meeting.label} on ${place.scenario}`],
    isPresent(place.case) && [place, place.case],
  ].filter(Boolean);
  const page = (title, ...content) => [
    html("nav", { class: "trail", "aria-label": "Where you are" }, trail.slice(0, -1).map(([to, name]) => [link(to, {}, name), " › "]), trail.at(-1)[1]),
    html("h2", { tabindex: -1, class: isPresent(place.case) ? null : "lands" }, title), content];
  if (meeting) {
    return page(`${meeting.label} on ${scenario.name}`, terms([[scenario.name, scenario.about]]), layerTerms(data, [defense]),
      scenario.warnings.map((text) => warning(text)), await meetingOf(meeting, place, at, source));
  }
  if (scenario && !isPresent(defense)) return page(scenario.name, scenarioOf(data, scenario, base), html("h3", {}, "Defenses"), layerTerms(data, scenario.rows.map((row) => row.defense)));
  if (line && !isPresent(place.scenario)) return page(line.name, layerTerms(data, [defense]), warnings, familiesOf(data, line, at));
  return page("Not found", warning("These results have no such defense or scenario."));
}

