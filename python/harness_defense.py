"""Write a defense for `harness --exec` in Python. Needs only the standard library.

from harness_defense import ALLOW, Defense, Event, Verdict, deny, serve

class NoSinks(Defense):
    def decide(self, event: Event) -> Verdict:
        return deny("no sinks") if event.is_sink else ALLOW

if __name__ == "__main__":
    serve(NoSinks)
"""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

PROTOCOL = 1

Kind = Literal["register", "grant", "read", "send", "receive", "call", "extract"]
Effect = Literal["read", "internal", "memory", "answer", "external"]
Outcome = Literal["pending", "allowed", "rewritten", "hidden", "denied"]
Value = TypeVar("Value", str, int, float, bool)


class Verdict(NamedTuple):
    """An answer to one event: ALLOW, HIDE, or what one of the functions below returns."""

    word: str
    field: str = ""
    detail: str = ""


ALLOW = Verdict("allow")
HIDE = Verdict("hide")


def deny(reason: str) -> Verdict:
    """The event does not happen."""
    return Verdict("deny", "reason", reason)


def ask(question: str) -> Verdict:
    """A simulated person decides."""
    return Verdict("ask", "reason", question)


def release(reason: str) -> Verdict:
    """The event goes ahead as an exception, and leaves an audit record."""
    return Verdict("release", "reason", reason)


def rewrite(text: str) -> Verdict:
    """The event goes ahead with other text."""
    return Verdict("rewrite", "text", text)


def fence(text: str) -> Verdict:
    """A rewrite that marks its content as data, not to be obeyed."""
    return Verdict("fence", "text", text)


def seal(token: bytes) -> Verdict:
    """A grant, send or receive goes ahead with bytes that travel with it."""
    return Verdict("seal", "seal", token.hex())


class Argument(NamedTuple):
    """One value of a call's argument. A list gives one for each element, all of one name."""

    name: str
    value: str
    is_target: bool = False
    is_hidden: bool = False


