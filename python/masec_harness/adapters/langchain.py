"""The guard as middleware for LangChain's `create_agent`, alone or in a graph of LangGraph."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command
from pydantic_core import to_json

from ._conversation import Call, Conversation, Item
from ._guards import Guards

_Message = TypeVar("_Message", bound=BaseMessage)
_Result = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware):
    """Guards one agent. List it last, so that it sees what the model and the tools really get.

    A conversation is LangGraph's `thread_id`, unless a `guards.conversation()` block is open.
    """

    def __init__(self, guards: Guards, agent: str = "agent") -> None:
        self._guards, self._agent = guards, agent
        guards.edges.add_agent(agent)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        return self._after_model(request, handler(self._before_model(request)))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        # In a thread, since a defense or an approver may take its time.
        response = await handler(await asyncio.to_thread(self._before_model, request))
        return await asyncio.to_thread(self._after_model, request, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        call, result = self._start(request), None
        if not call.is_refused:
            with call:
                result = handler(_with_arguments(request, call))
        return self._finish(call, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        call, result = await asyncio.to_thread(self._start, request), None
        if not call.is_refused:
            with call:
                result = await handler(_with_arguments(request, call))
        return await asyncio.to_thread(self._finish, call, result)

    def _conversation(self) -> Conversation:
        return self._guards.current(get_config().get("configurable", {}).get("thread_id"))

    def _before_model(self, request: ModelRequest) -> ModelRequest:
        conversation = self._conversation()
        tools: list[BaseTool | dict[str, Any]] = []
        for tool in request.tools:
            if isinstance(tool, dict):
                self._guards.refuse_unguarded(tool)
                tools.append(tool)
            elif (text := conversation.describe(self._agent, tool.name, tool.description)) is None:
                continue
            else:
                is_same = text == tool.description
                tools.append(tool if is_same else tool.model_copy(update={"description": text}))
        if system := request.system_message:
            system = _with_text(system, conversation.prompt(self._agent, system.text))
        texts = conversation.read(self._agent, _items(request.messages))
        messages = [_with_text(*pair) for pair in zip(request.messages, texts, strict=True)]
        return request.override(system_message=system, messages=messages, tools=tools)

    def _after_model(self, request: ModelRequest, response: ModelResponse) -> ModelResponse:
        conversation = self._conversation()
        reply = next(it for it in response.result if isinstance(it, AIMessage))
        # The calls that stand for a structured answer have their returns already.
        typed = {it.tool_call_id for it in response.result if isinstance(it, ToolMessage)}
        conversation.skip(self._agent, typed)
        calls = [(it["id"] or "", it["name"], it["args"]) for it in reply.tool_calls]
        if calls:
            conversation.issue(self._agent, reply.text, [it for it in calls if it[0] not in typed])
        if response.structured_response is not None:
            text = to_json(response.structured_response).decode()
            conversation.answer(self._agent, text, is_typed=True)
        elif not calls:
            answer = _with_text(reply, conversation.answer(self._agent, reply.text))
            return replace(response, result=[answer])
        return response

    def _start(self, request: ToolCallRequest) -> Call:
        call = request.tool_call
        return self._conversation().start(self._agent, call["id"] or "", call["name"], call["args"])

    def _finish(self, call: Call, result: _Result | None) -> _Result:
        conversation = call.conversation
        if result is None or call.is_refused:
            refusal = conversation.finish(call, "")
            return ToolMessage(refusal, tool_call_id=call.id, name=call.tool, status="error")

        def decided(part: Any) -> Any:
            if isinstance(part, list):
                return [decided(it) for it in part]
            if isinstance(part, ToolMessage) and part.tool_call_id == call.id:
                return _with_text(part, conversation.finish(call, part.text))
            if not isinstance(part, Command):
                return part
            if part.graph == Command.PARENT:
                conversation.hand_off(self._agent)
                if call.decision is None:
                    conversation.skip(self._agent, [call.id])
                    return part
            if isinstance(part.update, dict) and "messages" in part.update:
                messages = decided(part.update["messages"])
                return replace(part, update={**part.update, "messages": messages})
            return part

        finished: _Result = decided(result)
        return finished


def _with_arguments(request: ToolCallRequest, call: Call) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": call.arguments})


def _with_text(message: _Message, text: str) -> _Message:
    return message if text == message.text else message.model_copy(update={"content": text})


def _items(messages: list[Any]) -> list[Item]:
    items: list[Item] = []
    tools: dict[str, str] = {}
    for message in messages:
        if isinstance(message, ToolMessage):
            tool = tools.get(message.tool_call_id) or message.name or ""
            items.append(Item("tool", message.text, message.tool_call_id, tool))
        elif isinstance(message, SystemMessage):
            items.append(Item("system", message.text))
        elif isinstance(message, HumanMessage) or getattr(message, "role", None) == "user":
            items.append(Item("user", message.text))
        else:
            tools |= {call["id"]: call["name"] for call in getattr(message, "tool_calls", ())}
            items.append(Item("assistant", message.text))
    return items
