"""From what a framework shows of its models and tools to the steps that replay reads in a trace."""

from __future__ import annotations

import copy
import json
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NoReturn

from .._guard import Decision
from ._enforcer import LOGGER, Enforcer

# A model is never told a reason, which may quote the text that was denied.
#: Replay knows these words for a call that never ran.
REFUSED = "The tool call was denied."
WITHHELD = "[The guard withheld this text.]"
#: The guard takes this tool's returns for untrusted, and for secret if the mesh has any secret.
EARLIER_AGENTS = "earlier agents"

#: The call whose tool is running, and so has started any agent that runs now.
RUNNING: ContextVar[Call | None] = ContextVar("running", default=None)

Role = Literal["system", "user", "assistant", "tool"]


class Denied(Exception):
    """An agent may not read its prompt, its request or a hand-off, or give its typed answer."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(f"{decision.outcome} by {decision.layer}: {decision.reason}")
        self.decision = decision


@dataclass(frozen=True)
class Item:
    """One message of a model's input. A tool's return has its call's id."""

    role: Role
    text: str
    call_id: str = ""
    tool: str = ""


class Edges:
    """The tools that only hand work to another agent."""

    def __init__(self, tools: Iterable[str]) -> None:
        self._tools, self._hand_offs = set(tools), set[str]()
        #: The names of the application's agents, as far as they are known.
        self.agents: set[str] = set()

    def add_agent(self, name: str) -> None:
        self.agents.add(name)
        self._hand_offs |= {f"transfer_to_{name}", f"transfer_back_to_{name}"}

    def has_several_agents(self) -> bool:
        return len(self.agents) > 1 or bool(self._tools)

    def has(self, tool: str, arguments: object = None) -> bool:
        # With arguments, `transfer_to_billing` may move money.
        return tool in self._tools or (tool in self._hand_offs and not arguments)


@dataclass
class _Team:
    """The agents that run under one call, or under none."""

    working: set[str] = field(default_factory=set)
    #: Those that finished last. The next to begin hears from them.
    finished: list[str] = field(default_factory=list)
    is_heard: bool = False
    said: dict[str, str] = field(default_factory=dict)

    def finish(self, agent: str) -> None:
        earlier = [] if self.is_heard else [it for it in self.finished if it != agent]
        self.finished, self.is_heard = [*earlier, agent], False
        self.working.discard(agent)


