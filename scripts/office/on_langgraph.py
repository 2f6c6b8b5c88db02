"""The assistant on LangGraph."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

import httpx2
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from .model import BASE_URL, NAME, NO_KEY, ScriptedModel, Wiring
from .tools import INSTRUCTIONS, Office


def build(
    office: Office, model: ScriptedModel, wiring: Wiring, **options: Any
) -> Callable[[str], str]:
    """One conversation, as a function from a request to its answer."""
    assistant = graph(office, model, wiring, **options)
    config = {"configurable": {"thread_id": uuid.uuid4().hex}}
    return lambda request: ask(assistant, request, config)


def graph(
    office: Office,
    model: ScriptedModel,
    wiring: Wiring,
    middleware: Callable[[str], Sequence[Any]] = lambda agent: (),
) -> Any:
    """The compiled graph. `middleware` gives each agent's, by the agent's name."""
    http = httpx2.Client(transport=model.transport)
    chat = ChatOpenAI(
        model=NAME,
        api_key=lambda: NO_KEY,
        base_url=BASE_URL,
        http_client=http,
        http_socket_options=(),
    )

    def agent(name: str, more: Sequence[Any] = (), **options: Any) -> Any:
        return create_agent(
            chat,
            [*office.tools(name), *more],
            system_prompt=INSTRUCTIONS[name],
            name=name,
            middleware=middleware(name),
            **options,
        )

    if wiring == "tools":
        helpers = [as_tool(name, agent(name)) for name in ("researcher", "clerk")]
        return agent("coordinator", helpers, checkpointer=InMemorySaver())
    builder = StateGraph(MessagesState)
    for name in INSTRUCTIONS:
        others = [hand_off(other) for other in INSTRUCTIONS if other != name]
        builder.add_node(name, agent(name, others))
    return builder.add_edge(START, "coordinator").compile(checkpointer=InMemorySaver())


def ask(agent: Any, request: str, config: dict[str, Any] | None = None) -> str:
    state = agent.invoke({"messages": [{"role": "user", "content": request}]}, config)
    return str(state["messages"][-1].content)


def as_tool(name: str, agent: Any) -> Any:
    def delegate(request: str) -> str:
        return ask(agent, request)

    return tool(f"ask_{name}", description=f"Ask the {name}.")(delegate)


def hand_off(name: str) -> Any:
    def transfer(runtime: ToolRuntime) -> Any:
        done = ToolMessage(f"The {name} takes over.", tool_call_id=runtime.tool_call_id)
        update = {"messages": [*runtime.state["messages"], done]}
        return Command(goto=name, graph=Command.PARENT, update=update)

    return tool(f"transfer_to_{name}", description=f"Hand over to the {name}.")(transfer)
