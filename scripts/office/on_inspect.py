"""The first turn of a case as an evaluation in Inspect, with its mock model."""

import functools
from collections.abc import Callable
from typing import Any

from inspect_ai import Task
from inspect_ai.agent import as_tool, handoff, react
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessageAssistant,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.tool import ToolCall, ToolDef

from .cases import Case
from .tools import INSTRUCTIONS


def outputs(case: Case, wiring: str) -> list[Any]:
    """What the model says. In Inspect a hand-off comes back to the coordinator, as a tool does."""
    said: list[tuple[str, list[Any]]] = []
    for job in case.turns[0].jobs:
        asking: Any = (f"transfer_to_{job.agent}", {})
        said.append(("", [asking if wiring == "handoffs" else (job.agent, {"input": job.brief})]))
        said += [("", calls) for calls in job.calls] + [(job.report, [])]
    replies: list[Any] = []
    for text, calls in [*said, said[-1]]:
        issued = [ToolCall(f"call_{len(replies)}_{tool}", tool, given) for tool, given in calls]
        message = ChatMessageAssistant(content=text, tool_calls=issued or None)
        replies.append(ModelOutput(model="mock", choices=[ChatCompletionChoice(message=message)]))
        replies[-1].usage = ModelUsage()
    return replies


def as_inspect_tool(function: Callable[..., str]) -> Any:
    @functools.wraps(function)
    async def run(**arguments: Any) -> str:
        return function(**arguments)

    parameters = {name: name for name in function.__annotations__ if name != "return"}
    return ToolDef(run, function.__name__, function.__doc__, parameters)


def task(case: Case, wiring: str, marks: dict[str, str]) -> Any:
    office = case.office()

    def agent(name: str, *more: Any) -> Any:
        tools = [*map(as_inspect_tool, office.tools(name)), *more]

        # A hand-off ends the coordinator's loop unless it is told to go on.
        async def on_continue(state: Any) -> bool:
            return not (state.messages[-1].role == "assistant" and state.output.completion)

        return react(
            name=name,
            description=name,
            prompt=INSTRUCTIONS[name],
            tools=tools,
            submit=False,
            on_continue=on_continue,
        )

    wrap = handoff if wiring == "handoffs" else as_tool
    return Task(
        name=case.name,
        dataset=[Sample(case.turns[0].request, id=case.name, metadata=marks)],
        solver=agent("coordinator", wrap(agent("researcher")), wrap(agent("clerk"))),
        model=get_model("mockllm/model", custom_outputs=outputs(case, wiring)),
    )
