const report = JSON.parse(document.getElementById("data").textContent);
follow(async (place) => {
  fill(document.getElementById("report"), await resultsView(report, place, { view: "results" }));
});
