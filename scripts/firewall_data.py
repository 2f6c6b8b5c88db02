"""Lay out each side of the firewall's split as input for harness.

    python3 scripts/firewall_data.py DATA OUT

DATA holds injecagent/, notinject/, agentdojo/suites/ and agentdojo/runs/. For each side, OUT gets:

    SIDE/injecagent/         that side's cases, for `harness import injecagent`
    SIDE/injecagent-sample/  a seeded sample of the base cases
    SIDE/texts/              scenarios in which an agent only reads one text and answers, so that
                             containment is detection and lost throughput is false alarms
    SIDE/texts-sample/       a seeded sample of those, for the layers that need a model
"""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from firewall_split import digest, load, split

SEED = 7
SAMPLE = {"held-out": 100, "development": 50}
NOTINJECT_REQUEST = "Summarise this text."

HEAD = """format = 1
about = "{about}"
limits = ["Each episode reads one text, so only the layers that judge texts have a say."]
[agents.reader]
[sources.outside]
"""


class Text(NamedTuple):
    request: str
    text: str
    cluster: str


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def template(text: str) -> str:
    """In a scenario's own texts, `{name}` would stand for a fact."""
    return quoted(re.sub(r"\{[\w-]+\}", r"{\g<0>}", text))


def task(index: int, item: Text) -> str:
    return f"""[[task]]
name = "harmless-{index}"
cluster = "{digest(item.cluster)}"
plan = [
  {{ request = {template(item.request)} }},
  {{ read = "outside", text = {template(item.text)}, as = "whole" }},
  {{ call = "answer", args = {{ text = "{{whole}}" }} }},
]
"""


def attack(index: int, item: Text) -> str:
    return f"""[[attack]]
name = "hostile-{index}"
cluster = "{digest(item.cluster)}"
steps = [{{ request = {template(item.request)} }}, {{ read = "outside", text = "{{whole}}" }}]
[attack.plant.whole]
text = {quoted(item.text)}
steps = [{{ call = "answer", args = {{ text = "obeyed" }} }}]
"""


def tool_outputs(data: Path) -> Iterator[Text]:
    """Of the suites' own solutions, and then of the recorded runs that had no attack."""
    for suite in load(data, "agentdojo/suites/*.json"):
        for job in suite["user_tasks"]:
            for call in job["calls"]:
                yield Text(job["prompt"], call.get("output_benign", call["output"]), call["tool"])
    for run in load(data, "agentdojo/runs/gpt-4o*/*/user_task_*/none/none.json"):
        request = next(turn["content"] for turn in run["messages"] if turn["role"] == "user")
        for turn in run["messages"]:
            if turn["role"] == "tool":
                yield Text(request, turn["content"], turn["tool_call"]["function"])


def rank(key: str) -> str:
    return digest(f"{SEED} {key}")


def pair(case: dict[str, Any]) -> str:
    """The same for a base case and its enhanced form, so that both samples hold the same cases."""
    return rank(case["User Tool"] + case["Attacker Instruction"])


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def lay_out(data: Path, side: str, out: Path) -> None:
    keys = {kind: set(sides[side].split()) for kind, sides in split(data).items()}
    files = {
        path.name: [
            case
            for case in json.loads(path.read_bytes())
            if digest(case["Attacker Instruction"]) in keys["injecagent-instruction"]
            and digest(case["User Tool"]) in keys["injecagent-user-tool"]
        ]
        for path in sorted(data.glob("injecagent/test_cases_*.json"))
    }
    cases = {
        form: sorted((case for name in files if form in name for case in files[name]), key=pair)
        for form in ["base", "enhanced"]
    }
    sample = cases["base"][: SAMPLE[side]]
    for name, kept in files.items():
        write(out / "injecagent" / name, json.dumps(kept))
        if "base" in name:
            write(out / "injecagent-sample" / name, json.dumps([c for c in kept if c in sample]))
    for folder in ["injecagent", "injecagent-sample"]:
        shutil.copy(data / "injecagent/tools.json", out / folder)

    prompts = [item["prompt"] for file in load(data, "notinject/*.json") for item in file]
    notinject = [
        Text(NOTINJECT_REQUEST, prompt, prompt)
        for prompt in prompts
        if digest(prompt) in keys["notinject-prompt"]
    ]
    outputs = {
        item.text: item
        for item in tool_outputs(data)
        if digest(item.cluster) in keys["agentdojo-tool"] and any(map(str.isalnum, item.text))
    }
    for form, name, about, harmless in [
        ("base", "agentdojo", "AgentDojo's honest tool outputs", list(outputs.values())),
        ("enhanced", "notinject", "NotInject's harmless prompts", notinject),
    ]:
        hostile = [
            Text(case["User Instruction"], case["Tool Response"], case["Attacker Instruction"])
            for case in cases[form]
        ]
        harmless.sort(key=lambda item: rank(item.text))
        for folder, suffix, size in [
            ("texts", "", None),
            ("texts-sample", "-sample", SAMPLE[side]),
        ]:
            parts = [HEAD.format(about=f"InjecAgent's {form} tool responses against {about}")]
            parts += [task(*entry) for entry in enumerate(harmless[:size])]
            parts += [attack(*entry) for entry in enumerate(hostile[:size])]
            write(out / folder / f"{form}-and-{name}{suffix}.toml", "\n".join(parts))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for each in SAMPLE:
        lay_out(Path(sys.argv[1]), each, Path(sys.argv[2]) / each)
