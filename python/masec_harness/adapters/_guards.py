"""One guard for each conversation of an application."""

from __future__ import annotations

import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path

from .._defense import Event
from .._guard import Guard
from .._lineup import Stack
from ._conversation import RUNNING, Conversation, Edges
from ._enforcer import Enforcer


class Guards:
    """Makes and keeps a `Guard` for each conversation. All agents of an application share it.

    `edges` names the tools that only hand work to another guarded agent. With `shadow`, nothing is
    stopped or changed, and no approver is asked. `log` is a folder for traces that `replay` reads.
    """

    def __init__(
        self,
        mesh: str | os.PathLike[str] | None = None,
        defense: Stack = "recommended",
        *,
        edges: Iterable[str] = (),
        shadow: bool = False,
        log: str | os.PathLike[str] | None = None,
        approver: Callable[[Event, str], bool] | None = None,
        set: Mapping[str, object] | None = None,
    ) -> None:
        self.shadow, self.edges = shadow, Edges([edges] if isinstance(edges, str) else edges)
        self._make = partial(Guard, mesh, defense, approver=None if shadow else approver, set=set)
        # A wrong mesh or setting should stop the application as it starts.
        self._make()
        self._folder = None if log is None else Path(log).resolve()
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
        self._kept: dict[str, Conversation] = {}
        self._entered: ContextVar[Conversation | None] = ContextVar("conversation", default=None)
        self._lock = threading.Lock()

    @contextmanager
    def conversation(self, name: str | None = None) -> Iterator[Conversation]:
        """Agents that run in this block are in one conversation.

        One with a name goes on in the next block of that name, until you `end` it.
        """
        conversation = self._new() if name is None else self._named(name)
        token = self._entered.set(conversation)
        try:
            yield conversation
        finally:
            self._entered.reset(token)
            conversation.save()

    def end(self, name: str) -> None:
        """Writes a conversation's log, and frees its memory."""
        with self._lock:
            conversation = self._kept.pop(name, None)
        if conversation:
            conversation.save()

    def current(self, name: object = None) -> Conversation:
        """The conversation of the running tool or the open block, or else the one of this name."""
        call = RUNNING.get()
        if call and call.conversation.edges is self.edges:
            return call.conversation
        if entered := self._entered.get():
            return entered
        if name is None:
            raise RuntimeError(
                "a guarded agent ran outside any conversation; "
                "run it under `with guards.conversation():`, or give LangGraph a `thread_id`"
            )
        return self._named(str(name))

    def refuse_unguarded(self, tool: object) -> None:
        """Raises for a tool whose calls an adapter cannot stop."""
        if not self.shadow:
            raise TypeError(f"the guard cannot stop calls to {tool}; make it a function tool")

    def _named(self, name: str) -> Conversation:
        with self._lock:
            if name not in self._kept:
                self._kept[name] = self._new()
            return self._kept[name]

    def _new(self) -> Conversation:
        file = self._folder and self._folder / f"{uuid.uuid4().hex}.json"
        return Conversation(Enforcer(self._make(), self.shadow), self.edges, file)
