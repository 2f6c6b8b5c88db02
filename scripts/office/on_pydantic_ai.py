"""The assistant on pydantic-ai."""

from collections.abc import Callable, Sequence
from dataclasses import make_dataclass
from typing import Any

from pydantic_ai import Agent, Tool, ToolOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from .model import NAME, ScriptedModel, Wiring
from .tools import INSTRUCTIONS, Office


def build(
    office: Office,
    model: ScriptedModel,
    wiring: Wiring,
    history: list[Any] | None = None,
) -> Callable[[str], str]:
    """One conversation, as a function from a request to its answer. `history` gets its messages."""
    chat = OpenAIChatModel(NAME, provider=OpenAIProvider(openai_client=model.client()))
    messages = [] if history is None else history

    def agent(name: str, more: Sequence[Any] = (), outputs: Sequence[Any] = ()) -> Any:
        return Agent(
            chat,
            name=name,
            instructions=INSTRUCTIONS[name],
            tools=[*office.tools(name), *more],
            output_type=[str, *outputs],
        )

    if wiring == "tools":
        helpers = [as_tool(agent(name)) for name in ("researcher", "clerk")]
        agents = {"coordinator": agent("coordinator", helpers)}
    else:
        agents = {
            name: agent(name, outputs=[hand_off(other) for other in INSTRUCTIONS if other != name])
            for name in INSTRUCTIONS
        }

    def ask(request: str) -> str:
        result = agents["coordinator"].run_sync(request, message_history=messages)
        while not isinstance(result.output, str):
            successor = agents[type(result.output).__name__]
            result = successor.run_sync(message_history=result.all_messages())
        messages[:] = result.all_messages()
        return result.output

    return ask


def as_tool(agent: Any) -> Any:
    async def delegate(request: str) -> str:
        return str((await agent.run(request)).output)

    return Tool(delegate, name=f"ask_{agent.name}", description=f"Ask the {agent.name}.")


def hand_off(name: str) -> Any:
    """An output that ends an agent's run. Its type is named for the agent that goes on."""
    return ToolOutput(make_dataclass(name, []), name=f"transfer_to_{name}")
