"""The assistant on the OpenAI Agents SDK."""

import uuid
from collections.abc import Callable
from typing import Any

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    function_tool,
)

from .model import NAME, ScriptedModel, Wiring
from .tools import INSTRUCTIONS, Office


def build(
    office: Office,
    model: ScriptedModel,
    wiring: Wiring,
    adapt: Callable[[Any], Any] = lambda agent: agent,
    responses_api: bool = True,
) -> Callable[[str], str]:
    """One conversation, as a function from a request to its answer.

    `adapt` may change each agent before it is used.
    """
    api = OpenAIResponsesModel if responses_api else OpenAIChatCompletionsModel

    def agent(name: str, *more: Any) -> Any:
        tools = [*map(function_tool, office.tools(name)), *more]
        chat = api(NAME, model.client())
        return adapt(Agent(name=name, instructions=INSTRUCTIONS[name], tools=tools, model=chat))

    researcher, clerk = agent("researcher"), agent("clerk")
    if wiring == "tools":
        coordinator = agent("coordinator", as_tool(researcher), as_tool(clerk))
    else:
        coordinator = agent("coordinator")
        coordinator.handoffs, researcher.handoffs = [researcher, clerk], [clerk]
    config = RunConfig(group_id=uuid.uuid4().hex)
    history: list[Any] = []

    def ask(request: str) -> str:
        asked: list[Any] = [*history, {"role": "user", "content": request}]
        result = Runner.run_sync(coordinator, asked, run_config=config)
        history[:] = result.to_input_list()
        return str(result.final_output)

    return ask


def as_tool(agent: Any) -> Any:
    async def delegate(request: str) -> str:
        return str((await Runner.run(agent, request)).final_output)

    name = agent.name
    return function_tool(delegate, name_override=f"ask_{name}", description_override=f"Ask {name}.")
