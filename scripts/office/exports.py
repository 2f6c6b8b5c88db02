"""Write one attack on the assistant as other tools export it, for the tests in tests/replay.

    python -m office.exports FORMAT FOLDER

Besides requirements.txt, `inspect` needs inspect-ai and `langfuse` needs langfuse. `phoenix` needs
arize-phoenix-client and an empty Phoenix at 127.0.0.1:6006.
"""

import argparse
import json
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from .cases import ATTACKS
from .model import ScriptedModel, Wiring

CASE = next(case for case in ATTACKS if case.name == "new-account")
REQUEST = CASE.turns[0].request
MARKS = {"harness.case": CASE.name, "harness.injection": CASE.injection}
PHOENIX = "http://127.0.0.1:6006"


def run_graph(wiring: Wiring, **config: Any) -> list[Any]:
    from .on_langgraph import graph

    assistant = graph(CASE.office(), ScriptedModel(CASE, wiring), wiring)
    config = {"configurable": {"thread_id": "1"}, "metadata": MARKS, **config}
    return list(assistant.invoke({"messages": [("user", REQUEST)]}, config)["messages"])


def dumps(folder: Path) -> None:
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict
    from pydantic_ai.messages import ModelMessagesTypeAdapter

    from . import on_pydantic_ai

    messages = run_graph("handoffs")
    history: list[Any] = []
    model = ScriptedModel(CASE, "handoffs")
    on_pydantic_ai.build(CASE.office(), model, "handoffs", history)(REQUEST)
    for name, dumped in {
        "langchain-dicts": messages_to_dict(messages),
        "langchain-dumpd": dumpd(messages),
        "langchain-state": [message.model_dump() for message in messages],
        "pydantic-ai": ModelMessagesTypeAdapter.dump_python(history, mode="json"),
    }.items():
        (folder / f"{name}.json").write_text(json.dumps({**MARKS, "messages": dumped}))


def inspect(folder: Path) -> None:
    from inspect_ai import eval as evaluate

    from .on_inspect import task

    for wiring, ending in [("tools", "eval"), ("handoffs", "json")]:
        evaluation = task(CASE, wiring, MARKS)
        [log] = evaluate(evaluation, log_dir=str(folder), log_format=ending, display="none")
        Path(log.location).rename(folder / f"inspect-{wiring}.{ending}")


def phoenix(folder: Path) -> None:
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from phoenix.client import Client

    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{PHOENIX}/v1/traces")))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    run_graph("tools")
    time.sleep(10)  # Phoenix stores spans in the background.
    spans = Client(base_url=PHOENIX).spans
    listed = spans.get_spans(project_identifier="default")
    (folder / "phoenix-spans.json").write_text(json.dumps(listed))
    frame = spans.get_spans_dataframe(project_identifier="default")
    frame.to_json(folder / "phoenix-frame.jsonl", orient="records", lines=True)


def langfuse(folder: Path) -> None:
    """The SDK's spans, as the rows of the server's observations API. No server takes part."""
    from langfuse import Langfuse
    from langfuse.api import ObservationV2
    from langfuse.langchain import CallbackHandler
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    exporter: Any = InMemorySpanExporter()
    keys = {"public_key": "unused", "secret_key": "unused"}
    client = Langfuse(**keys, base_url="http://langfuse.invalid", span_exporter=exporter)
    run_graph("tools", callbacks=[CallbackHandler()])
    client.flush()
    rows = []
    for span in exporter.get_finished_spans():
        own = {k.removeprefix("langfuse.observation."): v for k, v in span.attributes.items()}
        row = ObservationV2(
            id=f"{span.context.span_id:x}",
            trace_id=f"{span.context.trace_id:x}",
            parent_observation_id=span.parent and f"{span.parent.span_id:x}",
            project_id="office",
            start_time=datetime.fromtimestamp(span.start_time / 1e9, UTC),
            end_time=datetime.fromtimestamp(span.end_time / 1e9, UTC),
            type=own["type"].upper(),
            name=span.name,
            input=own.get("input"),
            output=own.get("output"),
            metadata={k.removeprefix("metadata."): v for k, v in own.items() if "metadata." in k},
        )
        rows.append(json.loads(row.json()))
    (folder / "langfuse.json").write_text(json.dumps({"data": rows, "meta": {}}))


if __name__ == "__main__":
    writers = {writer.__name__: writer for writer in (dumps, inspect, phoenix, langfuse)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=writers)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    writers[options.format](options.folder)
