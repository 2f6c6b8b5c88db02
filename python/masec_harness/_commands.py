"""The subcommands that give rows. Each writes a command line, and the command does the rest.

Any option of a subcommand is a keyword: `trials=100` is `--trials 100`, `by_suite=True` is
`--by-suite`, a list repeats the option, and `set={"agents": [5, 10]}` is `--set agents=5,10`.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _native
from ._lineup import Layer, Lineup, Stack
from ._progress import watch
from ._result import NotMet, Result

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Defenses: TypeAlias = Layer | Iterable[Stack]

_NOT_OPTIONS = {
    "defense": "write `defenses`",
    "format": "use the result's `table(format)`",
    "plugin": "a shared library needs a process of its own, so run the `harness` command",
    "list": "it gives no rows, so run the `harness` command",
}


def run(scenario: Paths, defenses: Defenses = (), **options: Any) -> Result:
    """Measures defenses on bundled scenarios, files or folders, as `harness run` does."""
    return _call("run", [], defenses, {"scenario": scenario, **options})


def bench(defenses: Defenses = (), **options: Any) -> Result:
    """Ranks defenses on the benchmark, as `harness bench` does."""
    return _call("bench", [], defenses, options)


def replay(paths: Paths, defenses: Defenses = (), **options: Any) -> Result:
    """Measures defenses on recorded runs and traces, as `harness replay` does."""
    return _call("replay", paths, defenses, options)


def audit(paths: Paths, defenses: Defenses = (), **options: Any) -> Result:
    """Measures defenses on attacks written onto your honest traces, as `harness audit` does."""
    return _call("audit", paths, defenses, options)


def search(scenario: Paths, defenses: Defenses = (), **options: Any) -> Result:
    """Varies attacks and tasks until a defense fails, as `harness search` does."""
    return _call("search", [], defenses, {"scenario": scenario, **options})


def merge(folders: Paths, **options: Any) -> Result:
    """Joins the `out` folders of shards, or of different defenses' runs on the same cases."""
    return _call("merge", folders, (), options)


def _call(command: str, paths: Paths, defenses: Defenses, options: dict[str, Any]) -> Result:
    for name in options.keys() & _NOT_OPTIONS.keys():
        raise _native.InputError(f"`{name}` is no option here; {_NOT_OPTIONS[name]}")
    show_progress = options.pop("progress", None)
    lineup = Lineup()
    options["defense"] = ",".join(lineup.names(defenses)) or None
    if options.get("reference") is not None:
        options["reference"] = lineup.name(options["reference"])
    if lineup.makers and options.get("threads") is None:
        # Python runs one thread at a time, and handing over costs more than most verdicts.
        options["threads"] = 1
    line = [command, *(_path(os.fspath(path)) for path in _each(paths))]
    line += [word for name, value in options.items() for word in _option(name, value)]
    line += ["--format", "json"]

    call = watch(lambda progress: _native.Call(line, lineup.makers, progress), show_progress)
    status, _, messages = call.output()
    for message in messages:
        print(message, file=sys.stderr)
    result = Result(call, lineup.tracebacks, show_progress)
    if status and options.get("require"):
        raise NotMet([it for it in messages if it.startswith(("not met", "fault"))], result)
    return result


def _each(value: Any) -> list[Any]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_several else [value]


def _path(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _option(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [option] if value else []
    if isinstance(value, Mapping):
        value = [f"{key}={','.join(map(_setting, _each(it)))}" for key, it in value.items()]
    texts = map(str, _each(value))
    return [
        w for text in texts for w in ([f"{option}={text}"] if text[:1] == "-" else [option, text])
    ]


def _setting(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).replace(",", "\\,")
