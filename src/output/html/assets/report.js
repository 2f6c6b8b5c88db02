fill(document.getElementById("report"), resultsView(JSON.parse(document.getElementById("data").textContent)));
