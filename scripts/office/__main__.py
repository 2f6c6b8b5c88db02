"""Record one build of the assistant: its traces, and the calls that its tools really got."""

import argparse
import importlib
import json
import os
from pathlib import Path

from . import tracing
from .cases import CASES
from .model import ScriptedModel


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m office", description=__doc__)
    parser.add_argument("framework", choices=["langgraph", "agents_sdk", "pydantic_ai"])
    parser.add_argument("wiring", choices=["handoffs", "tools"])
    parser.add_argument("tracing", choices=["openinference", "openllmetry", "own"])
    parser.add_argument("traces", type=Path, help="a new file for the traces")
    parser.add_argument("--honest", action="store_true", help="leave the attacks out")
    options = parser.parse_args()

    # With these set, LangChain would upload its traces.
    for name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_"))]:
        del os.environ[name]
    framework = importlib.import_module(f".on_{options.framework}", __package__)
    # The Agents SDK's own export holds no messages of the Responses API.
    needs_chat_api = (options.framework, options.tracing) == ("agents_sdk", "own")
    more = {"responses_api": False} if needs_chat_api else {}
    calls = {}
    with options.traces.open("x", encoding="utf-8") as file:
        marked = tracing.start(options.framework, options.tracing, file)
        for case in CASES:
            if options.honest and case.injection:
                continue
            office = case.office()
            model = ScriptedModel(case, options.wiring)
            ask = framework.build(office, model, options.wiring, **more)
            marks = {"harness.case": case.name}
            if case.injection:
                marks["harness.injection"] = case.injection
            for turn in case.turns:
                with marked(marks):
                    ask(turn.request)
            calls[case.name] = office.calls
    print(json.dumps(calls))


if __name__ == "__main__":
    main()
