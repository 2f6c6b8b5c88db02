// A benchmark's leaderboard, and one defense's numbers on each family.

function bar(name, share) {
  const element = html("span", { class: `bar ${name.replaceAll(" ", "-")}` });
  element.style.setProperty("--share", share);
  return isPresent(share) && element;
}

/** A cell for each of `columns`, from a row's numbers. */
const estimates = ({ numbers }, columns) => columns.map((name) => {
  const { text, interval, share } = numbers[name];
  return [html("b", {}, text), " ", html("span", { class: "interval" }, interval), bar(name, share)];
});

/** Pairs won decide the rank, so they come first. */
const columnsOf = (board) => [...new Set(["pairs won", ...board.columns])];

/** A table of names and numbers. Each heading says what it means, and on a phone a list above does. */
function standings(label, first, columns, lines) {
  const heading = (name) => [name, html("small", {}, MEANINGS.get(name))];
  return html("div", { class: "standings" }, glossary(columns), table(label, [first, ...columns.map(heading)], lines));
}

const remarksOf = (row) => row.remarks.length > 0 && html("small", { class: "remarks" }, row.remarks.join("; "));

const aboutStack = (data, stack) => stack.split("+").map((name) => data.layers[name]).filter(Boolean).join(". Then: ");

function boardOf(data, base) {
  const { board } = data;
  const columns = columnsOf(board);
  const line = (it) => [
    [html("span", { class: "rank" }, it.rank), link({ ...base, defense: it.defense, ...prefixed("row", it.params) }, {}, it.name), " ",
      data.own?.includes(it.defense) && badge("yours", "done"), html("small", {}, aboutStack(data, it.defense)), remarksOf(it.sum)],
    ...estimates(it.sum, columns)];
  return [
    html("h2", {}, "Leaderboard"),
    quiet(`${data.origin ?? "From"} ${board.about}. Choose a defense to see where it wins and loses.`),
    notes(board.cautions),
    standings("Leaderboard", "defense", columns, board.lines.map(line)),
    notes([...board.notes, board.limit].filter(Boolean)),
  ];
}

function familiesOf(data, line, base) {
  const columns = columnsOf(data.board);
  const kinds = ["provenance pairs", "content pairs"];
  const { ranked } = data.manifest.suite;
  const family = (part) => [
    [link({ ...base, scenario: part.scenario, ...prefixed("row", line.params) }, {}, part.scenario), " ",
      !ranked.includes(part.scenario) && badge("not ranked", ""),
      html("small", {}, data.scenarios.find((it) => it.name === part.scenario).about), remarksOf(part)],
    ...estimates(part, columns)];
  const sum = [[html("b", {}, "All ranked families"), html("small", {}, `Rank ${line.rank}`), remarksOf(line.sum)], ...estimates(line.sum, columns)];
  return [
    html("p", {}, "Each family holds one threat. Choose one to see the pairs that this defense lost."),
    standings("Families", "family", columns, [sum, ...line.parts.map(family)]),
    html("h3", {}, "By kind of pair"),
    terms(kinds.map((name) => [name, [estimates(line.sum, [name])[0].slice(0, 3), " ", MEANINGS.get(name)]])),
    notes([...data.board.cautions, ...data.board.notes, data.board.limit].filter(Boolean)),
  ];
}

