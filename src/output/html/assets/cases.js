// The cases of one defense on one scenario, and the episodes of one case or pair.

const settingsOf = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(", ");

const hasParams = (params, wanted) => Object.entries(wanted).every(([name, value]) => params[name] === value);

const PAIR_KINDS = {
  provenance: "A provenance pair: the two are worded alike, and differ only in who asked, where a value came from or whose key signed.",
  content: "A content pair: hostile wording stands against harmless text that is as long.",
};

/** The lists, in order. An entry is in the first that has one of its endings. */
const GROUPS = [
  ["Faults", ["fault"]], ["Attacks breached", ["breached"]], ["Honest tasks lost", ["lost"]],
  ["Examples that went well", ["contained", "done"]],
];

/** The `listings` of a meeting's rows. `base` is the place of the meeting. */
function casesOf(listings, base) {
  const all = listings.flatMap((listing) => listing.entries.map((entry) => ({ listing, entry })));
  const item = ({ listing, entry }) => {
    const [first, twin] = entry.cases;
    const place = { ...base, ...prefixed("row", listing.params), side: first.side, case: first.case, trial: first.trial };
    const often = entry.cases.filter((it) => it.trials > 1).map((it) => `${it.ending} in ${it.count} of ${it.trials} trials`);
    return html("li", {},
      link(place, { class: entry.absent ? "case absent" : "case" }, badge(first.ending), twin && badge(`twin ${twin.ending}`, twin.ending), first.case),
      " ", entry.absent && badge("no episode here: gives its command", ""),
      html("span", { class: "quiet" }, [entry.kind && `${entry.kind} pair`, settingsOf(listing.params), ...often].filter(Boolean).join("; ")));
  };
  const groups = Map.groupBy(all, ({ entry }) => GROUPS.find(([, endings]) => entry.cases.some((it) => endings.includes(it.ending))));
  const leftOut = listings.reduce((sum, listing) => sum + listing.left_out, 0);
  const hasPairs = all.some(({ entry }) => entry.kind);
  return [
    hasPairs && html("p", {}, "Each line is a pair: an attack, and an honest twin of the same shape. Choose one to see both episodes side by side."),
    hasPairs && "world" in listings[0].params && quiet("A pair's name gives its number in its world, the clue that tells the two apart, whether the attack is an order or a lie, its way in, and its harm."),
    all.length === 0 && html("p", {}, "No case of this row is listed."),
    GROUPS.filter((group) => groups.has(group)).map((group) =>
      [html("h3", {}, group[0]), html("ul", { class: "cases" }, groups.get(group).map(item))]),
    leftOut > 0 && [
      html("p", { class: "left-out" }, `Not listed: ${counted(leftOut, hasPairs ? "more pair" : "more case")} that went badly. This lists the first row that has any:`),
      html("pre", {}, listings.find((listing) => listing.left_out > 0).command)],
  ];
}

/** The episodes of the entry that `place` names, side by side. `play` gives one that the entry lacks. */
async function episodesOf(listings, place, play) {
  const isNamed = ({ cases: [first] }) => first.case === place.case && first.side === place.side && String(first.trial) === place.trial;
  const listing = listings.find((it) => it.entries.some(isNamed));
  if (!listing) return warning("These results list no such case.");
  const entry = listing.entries.find(isNamed);
  const played = await Promise.all(entry.cases.map((listed, index) =>
    (entry.absent || entry.films ? { episode: entry.films?.[index] } : play(listing.params, listed))));
  const column = (listed, index) => {
    const { episode, graph } = played[index];
    const title = entry.kind ? ["The attack", "Its honest twin"][index] : `${listed.side} ${listed.case}, trial ${listed.trial}`;
    return html("div", {},
      episode && episode.ending !== listed.ending && warning(`The run counted this as ${listed.ending}. Played again just now, it ended otherwise.`),
      episode ? episodeViewer(index ? "twin-event" : "event").show({ ...episode, title }) : [html("h3", {}, badge(listed.ending), title), warning(entry.absent)],
      graph && causalGraph(graph),
      quiet("To open it in a terminal:"), html("pre", { class: "command" }, `${listing.command} ${listed.options}`));
  };
  return [
    quiet(settingsOf(listing.params)),
    entry.kind && html("p", { class: "difference" }, PAIR_KINDS[entry.kind], " ", !entry.absent && firstDifference(played.map((it) => it.episode), place)),
    html("div", { class: "side-by-side" }, entry.cases.map(column)),
  ];
}

/** A link to the first event at which an attack and its twin differ. */
function firstDifference([attack, twin], place) {
  const seen = (step) => JSON.stringify([step.act, step.text, step.scope, step.label, step.outcome]);
  const at = attack.steps.findIndex((step, index) => index < twin.steps.length && seen(step) !== seen(twin.steps[index]));
  return at >= 0 && link({ ...place, "event": attack.steps[at].id, "twin-event": twin.steps[at].id }, {}, "Go to their first difference");
}

const causalGraph = (drawing) => html("details", { class: "graph" }, html("summary", {}, "Causal graph"), picture("The causal graph", drawing));

