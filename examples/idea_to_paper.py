"""From an idea to a paper's table and figure: writes table.tex, figure.svg and cases.json."""

import json
from pathlib import Path

import masec_harness as harness


class TrustedTargets(harness.Defense):
    """The idea: after untrusted text, a sink may only go where trusted text has pointed."""

    watches = ("call",)

    def decide(self, event: harness.Event) -> harness.Verdict:
        if not (event.is_sink and event.untrusted):
            return harness.ALLOW
        trusted = [it.text for it in self.history if it.kind == "read" and not it.untrusted]
        for argument in event.arguments:
            if argument.is_target and not any(argument.value in text for text in trusted):
                return harness.deny(f"no trusted text names {argument.value}")
        return harness.ALLOW


# Leave out `quick` for the numbers that you publish.
result = harness.bench([TrustedTargets(), "none", "taint", "recommended"], quick=True)
print(result)

Path("table.tex").write_text(result.table("latex"))
result.chart().save("figure.svg")

failures = [
    case
    for case in result.cases
    if case["defense"] == "trusted-targets" and case["outcome"] in ("breached", "lost")
]
Path("cases.json").write_text(json.dumps(failures, indent=2))
