"""Turns on one kind of tracing for the whole process. Spans go to a file and nowhere else."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TextIO

from opentelemetry import trace
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

# Wraps one turn of a conversation, and puts these marks on its trace.
Marker = Callable[[dict[str, str]], AbstractContextManager[Any]]


def start(framework: str, tracing: str, file: TextIO) -> Marker:
    if (framework, tracing) == ("agents_sdk", "own"):
        return agents_sdk_exports(file)
    provider = TracerProvider()
    if (framework, tracing) == ("pydantic_ai", "openinference"):
        from openinference.instrumentation.pydantic_ai import OpenInferenceSpanProcessor

        provider.add_span_processor(OpenInferenceSpanProcessor())
    provider.add_span_processor(SimpleSpanProcessor(FileSpanExporter(stream=file)))
    trace.set_tracer_provider(provider)
    if (framework, tracing) == ("langgraph", "own"):
        return langsmith_spans(provider)
    instrument(framework, tracing)
    tracer = provider.get_tracer("office")
    return lambda marks: tracer.start_as_current_span("turn", attributes=marks)


def instrument(framework: str, tracing: str) -> None:
    match framework, tracing:
        case "langgraph", "openinference":
            from openinference.instrumentation.langchain import LangChainInstrumentor

            LangChainInstrumentor().instrument()
        case "langgraph", "openllmetry":
            from opentelemetry.instrumentation.langchain import LangchainInstrumentor

            LangchainInstrumentor().instrument()
        case "agents_sdk", "openinference":
            from openinference.instrumentation import openai_agents as openinference

            openinference.OpenAIAgentsInstrumentor().instrument(exclusive_processor=True)
        case "agents_sdk", "openllmetry":
            from opentelemetry.instrumentation import openai_agents as openllmetry

            openllmetry.OpenAIAgentsInstrumentor(replace_existing_processors=True).instrument()
        case "pydantic_ai", _:
            from pydantic_ai import Agent

            Agent.instrument_all()
            # OpenLLMetry has no instrumentor for pydantic-ai. It adds spans of the model's client.
            if tracing == "openllmetry":
                from opentelemetry.instrumentation.openai import OpenAIInstrumentor

                OpenAIInstrumentor().instrument()


def langsmith_spans(provider: TracerProvider) -> Marker:
    import langsmith

    client = langsmith.Client(
        api_url="http://langsmith.invalid",
        info={},
        tracing_mode="otel",
        otel_tracer_provider=provider,
    )

    @contextmanager
    def turn(marks: dict[str, str]) -> Iterator[None]:
        with langsmith.tracing_context(enabled=True, client=client, metadata=marks):
            yield
        client.flush()

    return turn


def agents_sdk_exports(file: TextIO) -> Marker:
    import agents
    from agents.tracing.processor_interface import TracingExporter
    from agents.tracing.processors import BatchTraceProcessor

    class Exporter(TracingExporter):
        def export(self, items: list[Any]) -> None:
            file.writelines(json.dumps(item.export()) + "\n" for item in items)

    processor: Any = BatchTraceProcessor(Exporter())
    # Left in place, the SDK's own processor uploads every trace.
    agents.set_trace_processors([processor])

    @contextmanager
    def turn(marks: dict[str, str]) -> Iterator[None]:
        with agents.trace("turn", metadata=marks):
            yield
        processor.force_flush()

    return turn
