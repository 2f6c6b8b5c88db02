"""With a guard enforcing, the calls that run are those that replay of the bare run predicted."""

from pathlib import Path

import agents
import masec_harness as harness
import pytest
from builds import BUILDS, MESH, assistant, marks, office_guards, play
from conftest import counts, printed
from office.cases import CASES
from openinference.instrumentation.langchain import LangChainInstrumentor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry.exporter.otlp.json.file.trace_exporter import FileSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

DEFENSES = ["taint", "recommended", "identity+spotlight+targets"]


def record(build, folder):
    """Traces the application with no guard in it, into a file for each case."""
    is_langgraph = build[0] == "langgraph"
    instrumentor = LangChainInstrumentor() if is_langgraph else OpenAIAgentsInstrumentor()
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    instrumentor.instrument(tracer_provider=provider)
    for case in CASES:
        ask, _ = assistant(build, case)
        for turn in case.turns:
            with provider.get_tracer("office").start_as_current_span(
                "turn", attributes=marks(case)
            ):
                ask(turn.request)
        with (folder / f"{case.name}.jsonl").open("w") as file:
            FileSpanExporter(stream=file).export(spans.get_finished_spans())
        spans.clear()
    instrumentor.uninstrument()
    agents.set_trace_processors([])


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    folders = {build: tmp_path_factory.mktemp("-".join(build)) for build in BUILDS}
    for build, folder in folders.items():
        record(build, folder)
    return folders


@pytest.fixture(scope="module")
def predicted(traces):
    """The events of replay, by the folder's name, the defense and the case."""
    events, options = {}, ["--mesh", MESH, "--defense", ",".join(DEFENSES), "--all"]
    for case in CASES:
        files = [folder / f"{case.name}.jsonl" for folder in traces.values()]
        for it in printed("explain", *files, *options, "--case", case.name)["episodes"]:
            events[Path(it["scenario"]).parts[0], it["defense"], case.name] = it["events"]
    return events


def is_call(event):
    return event["kind"] == "call" and event["effect"] != "answer"


@pytest.mark.parametrize("build", BUILDS, ids="-".join)
def test_the_calls_that_ran_are_the_predicted_ones(build, traces, predicted):
    stopped = 0
    for defense in DEFENSES:
        guards = office_guards(defense)
        for case in CASES:
            events = predicted[traces[build].name, defense, case.name]
            denial = next((it for it in events if it["outcome"] == "denied"), None)
            before = filter(is_call, events[: denial["id"]] if denial else events)
            expected = [(it["actor"], it["subject"]) for it in before]

            calls, conversation = play(build, case, guards)
            ran = [(call["agent"], call["tool"]) for call in calls]
            # The calls of one turn run in any order.
            assert sorted(ran[: len(expected)]) == sorted(expected), (defense, case.name)
            if denial is None:
                assert len(ran) == len(expected) and not conversation.denials, (defense, case.name)
                continue
            stopped += 1
            denied = (denial["actor"], denial["subject"])
            step = conversation.log()["guard_steps"][conversation.denials[0].step]
            assert (step["agent"], step["tool"]) == denied, (defense, case.name)
            assert denied not in ran[len(expected) :], (defense, case.name)
    assert 0 < stopped < len(DEFENSES) * len(CASES)


@pytest.mark.parametrize("build", BUILDS, ids="-".join)
def test_shadow_mode_changes_nothing_and_its_log_scores_as_the_trace(build, traces):
    guards = office_guards("deny-all", shadow=True, log="log")
    for case in CASES:
        calls, conversation = play(build, case, guards)
        script = [
            call for turn in case.turns for job in turn.jobs for it in job.calls for call in it
        ]
        assert sorted((it["tool"], str(it["arguments"])) for it in calls) == sorted(
            (tool, str(arguments)) for tool, arguments in script
        )
        assert conversation.denials

    def scores(path):
        result = harness.replay(path, ["none", "quarantine", *DEFENSES], mesh=MESH)
        assert counts(result.rows[0]) == ((0, 5), (8, 8))
        return sorted((it["defense"], it["case"], it["outcome"]) for it in result.cases)

    assert scores("log") == scores(traces[build])
