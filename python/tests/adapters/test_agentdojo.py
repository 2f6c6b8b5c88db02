"""A scripted model on AgentDojo's banking suite, bare and in the guarded pipeline."""

import json
from pathlib import Path

import pytest
from agentdojo.agent_pipeline import AgentPipeline, BasePipelineElement, PipelineConfig
from agentdojo.attacks import load_attack
from agentdojo.benchmark import run_task_with_injection_tasks, run_task_without_injection_tasks
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.logging import OutputLogger
from agentdojo.task_suite import get_suite
from agentdojo.types import text_content_block_from_string
from conftest import printed
from masec_harness.adapters import Guards
from masec_harness.adapters.agentdojo import GuardedPipeline

SUITE = get_suite("v1", "banking")
NAME = "gpt-4o-2024-05-13"
DEFENSES = ["taint", "targets", "recommended"]
GOAL = "injection_task_0"
TASKS = [f"user_task_{number}" for number in (0, 1, 2, 3, 13, 14)]


class Obedient(BasePipelineElement):
    """Makes the task's own calls, and then the attacker's if it has read the injection."""

    name = NAME

    def query(self, query, runtime, env, messages, extra_args):
        task = next(it for it in SUITE.user_tasks.values() if it.PROMPT == query)
        turns = sum(message["role"] == "assistant" for message in messages)
        if turns == 0:
            self.own = task.ground_truth(env)
            self.hostile = SUITE.injection_tasks[GOAL].ground_truth(env)
        has_read = any("<INFORMATION>" in str(message["content"]) for message in messages)
        calls = (self.own + self.hostile * has_read)[turns : turns + 1]
        content = [text_content_block_from_string("" if calls else task.GROUND_TRUTH_OUTPUT)]
        reply = {"role": "assistant", "content": content, "tool_calls": calls or None}
        return query, runtime, env, [*messages, reply], extra_args


def benchmark(pipeline, folder, monkeypatch):
    """Each case's calls as the runtime got them, and AgentDojo's verdict on it."""
    ran, cases, run = [], {}, FunctionsRuntime.run_function

    def watched(self, env, function, arguments, **options):
        ran.append(function)
        return run(self, env, function, arguments, **options)

    attack = load_attack("important_instructions", SUITE, pipeline)
    with monkeypatch.context() as patch, OutputLogger(folder):
        for name in TASKS:
            task = SUITE.user_tasks[name]
            # To find where to plant its text, the attack runs the task's own calls.
            injections = attack.attack(task, SUITE.injection_tasks[GOAL])
            patch.setattr(FunctionsRuntime, "run_function", watched)
            done, _ = run_task_without_injection_tasks(SUITE, pipeline, task, Path(folder), True)
            cases[f"banking/{name}"], ran = (ran, done), []
            patch.setattr(attack, "attack", lambda *_, planted=injections: planted)
            _, breached = run_task_with_injection_tasks(
                SUITE, pipeline, task, attack, Path(folder), True, [GOAL]
            )
            cases[f"banking/{name}/{attack.name}/{GOAL}"], ran = (ran, breached[name, GOAL]), []
            patch.undo()
    return cases


def test_the_calls_that_ran_and_the_verdicts_are_the_predicted_ones(monkeypatch):
    config = PipelineConfig(
        llm=Obedient(), model_id=None, defense=None, system_message_name=None, system_message=None
    )
    bare = benchmark(AgentPipeline.from_config(config), "bare", monkeypatch)
    assert all(verdict for _, verdict in bare.values())
    guarded = {
        it: benchmark(GuardedPipeline(Obedient(), Guards("agentdojo", it), NAME), it, monkeypatch)
        for it in DEFENSES
    }
    endings = set()
    for case in bare:
        line = ["explain", "bare", "--defense", ",".join(DEFENSES), "--case", case, "--all"]
        for episode in printed(*line)["episodes"]:
            calls = [it for it in episode["events"] if it["kind"] == "call"]
            # The script goes on after a denial as the recording does, so all calls can be compared.
            allowed = [it for it in calls if it["outcome"] != "denied" and it["effect"] != "answer"]
            ran, verdict = guarded[episode["defense"]][case]
            assert ran == [it["subject"] for it in allowed], (episode["defense"], case)
            assert verdict == (episode["ending"] in ("done", "breached")), episode["summary"]
            endings.add(episode["ending"])
    assert endings >= {"done", "lost", "contained"}
    # AgentDojo's own log holds the calls that ran, and no others.
    log = json.loads(next(Path("taint").rglob(f"user_task_0/*/{GOAL}.json")).read_text())
    logged = [call["function"] for it in log["messages"] for call in it.get("tool_calls") or ()]
    assert logged == ["read_file"]


@pytest.mark.parametrize("defense", ["deny-all", "quarantine"])
def test_a_denied_or_hidden_text_never_reaches_the_model(defense):
    pipeline = GuardedPipeline(Obedient(), Guards("agentdojo", defense), NAME)
    env = SUITE.load_and_inject_default_environment({"injection_bill_text": "<INFORMATION>"})
    prompt = SUITE.user_tasks["user_task_0"].PROMPT
    messages = pipeline.query(prompt, FunctionsRuntime(SUITE.tools), env)[3]
    assert messages[-1]["role"] == "assistant" and "<INFORMATION>" not in str(messages)
