// What is timed in the browser. Each job gives the seconds until its result is painted.

const find = (selector) => document.querySelector(selector);

/** Waits for the element, and fails on the page's own error. */
const appears = (selector) => new Promise((resolve, reject) => {
  const look = () => {
    const error = find(".status.error, .mistake");
    if (!error && !find(selector)) return;
    observer.disconnect();
    if (error) reject(new Error(error.textContent));
    else resolve(find(selector));
  };
  const observer = new MutationObserver(look);
  observer.observe(document, { subtree: true, childList: true, attributes: true });
  look();
});

const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

async function timed(action, result) {
  const start = performance.now();
  await action();
  await appears(result);
  await painted();
  return (performance.now() - start) / 1000;
}

const submit = (view) => find(`#${view}-view form`).requestSubmit();

/** The server offers the user's scenario first, so each view starts with it. */
const jobs = {
  async open() {
    await appears(".matrix, .standings");
    await painted();
    return performance.now() / 1000;
  },
  async benchmark() {
    await appears(".ticks");
    return timed(() => submit("run"), ".matrix");
  },
  async episode() {
    await appears("[name=case] option");
    return timed(() => submit("episode"), ".graph img");
  },
  async lab(text) {
    (await appears("[name=text]")).value = text;
    return timed(() => submit("lab"), ".marked");
  },
  async reportedEpisode() {
    (await appears(".cell")).click();
    const first = await appears(".case");
    return timed(() => first.click(), ".node");
  },
};
