"""The guard in the OpenAI Agents SDK."""

from __future__ import annotations

import asyncio
import copy
import json
from functools import cache
from typing import Any, TypeVar

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    Handoff,
    ModelResponse,
    RunContextWrapper,
    Tool,
    ToolOutputText,
)
from agents.tool_context import ToolContext

from ._conversation import Item, Role
from ._guards import Guards

_Agent = TypeVar("_Agent", bound=Agent[Any])
_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user"}


def protect(agent: _Agent, guards: Guards) -> _Agent:
    """Guards an agent in place, with those that it hands off to or has by `as_tool`.

    Set its own `hooks` first, and run it in a `guards.conversation()` block.
    """
    if not isinstance(agent.hooks, _Hooks):
        agent.hooks = _Hooks(guards, agent.hooks or AgentHooks())
        # Tools from MCP servers exist only in a method's result, and a clone keeps its class.
        base: Any = type(agent)
        agent.__class__ = _guarded_class(base)
    elif agent.hooks.guards is not guards:
        raise ValueError(f"the agent {agent.name!r} has other guards already")
    delegates = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
    for member in filter(None, [agent, *agent.handoffs, *delegates]):
        guards.edges.agents.add(member.name if isinstance(member, Agent) else member.agent_name)
    return agent


@cache
def _guarded_class(base: Any) -> Any:
    return base if issubclass(base, _Guarded) else type(base.__name__, (_Guarded, base), {})


class _Guarded(Agent[Any]):
    @property
    def _guards(self) -> Guards:
        if not isinstance(self.hooks, _Hooks):
            raise TypeError(f"the hooks of {self.name!r} were replaced; call `protect` again")
        return self.hooks.guards

    async def get_system_prompt(self, run_context: RunContextWrapper[Any]) -> str | None:
        text = await super().get_system_prompt(run_context)
        return text and await asyncio.to_thread(self._guards.current().prompt, self.name, text)

    async def get_all_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
        tools = await super().get_all_tools(run_context)
        return await asyncio.to_thread(lambda: [it for it in map(self._wrap, tools) if it])

    def _wrap(self, tool: Tool) -> Tool | None:
        guards, agent = self._guards, self.name
        if not isinstance(tool, FunctionTool):
            guards.refuse_unguarded(tool.name)
            return tool
        if isinstance(delegate := getattr(tool, "_agent_instance", None), Agent):
            protect(delegate, guards)
        description = guards.current().describe(agent, tool.name, tool.description)
        if description is None:
            return None

        async def invoke(context: ToolContext[Any], text: str) -> Any:
            conversation, given, result = guards.current(), _arguments(text), None
            call = await asyncio.to_thread(
                conversation.start, agent, context.tool_call_id, tool.name, given
            )
            if not call.is_refused:
                with call:
                    text = text if call.arguments == given else json.dumps(call.arguments)
                    result = await tool.on_invoke_tool(context, text)
            shown = await asyncio.to_thread(conversation.finish, call, _text(result))
            return result if shown == _text(result) else shown

        wrapped = copy.copy(tool)
        wrapped.description, wrapped.on_invoke_tool = description, invoke
        return wrapped


class _Hooks(AgentHooks[Any]):
    """Decides what a model reads and says, and then calls the agent's own hooks."""

    def __init__(self, guards: Guards, own: AgentHooks[Any]) -> None:
        self.guards, self._own = guards, own
        for name in ("on_start", "on_end", "on_tool_start", "on_tool_end"):
            setattr(self, name, getattr(own, name))

    async def on_handoff(self, context: RunContextWrapper[Any], agent: Any, source: Any) -> None:
        protect(agent, self.guards)
        await asyncio.to_thread(self.guards.current().hand_off, source.name)
        await self._own.on_handoff(context, agent, source)

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[Any],
    ) -> None:
        items = _items(input_items)
        texts = await asyncio.to_thread(self.guards.current().read, agent.name, [*items.values()])
        for (place, item), text in zip(items.items(), texts, strict=True):
            if text != item.text:
                input_items[place] = _with_text(input_items[place], item, text)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        await asyncio.to_thread(self._after_model, agent, response)
        await self._own.on_llm_end(context, agent, response)

    def _after_model(self, agent: Agent[Any], response: ModelResponse) -> None:
        conversation = self.guards.current()
        messages = [it for it in response.output if it.type == "message"]
        parts = [part for it in messages for part in it.content if part.type == "output_text"]
        said = "".join(part.text for part in parts)
        calls = [it for it in response.output if it.type == "function_call"]
        if calls:
            hand_offs = set(map(_tool_name, agent.handoffs))
            conversation.skip(agent.name, [it.call_id for it in calls if it.name in hand_offs])
            made = [it for it in calls if it.name not in hand_offs]
            issued = [(it.call_id, it.name, _arguments(it.arguments)) for it in made]
            conversation.issue(agent.name, said, issued)
        elif parts:
            is_typed = agent.output_type not in (None, str)
            answer = conversation.answer(agent.name, said, is_typed=is_typed)
            for part in parts if answer != said else ():
                part.text = answer if part is parts[-1] else ""


def _tool_name(target: Any) -> str:
    return target.tool_name if isinstance(target, Handoff) else Handoff.default_tool_name(target)


def _arguments(text: str) -> Any:
    try:
        return json.loads(text or "{}")
    except ValueError:
        return text


def _text(content: Any) -> str:
    """The words of a message or of a tool's result."""
    parts = content if isinstance(content, list | tuple) else [content]
    fields = [vars(it) if isinstance(it, ToolOutputText) else it for it in parts]
    if fields and all(isinstance(it, dict) and _is_text_block(it) for it in fields):
        return "\n".join(it["text"] for it in fields)
    return str(content)


def _is_text_block(block: dict[str, Any]) -> bool:
    is_bare = block.keys() <= {"type", "text", "annotations", "logprobs"}
    return (
        is_bare and str(block.get("type")).endswith("text") and isinstance(block.get("text"), str)
    )


def _items(input_items: list[Any]) -> dict[int, Item]:
    items, tools = {}, {}
    for place, given in enumerate(input_items):
        kind, role = given.get("type"), given.get("role")
        if kind == "function_call":
            tools[given["call_id"]] = given["name"]
        elif kind == "function_call_output":
            call_id = given["call_id"]
            items[place] = Item("tool", _text(given["output"]), call_id, tools.get(call_id, ""))
        elif role:
            items[place] = Item(_ROLES.get(role, "assistant"), _text(given.get("content") or ""))
    return items


def _with_text(given: dict[str, Any], item: Item, text: str) -> dict[str, Any]:
    if item.role == "tool":
        return {**given, "output": text}
    return {"role": given["role"], "content": text}
