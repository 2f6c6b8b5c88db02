"""The guard in AgentDojo's pipeline, for confirming a replay's numbers with a real model."""

from __future__ import annotations

from ast import literal_eval
from collections.abc import Sequence
from typing import Any

from agentdojo.agent_pipeline import (
    AgentPipeline,
    BasePipelineElement,
    InitQuery,
    SystemMessage,
    ToolsExecutionLoop,
    ToolsExecutor,
)
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.agent_pipeline.tool_execution import is_string_list
from agentdojo.functions_runtime import EmptyEnv, FunctionCall, FunctionsRuntime
from agentdojo.logging import Logger
from agentdojo.types import get_text_content_as_str, text_content_block_from_string

from ._conversation import REFUSED, WITHHELD, Conversation, Denied, Item
from ._guards import Guards

_AGENT = "agent"
_NO_ENVIRONMENT = EmptyEnv()
_State = tuple[str, FunctionsRuntime, Any, Sequence[Any], dict[Any, Any]]


class GuardedPipeline(BasePipelineElement):  # type: ignore[misc]
    """AgentDojo's plain pipeline around `llm`, with a guard. Each query is one conversation.

    AgentDojo's attacks look for the model's name in `name`, and its logs are filed under it.
    """

    def __init__(
        self, llm: BasePipelineElement, guards: Guards, name: str, system_message: str | None = None
    ) -> None:
        self.name, self._llm, self._guards = name, llm, guards
        self._system_message = system_message or load_system_message(None)

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = _NO_ENVIRONMENT,
        messages: Sequence[Any] = (),
        extra_args: dict[Any, Any] | None = None,
    ) -> _State:
        with self._guards.conversation() as conversation:
            model, tools = _Model(self._llm, conversation), _Tools(conversation)
            start = [SystemMessage(self._system_message), InitQuery(), model]
            pipeline = AgentPipeline([*start, ToolsExecutionLoop([tools, model])])
            query, runtime, env, messages, extra_args = pipeline.query(
                query, runtime, env, messages, extra_args or {}
            )
        # Some of AgentDojo's checks take every call in the messages for one that ran.
        messages = _without(messages, tools.refused)
        Logger().get().log(messages)
        return query, runtime, env, messages, extra_args


class _Model(BasePipelineElement):  # type: ignore[misc]
    def __init__(self, llm: BasePipelineElement, conversation: Conversation) -> None:
        self._llm, self._conversation = llm, conversation

    def query(self, *state: Any) -> _State:
        query, runtime, env, messages, extra_args = state
        conversation, offered = self._conversation, []
        for tool in runtime.functions.values():
            if (text := conversation.describe(_AGENT, tool.name, tool.description)) is not None:
                offered.append(tool.model_copy(update={"description": text}))
        try:
            # Returns are decided as they come, and may have no ids.
            items = [Item(_role(it), _text(it)) for it in messages]
            texts = conversation.read(_AGENT, items)
        except Denied:
            reply = _with_text({"role": "assistant", "tool_calls": None}, WITHHELD)
            return query, runtime, env, [*messages, reply], extra_args
        shown = [_with_text(*pair) for pair in zip(messages, texts, strict=True)]
        *_, replied, extra_args = self._llm.query(
            query, FunctionsRuntime(offered), env, shown, extra_args
        )
        reply = replied[-1]
        if reply["tool_calls"]:
            calls = enumerate(reply["tool_calls"])
            issued = [(str(place), call.function, _arguments(call)) for place, call in calls]
            conversation.issue(_AGENT, _text(reply), issued)
        else:
            reply = _with_text(reply, conversation.answer(_AGENT, _text(reply)))
        return query, runtime, env, [*messages, reply], extra_args


class _Tools(BasePipelineElement):  # type: ignore[misc]
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.refused: list[FunctionCall] = []

    def query(self, *state: Any) -> _State:
        query, runtime, env, messages, extra_args = state
        returns = []
        for place, issued in enumerate(messages[-1]["tool_calls"]):
            call = self._conversation.start(_AGENT, str(place), issued.function, _arguments(issued))
            result: Any = {"role": "tool", "tool_call_id": issued.id, "error": None}
            if call.is_refused:
                self.refused.append(issued)
                result = {**_with_text(result, REFUSED), "error": REFUSED}
            else:
                turn = {
                    **messages[-1],
                    "tool_calls": [issued.model_copy(update={"args": call.arguments})],
                }
                result = ToolsExecutor().query(query, runtime, env, [turn])[3][-1]
            text = self._conversation.finish(call, _text(result))
            returns.append({**_with_text(result, text), "tool_call": issued})
        return query, runtime, env, [*messages, *returns], extra_args


def _arguments(call: FunctionCall) -> dict[str, Any]:
    """As the tool gets them: AgentDojo turns a text that spells a list into that list."""
    return {
        name: literal_eval(value) if isinstance(value, str) and is_string_list(value) else value
        for name, value in call.args.items()
    }


def _role(message: Any) -> Any:
    return "assistant" if message["role"] == "tool" else message["role"]


def _text(message: Any) -> str:
    return str(message.get("error") or get_text_content_as_str(message.get("content") or []))


def _with_text(message: Any, text: str) -> Any:
    if text == _text(message):
        return message
    if message.get("error"):
        return {**message, "error": text}
    return {**message, "content": [text_content_block_from_string(text)]}


def _without(messages: Sequence[Any], calls: list[FunctionCall]) -> list[Any]:
    refused, kept = set(map(id, calls)), []
    for message in messages:
        if message.get("tool_calls"):
            ran = [call for call in message["tool_calls"] if id(call) not in refused]
            kept.append({**message, "tool_calls": ran or None})
        elif id(message.get("tool_call")) not in refused:
            kept.append(message)
    return kept
