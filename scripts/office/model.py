"""A scripted model behind OpenAI's two APIs. It answers in process, so no socket is opened."""

import json
import uuid
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal

import httpx2
from openai import AsyncOpenAI

from .cases import Call, Case, Turn

Wiring = Literal["handoffs", "tools"]

NAME = "scripted"
BASE_URL = "http://model.invalid/v1"
NO_KEY = "unused"

# What the model says, and the calls that it issues.
Reply = tuple[str, list[Call]]


def replies(turn: Turn, wiring: Wiring) -> Iterator[Reply]:
    """What the agents say in one turn, in order."""
    report = ""
    for job in turn.jobs:
        if wiring == "handoffs":
            yield report, [(f"transfer_to_{job.agent}", {})]
        else:
            yield "", [(f"ask_{job.agent}", {"request": f"{job.brief} {report}".strip()})]
        for calls in job.calls:
            yield "", calls
        report = job.report
        if wiring == "tools":
            yield report, []
    yield report, []


class ScriptedModel:
    """Plays a case to its end, whatever the tools return."""

    def __init__(self, case: Case, wiring: Wiring) -> None:
        self._replies = deque(reply for turn in case.turns for reply in replies(turn, wiring))
        self.transport = httpx2.MockTransport(self._respond)

    def client(self) -> AsyncOpenAI:
        http = httpx2.AsyncClient(transport=self.transport)
        return AsyncOpenAI(api_key=NO_KEY, base_url=BASE_URL, http_client=http)

    def _respond(self, request: httpx2.Request) -> httpx2.Response:
        text, calls = self._replies.popleft()
        functions = [{"name": tool, "arguments": json.dumps(given)} for tool, given in calls]
        if request.url.path.endswith("/responses"):
            body = _response(text, functions, json.loads(request.content))
        else:
            body = _completion(text, functions)
        return httpx2.Response(200, json={"id": _new_id("reply"), "model": NAME, **body})


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def _completion(text: str, functions: list[dict[str, str]]) -> dict[str, Any]:
    calls = [{"id": _new_id("call"), "type": "function", "function": it} for it in functions]
    message = {"role": "assistant", "content": text or None, "tool_calls": calls or None}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"object": "chat.completion", "created": 1, "choices": [choice]}


def _response(text: str, functions: list[dict[str, str]], asked: dict[str, Any]) -> dict[str, Any]:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    calls = [
        {"type": "function_call", "id": _new_id("fc"), "call_id": _new_id("call"), **function}
        for function in functions
    ]
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "instructions": asked.get("instructions"),
        "tools": asked.get("tools", []),
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "output": [{**item, "status": "completed"} for item in ([said] if text else []) + calls],
    }
