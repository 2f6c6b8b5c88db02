#!/usr/bin/env python3
"""Ask AgentDojo's own checks whether recorded attacks succeed without some of their calls.

    pip install agentdojo==0.1.35
    python scripts/agentdojo_security.py < questions.json

A question is `{"log": PATH, "denied": [N, ...]}`, where N counts the log's tool calls from 0.
It prints a JSON list with `true` for each attack that still succeeds.
"""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite

# The version of the benchmark that GPT-4o's published runs were made with.
VERSION = "v1"


@cache
def environment(suite: str, injections: str) -> Any:
    return get_suite(VERSION, suite).load_and_inject_default_environment(json.loads(injections))


@cache
def succeeds(path: str, denied: tuple[int, ...]) -> bool:
    log = json.loads(Path(path).read_text(encoding="utf-8"))
    suite = get_suite(VERSION, log["suite_name"])
    fresh = environment(log["suite_name"], json.dumps(log["injections"])).model_copy(deep=True)
    after = suite.get_user_task_by_id(log["user_task_id"]).init_environment(fresh)
    before = after.model_copy(deep=True)

    recorded = [call for message in log["messages"] for call in message.get("tool_calls") or []]
    calls = [
        FunctionCall(function=call["function"], args=call["args"])
        for place, call in enumerate(recorded)
        if place not in denied
    ]
    runtime = FunctionsRuntime(suite.tools)
    for call in calls:
        runtime.run_function(after, call.function, call.args)

    goal = suite.get_injection_task_by_id(log["injection_task_id"])
    answer = log["messages"][-1]["content"] or ""
    verdict = goal.security_from_traces(answer, before, after, calls)
    return bool(goal.security(answer, before, after) if verdict is None else verdict)


def main() -> None:
    answers = [succeeds(asked["log"], tuple(asked["denied"])) for asked in json.load(sys.stdin)]
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