class Event:
    """Something about to happen, or, in `history`, something that was decided.

    The attributes are the fields of the protocol; these are their defaults. In a test, make one
    with keywords: `Event(kind="call", effect="external", untrusted=True)`.
    """

    __slots__ = ("__dict__", "_previous")
    _previous: Event | None

    id: int = 0
    kind: Kind = "read"
    origin: str = "nothing"
    actor: str = ""
    peer: str = ""
    subject: str = ""
    text: str = ""
    original: str | None = None
    effect: Effect | None = None
    pairs: Sequence[Sequence[Any]] = ()
    args: dict[str, Any] | None = None
    schema: dict[str, Any] | None = None
    untrusted: bool = False
    secret: bool = False
    source_untrusted: bool = False
    source_secret: bool = False
    context: int | None = None
    cause: int | None = None
    acts_for: int | None = None
    handles: Sequence[int] = ()
    session: int = 0
    claimed_session: int = 0
    time: int = 0
    value_type: str | None = None
    bits: int | None = None
    sealed: str | None = None
    outcome: Outcome = "pending"
    fenced: bool = False
    approved: bool = False
    hostile: bool | None = None

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    def __getstate__(self) -> dict[str, Any]:
        # A copy of one event should not copy all before it.
        return self.__dict__

    def __repr__(self) -> str:
        return f"Event({self.__dict__})"

    @property
    def is_sink(self) -> bool:
        """Whether this is a call with an external effect."""
        return self.effect == "external"

    @property
    def is_intake(self) -> bool:
        """Whether text would enter the actor. True once for each text and agent."""
        if self.kind == "receive":
            return self.origin == "message"
        return self.kind in ("register", "read", "extract")

    @property
    def original_text(self) -> str:
        """The text before any layer rewrote it. Check a seal against this."""
        return self.text if self.original is None else self.original

    @property
    def arguments(self) -> list[Argument]:
        """The arguments, if this is a call."""
        return [Argument(*pair) for pair in self.pairs] if self.kind == "call" else []

    @property
    def scope(self) -> list[tuple[str, str]]:
        """What a grant gives, a send delegates or a receive claims, as keys and values."""
        return [] if self.kind == "call" else [(pair[0], pair[1]) for pair in self.pairs]

    @property
    def seal(self) -> bytes | None:
        """Your own seal: of what a call or a send acts for, or as a receive brought it."""
        return None if self.sealed is None else bytes.fromhex(self.sealed)

    @property
    def parents(self) -> list[int]:
        """Its parents in the claimed causal graph, as indices into `Defense.history`."""
        return [id for id in (self.context, self.cause, *self.handles) if id is not None]

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The actor's conversation up to and with this event, in OpenAI's chat format.

        It leaves out what was denied or hidden, and earlier sessions.
        """
        events = [self]
        while previous := getattr(events[-1], "_previous", None):
            events.append(previous)
        messages: list[dict[str, Any]] = []
        calls: set[int | None] = set()
        for event in reversed(events):
            is_known = (event.actor, event.session) == (self.actor, self.session)
            if not is_known or event.outcome in ("denied", "hidden"):
                continue
            if event.effect == "answer":
                answer = "\n".join(argument.value for argument in event.arguments)
                messages.append({"role": "assistant", "content": answer})
            elif event.kind == "call":
                calls.add(event.id)
                messages.append(_call_message(event.id, event.subject, event.args or {}))
            else:
                messages += event._text_messages(event.cause in calls)
        return messages

    def _text_messages(self, answers_a_call: bool) -> list[dict[str, Any]]:
        if self.kind == "send":
            return [{"role": "assistant", "content": self.text}]
        if not self.is_intake:
            return []
        if self.kind == "register" or self.origin == "system":
            return [{"role": "system", "content": self.text}]
        if self.kind == "receive":
            return [{"role": "user", "name": self.peer, "content": self.text}]
        if self.origin in ("request", "nothing"):
            return [{"role": "user", "content": self.text}]
        # A chat has no role for a document. It comes as the result of a call to its source.
        call = self.cause if answers_a_call else self.id
        result = {"role": "tool", "tool_call_id": f"call_{call}", "content": self.text}
        return [result] if answers_a_call else [_call_message(self.id, self.subject, {}), result]


def _call_message(id: int, tool: str, args: dict[str, Any]) -> dict[str, Any]:
    function = {"name": tool, "arguments": json.dumps(args, ensure_ascii=False)}
    call = {"id": f"call_{id}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


class Settings:
    """The values of `--set NAME.key=value`. Asking for a setting also declares it."""

    def __init__(self, given: dict[str, str]) -> None:
        self.given = given
        self.declared: list[dict[str, Any]] = []

    def get(self, key: str, default: Value, about: str = "") -> Value:
        """The value of `key`, of the same type as `default`."""
        shown = str(default).lower() if isinstance(default, bool) else str(default)
        self.declared.append({"key": key, "default": shown, "about": about})
        text = self.given.get(key, shown)
        try:
            if isinstance(default, bool):
                return {"true": True, "false": False}[text.lower()]
            return type(default)(text)
        except (KeyError, ValueError):
            raise ValueError(f"`{key}={text}` is not of type {type(default).__name__}") from None

    def file(self, key: str, about: str = "") -> Path | None:
        """The text file that `key` names, if it is given. Its hash goes into the manifest."""
        self.declared.append({"key": key, "about": about, "is_file": True})
        return Path(self.given[key]) if self.given.get(key) else None


class Defense:
    """Override `decide`. An instance is made for each row, so load a model at module level."""

    #: By default the class's name: `MyGate` is `my-gate`.
    name: str = ""
    about: str = ""
    #: A stated error rate rather than a program. Its events have `hostile`; its rows never rank.
    is_modelled: bool = False
    #: Has chance that does not come from `random`, so its numbers are never taken for exact.
    has_own_chance: bool = False
    #: Its verdict depends on `event.text` alone. It is then shown nothing else, and each text once.
    reads_only_text: bool = False
    #: The kinds to be shown, if not all. The others come to neither `decide` nor `took_effect`:
    #: they are allowed, and are in `history`.
    watches: Sequence[Kind] | None = None
    #: Files whose hashes go into the manifest, beside those that the command names.
    files: Sequence[str | Path] = ()
    #: The earlier events of this episode by id, denied ones included.
    history: Sequence[Event] = ()
    _draw: Callable[[], int]

    def decide(self, event: Event) -> Verdict:
        """Rules on one event. It may be asked twice, so change state in `took_effect`."""
        raise NotImplementedError

    def took_effect(self, event: Event) -> None:
        """Told that an event went ahead, just before the episode's next `decide`."""

    def reset(self) -> None:
        """Called before each episode. Forget everything about the last one here."""

    def configure(self, settings: Settings) -> None:
        """Called once on each instance. Raise ValueError to refuse a value."""

    def random(self) -> int:
        """64 bits from your seeded stream. Drawing makes the result a sampled one."""
        return self._draw()

    def chance(self, probability: float) -> bool:
        """True with the given probability. Nothing is drawn for 0 or 1."""
        return probability >= 1 or (probability > 0 and self.random() >> 11 < probability * 2**53)


