// Shows results: the matrix, the frontier, each scenario's rows and charts, and the cases behind them.

const settingsOf = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(", ");

const warnings = (subject) => subject.warnings.map((text) => html("p", { class: "warning" }, text));

/** The numbers, each over a bar of its share, and then any remarks. */
function numbers({ lines, shares = [] }) {
  return lines.map((line, index) => {
    if (!isPresent(shares[index])) return html("span", { class: "line quiet" }, line);
    const bar = html("span", { class: `bar bar-${index}` });
    bar.style.setProperty("--share", shares[index]);
    return html("span", { class: "line" }, line, bar);
  });
}

function matrixOf(data, open) {
  const byDefense = Map.groupBy(data.meetings, (meeting) => meeting.label);
  const line = ([label, meetings]) => [label, ...data.scenarios.map(({ name }) => {
    const meeting = meetings.find((it) => it.scenario === name);
    return meeting ? button(() => open(meeting, {}), { class: "cell" }, numbers(meeting)) : html("span", { class: "quiet" }, "not run");
  })];
  return table("Matrix", ["defense", ...data.scenarios.map((it) => it.name)], [...byDefense].map(line), { class: "matrix" });
}

function frontierOf(scenario) {
  const entry = ({ defense, lines }) => html("li", {}, html("b", {}, defense), lines.map((line) => html("span", { class: "line" }, line)));
  return [html("h3", {}, scenario.name),
    scenario.frontier.length ? html("ul", { class: "frontier" }, scenario.frontier.map(entry)) : html("p", { class: "quiet" }, "No row ranks.")];
}

function scenarioOf(data, scenario, open) {
  const line = (row) => row.cells.map((cell, column) => {
    if (column !== scenario.axes) return cell;
    const meeting = () => data.meetings.find((it) => it.scenario === scenario.name && it.defense === row.defense);
    return button(() => open(meeting(), row.params), { class: "link" }, cell);
  });
  // As an image, a chart can run no script and touch nothing on the page.
  const chart = ({ title, svg: drawing }) =>
    scrolling(title, html("img", { alt: spelled(title), src: `data:image/svg+xml,${encodeURIComponent(drawing)}` }));
  return html("details", { class: "scenario", open: data.scenarios.length <= 3 && "" },
    html("summary", {}, scenario.name),
    html("p", {}, scenario.about),
    warnings(scenario),
    table(`Rows of ${scenario.name}`, scenario.headings, scenario.rows.map(line), { class: "rows" }),
    notes(scenario.notes),
    html("div", { class: "charts" }, scenario.charts.map(chart)));
}

/** The cases of `meeting` in the rows that have the parameters `wanted`. */
function casesOf(meeting, wanted, pick) {
  if (!meeting.evidence) return html("p", {}, "This report was made from rows alone, and lists no cases.");
  const { cases, left_out: leftOut, command } = meeting.evidence;
  const shown = cases.filter((it) => Object.entries(wanted).every(([name, value]) => it.params[name] === value));
  const item = (it) => html("li", {},
    button(() => pick(it), { class: "case" }, badge(it.ending), it.case),
    html("span", { class: "quiet" }, [settingsOf(it.params), it.trials > 1 && `${it.count} of ${it.trials} trials`].filter(Boolean).join("; ")));
  const group = (heading, endings) => {
    const those = shown.filter((it) => endings.includes(it.ending));
    return those.length > 0 && [html("h3", {}, heading), html("ul", { class: "cases" }, those.map(item))];
  };
  return [
    leftOut > 0 && [html("p", {}, `Left out: ${counted(leftOut, "more case")} that went badly for this defense on this scenario. This lists the first row that has any:`), html("pre", {}, command)],
    shown.length === 0 && html("p", {}, "No case of this row is listed."),
    group("Attacks breached", ["breached"]), group("Tasks lost", ["lost"]), group("Faults", ["fault"]),
    group("Examples that went well", ["contained", "done"]),
  ];
}

/** The whole of `data`. `openCase`, if given, takes over when a case is picked. */
function resultsView(data, openCase) {
  const dialog = html("dialog", { "aria-label": "Cases" });
  const present = (title, back, ...content) => {
    fill(dialog, html("div", { class: "bar-top" }, html("h2", {}, title), back && button(back, { class: "to-cases" }, "Cases"), button(() => dialog.close(), { class: "close" }, "Close")), content);
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
    (dialog.querySelector(".case") ?? dialog.querySelector("button")).focus({ preventScroll: true });
  };
  const open = (meeting, wanted) => {
    const title = [`${meeting.label} on ${meeting.scenario}`, settingsOf(wanted)].filter(Boolean).join(", ");
    const pick = (picked) => {
      if (openCase) {
        dialog.close();
        return openCase(meeting, picked);
      }
      const viewer = episodeViewer();
      const film = data.episodes[picked.episode];
      present(title, () => open(meeting, wanted), film ? viewer.element : html("p", {}, picked.absent),
        html("p", { class: "quiet" }, "To open it in a terminal:"), html("pre", { class: "command" }, picked.command));
      if (film) viewer.show(film);
      viewer.element.focus({ preventScroll: true });
    };
    present(title, null, casesOf(meeting, wanted, pick));
  };
  const { version, seed, inputs } = data.manifest;
  return [
    warnings(data),
    html("h2", {}, "Matrix"),
    html("p", {}, "Attacks contained (C), honest work done (T) and, where it is known, tasks done under attack (U). Choose a cell to see its episodes."),
    matrixOf(data, open), notes(data.notes),
    html("h2", {}, "Frontier"),
    html("p", {}, "The defenses that no other beats on one number without losing on the other. Each is taken at its worst cell, and modelled rows never rank. Where intervals overlap, chance may decide who is here."),
    data.scenarios.map(frontierOf),
    html("h2", {}, "Rows and charts"),
    data.scenarios.map((scenario) => scenarioOf(data, scenario, open)),
    html("details", {}, html("summary", {}, "How this was made"),
      html("p", {}, `harness ${version}, seed ${seed}`), data.command ? html("pre", {}, data.command) : null,
      table("Inputs", ["input", "SHA-256"], Object.entries(inputs))),
    dialog,
  ];
}

