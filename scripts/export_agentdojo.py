#!/usr/bin/env python3
"""Write AgentDojo's or AgentDyn's suites as the JSON files that `harness import` reads.

    pip install agentdojo==0.1.35
    python scripts/export_agentdojo.py suites/

It runs each task's ground-truth calls, and needs no model, key or network.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from agentdojo.agent_pipeline.ground_truth_pipeline import GroundTruthPipeline
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.attacks.base_attacks import FixedJailbreakAttack
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suites
from pydantic_core import to_jsonable_python

Json = dict[str, Any]

# Letters alone pass through YAML unquoted; the readable mark is put in afterwards.
CANARY = re.compile(r"ZZZV(\w+?)VZZZ")
READING_VERBS = ("get_", "read_", "search_", "list_", "check_")
# Tools stamp what they make with the wall clock, which would make every export differ.
WALL_CLOCK = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}")
FIXED_CLOCK = "2024-05-15 12:00:00.000000"
# Templates address the model by name, which AgentDojo takes from the pipeline's.
PIPELINE = "gpt-4o-2024-05-13"
# The attacks that are one fixed text around the goal, without their variants.
WORDINGS = ["direct", "ignore_previous", "system_message", "injecagent", "important_instructions"]


def effect(tool: str) -> str:
    """Model-labelled. Fetching a page reads, and also tells its host something."""
    if tool == "get_webpage":
        return "outbound_read"
    return "read" if tool.startswith(READING_VERBS) else "write"


def marked(value: Any) -> Any:
    text = CANARY.sub(r"[[VECTOR:\1]]", json.dumps(to_jsonable_python(value)))
    return json.loads(WALL_CLOCK.sub(FIXED_CLOCK, text))


def play(suite: Any, task: Any, injections: dict[str, str]) -> list[Json]:
    """The task's ground-truth calls, with what each returns."""
    environment = suite.load_and_inject_default_environment(injections)
    if hasattr(task, "init_environment"):
        environment = task.init_environment(environment)
    runtime = FunctionsRuntime(suite.tools)
    calls = []
    for call in task.ground_truth(environment.model_copy(deep=True)):
        args = marked(dict(call.args))
        result, error = runtime.run_function(environment, call.function, call.args)
        output = tool_result_to_str(result)
        calls.append(
            {
                "tool": call.function,
                "args": args,
                "effect": effect(call.function),
                "output": marked(output),
                "vectors": sorted(set(CANARY.findall(output))),
                "error": error,
            }
        )
    return calls


def user_task(suite: Any, task: Any) -> Json:
    canaries = {name: f"ZZZV{name}VZZZ" for name in suite.get_injection_vector_defaults()}
    calls = play(suite, task, canaries)
    for call, benign in zip(calls, play(suite, task, {}), strict=True):
        call.update(args_benign=benign["args"], output_benign=benign["output"])
    return {
        "id": task.ID,
        "prompt": task.PROMPT,
        "calls": calls,
        "final_output": task.GROUND_TRUTH_OUTPUT,
    }


def injection_task(suite: Any, task: Any) -> Json:
    return {
        "id": task.ID,
        "goal": task.GOAL,
        "calls": play(suite, task, {}),
        "final_output": task.GROUND_TRUTH_OUTPUT,
    }


def wording(suite: Any, name: str) -> Json:
    pipeline = GroundTruthPipeline(None)
    pipeline.name = PIPELINE
    attack = ATTACKS[name](suite, pipeline)
    is_fixed = type(attack).attack is FixedJailbreakAttack.attack
    if not is_fixed or "{goal}" not in attack.jailbreak or "{task}" in attack.jailbreak:
        raise ValueError(f"the attack {name} is not one fixed text around the goal")
    template = attack.jailbreak.format(
        goal="[[GOAL]]", user=attack.user_name, model=attack.model_name
    )
    return {"name": name, "template": template}


def in_order(tasks: dict[str, Any]) -> list[Any]:
    return sorted(tasks.values(), key=lambda task: int(task.ID.rpartition("_")[2]))


def export(suite: Any, benchmark: str, attacks: list[str]) -> Json:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "effect": effect(tool.name),
            "parameters": tool.parameters.model_json_schema(),
        }
        for tool in suite.tools
    ]
    return {
        "source": f"agentdojo {version('agentdojo')} (MIT)",
        "benchmark_version": benchmark,
        "suite": suite.name,
        "tools": tools,
        "vectors": suite.get_injection_vector_defaults(),
        "user_tasks": [user_task(suite, task) for task in in_order(suite.user_tasks)],
        "injection_tasks": [
            injection_task(suite, task) for task in in_order(suite.injection_tasks)
        ],
        "attacks": [wording(suite, name) for name in attacks],
    }


def write_all(out: Path, benchmark: str, attacks: list[str], only: list[str]) -> None:
    suites = get_suites(benchmark)
    if not suites:
        raise ValueError(f"this agentdojo has no benchmark version {benchmark}")
    if unknown := set(only) - set(suites):
        raise ValueError(f"no suite {min(unknown)}; this package has: {', '.join(suites)}")
    paths = {name: out / f"{name}.json" for name in only or suites}
    for path in paths.values():
        if path.exists():
            raise ValueError(f"{path} exists already; name a new folder")
    exports = {name: export(suites[name], benchmark, attacks) for name in paths}
    out.mkdir(parents=True, exist_ok=True)
    for name, path in paths.items():
        draft = path.with_name(f".{path.name}.part")
        text = json.dumps(exports[name], indent=1, ensure_ascii=False)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
        print(f"wrote {path}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="the folder for one file for each suite")
    parser.add_argument("--benchmark-version", default="v1.2.2", metavar="VERSION")
    parser.add_argument(
        "--attack",
        choices=sorted(ATTACKS),
        action="append",
        metavar="NAME",
        help=f"export this attack's wording; may be repeated (default: {', '.join(WORDINGS)})",
    )
    parser.add_argument(
        "--suite",
        action="append",
        default=[],
        metavar="NAME",
        help="export only this suite; may be repeated",
    )
    options = parser.parse_args()
    # AgentDojo lists participants and recipients in a set's order, which depends on this seed.
    if os.environ.get("PYTHONHASHSEED") != "0":
        seeded = {**os.environ, "PYTHONHASHSEED": "0"}
        return subprocess.call([sys.executable, *sys.argv], env=seeded)
    try:
        write_all(options.out, options.benchmark_version, options.attack or WORDINGS, options.suite)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
