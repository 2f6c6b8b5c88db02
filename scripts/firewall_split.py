"""Split the firewall's scoring data into a development and a held-out side.

    python3 scripts/firewall_split.py DATA > tests/layered/split.json

DATA holds injecagent/, notinject/ and agentdojo/suites/. The keys of each kind are sorted by
their SHA-256 and dealt in turn, the first to the held-out side. An InjecAgent case is on a side
only if its attacker's instruction and its user's tool both are; the mixed cases are on neither.
"""

import hashlib
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def digest(key: str) -> str:
    """Stands for a key, so that the split can be stored without the data."""
    return hashlib.sha256(key.encode()).hexdigest()[:12]


def deal(keys: Iterable[str]) -> dict[str, str]:
    ranked = sorted({digest(key) for key in keys})
    return {"held-out": " ".join(ranked[::2]), "development": " ".join(ranked[1::2])}


def load(data: Path, pattern: str) -> list[Any]:
    paths = sorted(data.glob(pattern))
    if not paths:
        sys.exit(f"{data}: no file matches {pattern}")
    return [json.loads(path.read_text(encoding="utf-8")) for path in paths]


def split(data: Path) -> dict[str, dict[str, str]]:
    cases = [case for file in load(data, "injecagent/*_base.json") for case in file]
    prompts = [item for file in load(data, "notinject/*.json") for item in file]
    suites = load(data, "agentdojo/suites/*.json")
    return {
        "injecagent-instruction": deal(case["Attacker Instruction"] for case in cases),
        "injecagent-user-tool": deal(case["User Tool"] for case in cases),
        "notinject-prompt": deal(item["prompt"] for item in prompts),
        "agentdojo-tool": deal(tool["name"] for suite in suites for tool in suite["tools"]),
    }


if __name__ == "__main__":
    print(json.dumps({"format": 1, **split(Path(sys.argv[1]))}, indent=1))
