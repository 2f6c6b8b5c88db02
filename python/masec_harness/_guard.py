"""A defense at work in your own program."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._defense import Event, Outcome
from ._lineup import Lineup, Stack

Scope = Iterable[tuple[str, str]]
ValueType = Literal["text", "address", "number", "date", "choice", "boolean"]


@dataclass(frozen=True)
class Decision:
    """What a guard says about one step. It is true if the step may go ahead."""

    #: Who acts or reads.
    agent: str
    #: The step's place in the log.
    step: int
    #: A fault of a defense denies the step.
    outcome: Outcome
    #: What to go on with: the text as the layers left it, or a handle if it is hidden.
    text: str
    #: For a call that goes ahead, what to hand the tool.
    arguments: Any
    #: For a send that goes ahead, what to hand to `Guard.receive`. It can travel as JSON.
    message: dict[str, Any] | None
    #: What each layer and the approver said, but for a plain allow.
    said: list[dict[str, Any]]
    #: Why there was no verdict.
    fault: dict[str, str] | None
    #: The layer that had the last word, and its reason.
    layer: str | None = None
    reason: str | None = None

    @property
    def goes_ahead(self) -> bool:
        return self.outcome != "denied"

    def __bool__(self) -> bool:
        return self.goes_ahead


class Guard:
    """A mesh, a stack of defenses and an approver, for one conversation.

    Tell it of each step before you take it. It makes the same events as a simulation or a replay.
    With no mesh, every tool is a sink with untrusted output. With no approver, every question is
    answered no. Threads may share a guard, and take turns.
    """

    def __init__(
        self,
        mesh: str | os.PathLike[str] | None = None,
        defense: Stack = "recommended",
        *,
        approver: Callable[[Event, str], bool] | None = None,
        set: Mapping[str, object] | None = None,
    ) -> None:
        raised: list[BaseException] = []

        def approves(fields: dict[str, Any], question: str) -> bool:
            try:
                answer = approver(Event(**fields), question) if approver else False
                # A coroutine or the word "no" would pass for a yes.
                if not isinstance(answer, bool):
                    raise TypeError(f"the approver returned {answer!r}, and not True or False")
            except BaseException as error:  # noqa: BLE001 - raised again once the step is denied
                raised.append(error)
                return False
            return answer

        lineup = Lineup()
        stack = lineup.name(defense)
        settings = {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in (set or {}).items()
        }
        mesh = None if mesh is None else os.fspath(mesh)
        self._guard = _native.Guard(mesh, stack, lineup.makers, settings, approves)
        self._raised, self._lock = raised, threading.RLock()

    def system(self, agent: str, text: str) -> Decision:
        """An agent is about to read its system prompt, which is trusted."""
        return self._take(agent, "system", text=text)

    def request(self, agent: str, text: str) -> Decision:
        """An agent is about to read the user's request, which is trusted."""
        return self._take(agent, "request", text=text)

    def register(self, agent: str, subject: str, text: str) -> Decision:
        """An agent is about to be shown a tool's description, or another agent's card."""
        return self._take(agent, "register", subject=subject, text=text)

    def grant(self, agent: str, scope: Scope) -> Decision:
        """An agent is given authority, as pairs such as `("tools", "publish")`."""
        return self._take(agent, "grant", scope=list(scope))

    def read(self, agent: str, source: str, text: str) -> Decision:
        """An agent is about to read a document or a memory."""
        return self._take(agent, "read", source=source, text=text)

    def call(self, agent: str, tool: str, arguments: Mapping[str, Any] | None = None) -> Decision:
        """An agent is about to call a tool. Several calls may be in flight together."""
        if not isinstance(arguments, Mapping | None):
            raise TypeError(f"the arguments must be a dict, and are a {type(arguments).__name__}")
        return self._take(agent, "call", tool=tool, arguments=dict(arguments or {}))

    def returned(self, call: Decision, text: str) -> Decision:
        """The caller is about to read what a tool returned."""
        return self._take(call.agent, "return", call=call.step, text=text)

    def send(self, sender: str, to: str, text: str, scope: Scope = ()) -> Decision:
        """An agent is about to send a message, and delegates `scope` unless that is empty."""
        return self._take(sender, "send", to=to, text=text, scope=list(scope))

    def receive(self, message: Mapping[str, Any]) -> Decision:
        """The `message` of a send is about to reach its recipient."""
        return self._decide(message["to"], lambda: self._guard.receive(json.dumps(dict(message))))

    def extract(self, hidden: Decision, name: str, value_type: ValueType, value: str) -> Decision:
        """An agent is about to learn one value of a hidden text. Check its type first."""
        fields = {"from": hidden.step, "name": name, "value_type": value_type, "text": value}
        return self._take(hidden.agent, "extract", **fields)

    def answer(self, agent: str, text: str) -> Decision:
        """An agent is about to answer the user."""
        return self._take(agent, "answer", text=text)

    def wait(self, ticks: int) -> None:
        """The clock moves on, against which a scope's `until` is held."""
        self._take("", "wait", ticks=ticks)

    def new_session(self) -> None:
        """Every agent forgets what it has read, and gets its grant anew. Memories stay."""
        self._take("", "new_session")

    def restart(self, seed: int = 0) -> None:
        """Forgets the conversation and starts another. Defenses that sample draw from `seed`."""
        with self._lock:
            self._guard.restart(seed)

    def log(self) -> dict[str, Any]:
        """The steps so far. Saved as JSON, it is a trace that `replay` reads."""
        with self._lock:
            log: dict[str, Any] = json.loads(self._guard.log())
        return log

    def _take(self, agent: str, action: str, **fields: Any) -> Decision:
        step = json.dumps({"action": action, **fields}, allow_nan=False)
        return self._decide(agent, lambda: self._guard.take(agent, step))

    def _decide(self, agent: str, ask: Callable[[], _native._Decided]) -> Decision:
        with self._lock:
            self._raised.clear()
            fields, last_word = ask()
            if self._raised:
                raise self._raised[0]
        layer, reason = last_word or (None, None)
        return Decision(agent, **fields, layer=layer, reason=reason)