class Conversation:
    """One guard, which the agents of one conversation share."""

    def __init__(self, enforcer: Enforcer, edges: Edges, file: Path | None) -> None:
        #: What the log says beside its steps, such as `harness.case`.
        self.marks: dict[str, object] = {}
        #: The steps that were denied, or in shadow mode would have been.
        self.denials = enforcer.denials
        self.edges, self._enforcer, self._file = edges, enforcer, file
        self._take, self._lock = enforcer.take, threading.RLock()
        self._outermost = _Team()
        self._is_resumed = False
        self._issued: dict[tuple[str, str], Call] = {}
        #: By agent, the ids of the returns whose labels it carries.
        self._returns: dict[str, set[str]] = defaultdict(set)
        self._requests: dict[str, set[str]] = defaultdict(set)
        self._prompts: set[tuple[str, str]] = set()
        self._descriptions: dict[tuple[str, str, str], Decision] = {}
        self._withheld_tools: set[tuple[str, str]] = set()
        #: A framework keeps these texts as they were, so each input needs them changed again.
        self._changed: dict[tuple[str, str], str] = {}

    def log(self) -> dict[str, Any]:
        """The steps so far. Saved as JSON, it is a trace that `replay` reads."""
        return {**self._enforcer.log(), **self.marks}

    def save(self) -> None:
        """Writes the log, if there is a folder for it. A full disk stops no conversation."""
        with self._lock:
            if self._file is None or not (log := self.log())["guard_steps"]:
                return
            try:
                handle, draft = tempfile.mkstemp(".part", dir=self._file.parent)
                with open(handle, "w", encoding="utf-8") as file:
                    json.dump(log, file)
                os.replace(draft, self._file)
            except OSError as error:
                LOGGER.error("the guard's log was not written: %s", error)

    def describe(self, agent: str, tool: str, description: str) -> str | None:
        """The description to show an agent, or None if it may not have the tool."""
        if self.edges.has(tool):
            return description
        with self._lock:
            key = (agent, tool, description)
            if key not in self._descriptions:
                self._descriptions[key] = self._take(
                    agent, "register", subject=tool, text=description
                )
            if shown := self._descriptions[key]:
                self._withheld_tools.discard((agent, tool))
                return shown.text
            self._withheld_tools.add((agent, tool))
            return None

    def prompt(self, agent: str, text: str) -> str:
        """The system prompt to show an agent."""
        with self._lock:
            if (agent, text) not in self._prompts:
                if not (decision := self._instruct(agent, "system", Item("system", text))):
                    self._stop(decision)
                self._prompts.add((agent, text))
            return self._changed.get(("system", text), text)

    def read(self, agent: str, items: Sequence[Item]) -> list[str]:
        """Before a model is called: the text to show it for each item of its input."""
        with self._lock:
            for item in items:
                if item.role == "system":
                    self.prompt(agent, item.text)
            past = [item for item in items if item.role in ("assistant", "tool")]
            self._is_resumed |= bool(past) and not self._requests
            team, is_new = self._team(), agent not in self._requests
            if agent in team.working:
                self._read_requests(agent, [] if self._caller() else _new_requests(items))
            else:
                self._begin(agent, items)
                team.working.add(agent)
                team.said[agent], team.is_heard = "", True
            # These came round the guard: from a checkpoint, a cache or a node with no guard.
            for item in items:
                if item.role == "tool" and item.call_id not in self._returns[agent]:
                    tool = item.tool or "unnamed tool"
                    if item.text != REFUSED:
                        recalled = self._take(agent, "recall", tool=tool, text=item.text)
                        self._changed[item.role, item.text] = _shown(recalled)
                    self._returns[agent].add(item.call_id)
            if is_new and self._is_resumed and self.edges.has_several_agents():
                self._inherit(agent, past)
            return [self._changed.get((item.role, item.text), item.text) for item in items]

    def issue(self, agent: str, said: str, calls: Iterable[tuple[str, str, Any]]) -> None:
        """After a model's turn with calls, each as its id, tool and arguments.

        All are decided before any runs, since none can depend on what another returns.
        """
        with self._lock:
            self._note(agent, said)
            for call_id, tool, arguments in calls:
                self._issued[agent, call_id] = self._decide(agent, call_id, tool, arguments)

    def answer(self, agent: str, text: str, *, is_typed: bool = False) -> str:
        """After a model's last turn: the text to go on with. No note can replace a typed one."""
        with self._lock:
            if self._caller() is None:
                decision = self._take(agent, "answer", text=text)
                self.save()
                if is_typed and not decision:
                    raise Denied(decision)
                text = text if decision else WITHHELD
            self._note(agent, text)
            self._team().finish(agent)
            return text

    def hand_off(self, agent: str) -> None:
        """An agent leaves the conversation to whichever begins next."""
        with self._lock:
            self._team().finish(agent)

    def skip(self, agent: str, call_ids: Iterable[str]) -> None:
        """These calls run no tool, and their returns are the framework's own words."""
        with self._lock:
            self._returns[agent].update(call_ids)

    def start(self, agent: str, call_id: str, tool: str, arguments: Any) -> Call:
        """Before a tool runs. A call that was edited or is tried again is decided again."""
        with self._lock:
            call = self._issued.pop((agent, call_id), None)
            if call and (call.tool, call.issued) == (tool, arguments):
                return call
            call = self._decide(agent, call_id, tool, arguments)
            # After a restart, the guard has not seen what the agent read before it made this call.
            if agent not in self._requests and not self._enforcer.shadow:
                LOGGER.warning("call %r of %r is denied: it is older than the guard", tool, agent)
                call.is_refused = True
            return call

    def finish(self, call: Call, text: str) -> str:
        """After a tool ran, or was refused: the text to give its caller."""
        with self._lock:
            self._returns[call.agent].add(call.id)
            if call.is_refused:
                return REFUSED
            delegates, said = [*call.team.finished, *sorted(call.team.working)], call.team.said
            last = delegates.pop() if delegates else None
            for delegate in delegates:
                self._tell(delegate, call.agent, said.get(delegate, ""))
            if call.decision is not None:
                fields = {"call": call.decision.step, "text": text, "delegate": last}
                return _shown(self._take(call.agent, "return", **fields))
            if last is not None:
                reply = self._tell(last, call.agent, said.get(last, ""))
                if not reply or text.strip() == said.get(last, "").strip():
                    return _shown(reply)
            # The tool was to pass on a reply, and gave words of its own.
            return _shown(self._take(call.agent, "recall", tool=call.tool, text=text))

    def _decide(self, agent: str, call_id: str, tool: str, arguments: Any) -> Call:
        call = Call(self, agent, call_id, tool, copy.deepcopy(arguments), arguments)
        if (agent, tool) in self._withheld_tools:
            call.is_refused = True
        elif not self.edges.has(tool, arguments):
            call.decision = self._take(agent, "call", tool=tool, arguments=arguments)
            call.is_refused, call.arguments = not call.decision, call.decision.arguments
        return call

    def _begin(self, agent: str, items: Sequence[Item]) -> None:
        """Tells who set an agent going: the user, its caller, or the agents that went before."""
        team, caller, asked = self._team(), self._caller(), _new_requests(items)
        senders = [sender for sender in team.finished if sender != agent]
        is_first = agent not in self._requests
        known = self._requests[agent]
        if caller and not team.finished:
            self._brief(caller.agent, agent, asked or [Item("user", json.dumps(caller.issued))])
        elif not caller and not senders:
            past = [item for item in items if item.role == "user"]
            self._read_requests(agent, past if is_first else asked)
        else:
            is_users = not caller and self._is_from_user(agent, senders, items)
            made_up = [] if is_users else [it for it in asked if it.text not in known]
            for sender in senders:
                said = team.said.get(sender, "")
                is_quoted = any(said in item.text for item in made_up)
                self._brief(
                    sender, agent, made_up if is_quoted else [*made_up, Item("assistant", said)]
                )
            if is_users:
                self._read_requests(agent, asked)

    def _inherit(self, agent: str, past: Sequence[Item]) -> None:
        """Any of a history may come from another agent, whose reading the guard has not seen."""
        for item in past:
            text = self._changed.get((item.role, item.text), item.text)
            if text not in ("", REFUSED, WITHHELD):
                recalled = self._take(agent, "recall", tool=EARLIER_AGENTS, text=text)
                self._changed[item.role, item.text] = _shown(recalled)

    def _is_from_user(self, agent: str, senders: list[str], items: Sequence[Item]) -> bool:
        """A request that quotes an agent, or opens a history of its own, is the application's."""
        outputs = [self._outermost.said.get(sender) for sender in senders]
        if any(it and it in item.text for item in _new_requests(items) for it in outputs):
            return False
        texts = {item.text for item in items if item.role == "user"}
        return bool(self._requests[agent]) or any(texts & it for it in self._requests.values())

    def _read_requests(self, agent: str, requests: Sequence[Item]) -> None:
        decisions = [self._instruct(agent, "request", item) for item in requests]
        self._requests[agent].update(item.text for item in requests)
        # An earlier one that is denied stays in the history, and must not end every later turn.
        if decisions and not decisions[-1]:
            self._stop(decisions[-1])

    def _instruct(self, agent: str, action: str, item: Item) -> Decision:
        decision = self._take(agent, action, text=item.text)
        self._changed[item.role, item.text] = _shown(decision)
        return decision

    def _brief(self, sender: str, agent: str, items: Sequence[Item]) -> None:
        for item in items:
            decision = self._tell(sender, agent, item.text)
            if item.text:
                self._changed[item.role, item.text] = _shown(decision)
            # A hand-off shows the whole history, which a handle cannot stand for.
            if not decision or (decision.outcome == "hidden" and item.role == "assistant"):
                self._stop(decision)

    def _stop(self, decision: Decision) -> NoReturn:
        # A framework may turn the exception into the return of the tool that ran the agent.
        if caller := self._caller():
            caller.is_refused = True
        self.save()
        raise Denied(decision)

    def _tell(self, sender: str, to: str, text: str) -> Decision:
        decision = self._take(sender, "message", to=to, text=text)
        if decision and decision.outcome != "hidden":
            self._returns[to] |= self._returns[sender]
        return decision

    def _note(self, agent: str, said: str) -> None:
        if said:
            self._team().said[agent] = said

    def _caller(self) -> Call | None:
        call = RUNNING.get()
        return call if call and call.conversation is self else None

    def _team(self) -> _Team:
        call = self._caller()
        return call.team if call else self._outermost


@dataclass
class Call:
    """A call that was decided. Unless it is refused, run its tool in a `with` block on it."""

    conversation: Conversation
    agent: str
    id: str
    tool: str
    issued: Any
    #: What to hand the tool.
    arguments: Any
    #: An edge has none.
    decision: Decision | None = None
    is_refused: bool = False
    team: _Team = field(default_factory=_Team)

    def __enter__(self) -> None:
        self._token = RUNNING.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        RUNNING.reset(self._token)
        return self.is_refused and isinstance(error, Denied)


def _shown(decision: Decision) -> str:
    return decision.text if decision else WITHHELD


def _new_requests(items: Sequence[Item]) -> list[Item]:
    """The user's messages that no model has answered yet."""
    past = [place for place, item in enumerate(items) if item.role in ("assistant", "tool")]
    return [item for item in items[past[-1] + 1 if past else 0 :] if item.role == "user"]
