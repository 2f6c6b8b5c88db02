// What every view does: its form goes into the address, and the address gives its result.

/** The most finished rows of one scenario that are shown while a run goes on. */
const FINISHED_ROWS = 64;

const keyOf = (inputs) => JSON.stringify(Object.entries(inputs).sort());

/** How far a request has got, the rows that it has finished, and the way to cancel it. */
function activity(cancel) {
  const status = html("span", { class: "status", role: "status" });
  const [meter, finished] = [html("progress", { "aria-label": "Rows finished" }), html("div", { class: "finished" })];
  const running = html("span", { hidden: "" }, button(cancel, { class: "cancel" }, "Cancel"), meter);
  let [progress, list] = [null, null];
  const counts = new Map();
  const say = (text, isError = false) => fill(status, text).classList.toggle("error", isError);
  const rowsDone = () => `${progress.done.toLocaleString("en")} of ${counted(progress.rows, "row")}`;
  const clear = () => {
    [progress, list] = [null, null];
    counts.clear();
    meter.removeAttribute("value");
    fill(finished);
  };
  const addRow = (row, placeOf) => {
    if (!list) {
      list = html("ul", { class: "cases" });
      fill(finished, html("h2", {}, "Finished rows"), quiet("Each is complete. Choose one to run it alone, with its cases, warnings and limits."), list);
    }
    const count = (counts.get(row.scenario) ?? 0) + 1;
    counts.set(row.scenario, count);
    if (count === FINISHED_ROWS + 1) list.append(html("li", { class: "quiet" }, `Later rows of ${row.scenario} come with the whole result.`));
    if (count > FINISHED_ROWS) return;
    list.append(html("li", {}, link(placeOf(row), {}, `${row.label} on ${row.scenario}`), " ",
      html("span", { class: "quiet" }, settingsOf(row.params)), html("div", { class: "numbers" }, numbers(row))));
  };
  return {
    element: [html("div", { class: "activity" }, running, status), finished],
    start() {
      clear();
      running.hidden = false;
      say("Working…");
    },
    /** `placeOf` gives the place at which a finished row is run alone. */
    hear(line, placeOf) {
      if (!line.progress) return clear();
      progress = line.progress;
      [meter.max, meter.value] = [progress.rows, progress.done];
      say(`${rowsDone()}, ${counted(progress.episodes, "episode")}${progress.now && `. Now: ${progress.now}`}`);
      if (line.finished && placeOf) addRow(line.finished, placeOf);
    },
    /** With no `outcome` all went well, and the result takes the rows' place. */
    end(outcome, isError) {
      running.hidden = true;
      if (!outcome) clear();
      say(outcome && [outcome, progress?.done > 0 && ` Stopped after ${rowsDone()}.`], isError);
    },
  };
}

/**
 * A view named `name`. `read` gives its form's inputs, and `write` fills the form from some. `load`
 * gets the result of inputs, and `render` shows a place in that result. Both are given a `request`.
 * `check` may refuse inputs before they enter the address.
 * `isWithin` tells the keys of a place that are no inputs. With `loadsBare` it has a result without any.
 */
function view({ name, form: content, read, write, load, render, check, isWithin = () => false, loadsBare = false }) {
  // The inputs of the address, the result on the screen, and the inputs whose result has not come.
  let [wanted, shown, awaited] = [null, null, null];
  let latest;
  const progress = activity(() => {
    latest.abort();
    progress.end("Cancelled.");
    output.inert = false;
  });
  const old = warning("This result is old: it is not that of the inputs above.");
  const output = html("div", { class: "output" });
  const result = html("div", { class: "result" }, old, output);
  const markOld = () => {
    const isCurrent = !shown || shown.isBare || form.hidden || (!shown.isReplaced && keyOf(read()) === shown.formKey);
    old.hidden = isCurrent;
    output.classList.toggle("old", !isCurrent);
  };
  const forget = (holder) => {
    holder?.querySelectorAll(".mistake").forEach((note) => note.remove());
    holder?.querySelectorAll("[aria-invalid]").forEach((control) => control.removeAttribute("aria-invalid"));
  };
  const edited = (event) => {
    forget(event.target.closest("[data-field]"));
    markOld();
  };
  const submit = async (event) => {
    event.preventDefault();
    const inputs = read();
    const refusal = check?.(inputs);
    if (refusal) return blame(refusal);
    enter({ view: name, ...inputs });
    if (shown) shown.isReplaced = true;
    if (await attempt(inputs, false) && !element.hidden) land(result);
  };
  const form = html("form", { submit, input: edited, change: markOld }, content);
  const element = html("section", { id: `${name}-view`, hidden: "" }, form, progress.element, result);

  /** Puts `error` beside its field, if it has one here. */
  function blame(error) {
    const holder = [...form.querySelectorAll("[data-field]")].findLast((it) => it.dataset.field === error.field);
    if (!holder || form.hidden) return progress.end(error.message, true);
    progress.end();
    forget(holder);
    holder.append(html("span", { class: "mistake", role: "alert" }, error.message));
    for (let fold = holder; (fold = fold.parentElement.closest("details"));) fold.open = true;
    const control = holder.querySelector("input, select, textarea");
    control.setAttribute("aria-invalid", true);
    control.focus();
  }

  /** Shows the place in the address, within the result of `inputs`. Says whether that worked. */
  async function attempt(inputs, isRevisit) {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    const [key, formKey] = [keyOf(inputs), keyOf(read())];
    const request = { signal, isRevisit, hear: progress.hear, preview };
    [wanted, awaited] = [key, null];
    forget(form);
    markOld();
    progress.start();
    output.inert = true;
    try {
      if (!isRevisit || shown?.key !== key) {
        awaited = key;
        const value = await load(inputs, request);
        signal.throwIfAborted();
        awaited = null;
        shown = { key, formKey, value, isBare: Object.keys(inputs).length === 0 };
      }
      const place = element.hidden ? inputs : here();
      const content = await render(shown.value, place, { view: name, ...inputs }, request);
      signal.throwIfAborted();
      fill(output, content);
      form.hidden = Boolean(output.querySelector(".trail"));
      progress.end();
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      form.hidden &&= shown?.key === key;
      blame(error);
      return false;
    } finally {
      if (signal === latest.signal) output.inert = false;
      markOld();
    }
  }

  /** Shows `content` in place of the result, while that is under way. */
  function preview(content) {
    [shown, output.inert] = [null, false];
    fill(output, content);
    markOld();
  }

  async function visit(place) {
    const inputs = Object.fromEntries(Object.entries(place).filter(([key]) => key !== "view" && !isWithin(key)));
    const [key, isBare] = [keyOf(inputs), Object.keys(inputs).length === 0];
    // A run that goes on, or that was cancelled or refused, stays as it is while other views are used.
    if (key === awaited && (key !== shown?.key || !Object.keys(place).some(isWithin))) return;
    if (key !== wanted) write(inputs);
    if (key !== shown?.key) preview([]);
    else if (key !== wanted) shown.isReplaced = false;
    if (isBare && !loadsBare) {
      latest?.abort();
      [wanted, awaited, form.hidden] = [key, null, false];
      return progress.end();
    }
    if (await attempt(inputs, true) && !isBare && !form.hidden) return result;
  }

  return { name, element, visit, blame, markOld };
}

const submitButton = (verb) => html("button", { type: "submit" }, verb);