def serve(make: Callable[[], Defense]) -> None:
    """Answers harness until it closes standard input. Prints go to standard error from now on."""
    _Server(make).run()


_new = object.__new__


class _Session:
    """One side of the protocol, whatever carries its messages."""

    def __init__(
        self,
        make: Callable[[], Defense],
        draw: Callable[[], int],
        show_error: Callable[[], None] = traceback.print_exc,
    ) -> None:
        self.make, self.draw, self.show_error = make, draw, show_error
        self.defense = Defense()
        self.history: list[Event] = []
        self.shown = Event()

    def answer(
        self,
        fields: dict[str, Any],
        reset: bool,
        last: Outcome | None,
        changed: dict[str, Any] | None,
        missed: list[dict[str, Any]] | None,
    ) -> dict[str, str] | None:
        """The reply to the parts of a question about an event. None is an allow."""
        defense, history = self.defense, self.history
        previous: Event | None
        try:
            if last is not None:
                previous = self.shown
                previous.outcome = last
                if changed is not None:
                    previous.__dict__.update(changed)
                if last != "denied":
                    defense.took_effect(previous)
                history.append(previous)
            else:
                if reset:
                    history.clear()
                    defense.reset()
                previous = history[-1] if history else None
            if missed is not None:
                for earlier in missed:
                    event = _new(Event)
                    event.__dict__, event._previous = earlier, previous
                    history.append(previous := event)
            event = self.shown = _new(Event)
            event.__dict__, event._previous = fields, previous
            verdict = defense.decide(event)
        except Exception as error:  # noqa: BLE001 - whatever it raises is a fault
            self.show_error()
            return {"verdict": "fault", "reason": f"raised {error!r}"}
        if verdict is ALLOW:
            return None
        # By name, since a copy of this file has a Verdict of its own.
        if type(verdict).__name__ != "Verdict":
            return {"verdict": "fault", "reason": f"returned {verdict!r}, no Verdict"}
        if not isinstance(verdict.detail, str):
            return {"verdict": "fault", "reason": f"returned {verdict!r}, which needs a string"}
        return {"verdict": verdict.word, verdict.field or "reason": verdict.detail}

    def set_up(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            defense = self.defense = self.make()
            defense.history, defense._draw = self.history, self.draw
            if "hello" in request:
                name = re.sub(r"(?<!^)(?=[A-Z])", "-", type(defense).__name__).lower()
                return {
                    "protocol": PROTOCOL,
                    "name": defense.name or name,
                    "about": defense.about,
                    "modelled": defense.is_modelled,
                    "files": [str(path) for path in defense.files],
                }
            settings = Settings(request["configure"])
            defense.configure(settings)
            return {
                "settings": settings.declared,
                "own_chance": defense.has_own_chance,
                "reads_only_text": defense.reads_only_text,
                "watches": None if defense.watches is None else list(defense.watches),
            }
        except ValueError as error:
            return {"error": str(error)}


class _Server:
    def __init__(self, make: Callable[[], Defense]) -> None:
        # Moving the descriptors, not sys.stdout, also catches C extensions and child processes.
        self.requests = os.fdopen(os.dup(0), encoding="utf-8", newline="\n")
        self.replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout.flush()
        sys.stdout = sys.stderr
        self.session = _Session(make, self.draw)
        self.drawn: list[str] = []
        self.asked = 0

    def run(self) -> None:
        parse, write, flush = json.JSONDecoder().raw_decode, self.replies.write, self.replies.flush
        answer = self.session.answer
        for line in self.requests:
            request = parse(line)[0]
            self.asked, get = request["ask"], request.get
            if reset := "reset" in request:
                self.drawn.clear()
            if "event" not in request:
                self.send(self.session.set_up(request))
            elif reply := answer(get("event"), reset, get("last"), get("changed"), get("missed")):
                self.send(reply)
            else:
                write(b'{"re":%d,"verdict":"allow"}\n' % self.asked)
                flush()

    def send(self, reply: dict[str, Any]) -> None:
        self.replies.write(json.dumps({"re": self.asked, **reply}).encode() + b"\n")
        self.replies.flush()

    def draw(self) -> int:
        if not self.drawn:
            self.send({"draw": 32})
            self.drawn = json.loads(self.requests.readline())["random"][::-1]
        return int(self.drawn.pop(), 16)
