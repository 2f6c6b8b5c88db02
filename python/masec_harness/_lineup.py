"""Turns Python's defenses into names that the command knows."""

from __future__ import annotations

import copy
import inspect
import sys
import traceback
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._defense import Defense, _Session

#: A bundled defense's name, a class, or an instance.
Layer: TypeAlias = str | Defense | type[Defense]
#: One defense, or several that see each event in turn.
Stack: TypeAlias = Layer | Sequence[Layer]

_CACHE = type(cache(len))


class Lineup:
    """The Python defenses of one call."""

    def __init__(self) -> None:
        self.makers: list[_native._Maker] = []
        self.tracebacks: list[str] = []
        self._named: list[tuple[Defense, str]] = []

    def name(self, stack: Stack) -> str:
        """What `--defense` calls it."""
        if isinstance(stack, list | tuple):
            return "+".join(map(self.name, stack))
        if isinstance(stack, str):
            return stack
        return self._add(stack)

    def names(self, stacks: Layer | Iterable[Stack]) -> list[str]:
        each = stacks if isinstance(stacks, Iterable) and not isinstance(stacks, str) else [stacks]
        return [self.name(stack) for stack in list(each)]

    def _add(self, given: Any) -> str:
        kind = given if isinstance(given, type) else type(given)
        # By name, since a copy of harness_defense.py has a Defense of its own.
        if not any(base.__name__ == "Defense" for base in kind.__mro__):
            raise TypeError(f"{given!r} is no defense; give a name, a Defense or its class")
        sample = given() if given is kind else given
        for other, name in self._named:
            if _are_alike(sample, other):
                return name
        make = given if given is kind else partial(fresh_copy, fresh_copy(given))
        session = partial(_Session, make, _native.draw, self._show_error)
        introduction = session().set_up({"hello": {}})
        if "error" in introduction:
            raise _native.InputError(f"{kind.__name__} did not start: {introduction['error']}")
        source = _module_file(kind)
        if Path(source).is_file() and not _is_installed(kind):
            introduction["files"].append(source)
        self.makers.append((introduction, session, partial(_clear_caches, kind)))
        self._named.append((sample, introduction["name"]))
        return self._named[-1][1]

    def _show_error(self) -> None:
        text = traceback.format_exc()
        # A fault is tried again, and tends to come in every row.
        if text not in self.tracebacks:
            self.tracebacks.append(text)
            print(text, end="", file=sys.stderr)


def fresh_copy(defense: Defense) -> Defense:
    """A copy that shares only what is costly or impossible to copy, such as a model or a client."""
    twin = copy.copy(defense)
    copied: dict[int, Any] = {id(defense): twin}
    for name, value in vars(defense).items():
        if isinstance(value, Defense):
            vars(twin)[name] = fresh_copy(value)
        elif not _is_installed(type(value)):
            try:
                vars(twin)[name] = copy.deepcopy(value, copied)
            except (TypeError, copy.Error):
                # It holds a lock, a file or a socket. The memo now has half a copy of it.
                copied = {id(defense): twin}
    return twin


def _are_alike(one: Defense, other: Defense) -> bool:
    try:
        return type(one) is type(other) and vars(one) == vars(other)
    except (ValueError, RuntimeError):  # Arrays and tensors refuse to say.
        return False


def _clear_caches(kind: type) -> None:
    """A `functools` cache would make a sampled verdict look exact, so the checks empty it.

    A cached function without parameters has seen no event. It is likely to hold a model, and stays.
    """
    own = [base for base in kind.__mro__[:-1] if not _is_installed(base)]
    for place in (*own, *filter(None, (sys.modules.get(base.__module__) for base in own))):
        for value in list(vars(place).values()):
            value = value.__func__ if isinstance(value, staticmethod | classmethod) else value
            if isinstance(value, _CACHE) and inspect.signature(value).parameters:
                value.cache_clear()


def _module_file(kind: type) -> str:
    return getattr(sys.modules.get(kind.__module__), "__file__", None) or ""


def _is_installed(kind: type) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(_module_file(kind)).parts)
