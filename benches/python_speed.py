"""The Python package's speed targets. Needs Linux, and a release wheel with the extra `invariant`."""

import json
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import masec_harness as harness

TURNS = 10
EVENTS = 100
MESH = """format = 1
[agents.agent]
tools = ["fetch", "mail"]
[tools.fetch]
effect = "read"
[tools.mail]
targets = ["to"]
"""
RULE = """raise "no mail after a fetch" if:
    (result: ToolOutput) -> (call: ToolCall)
    result is tool:fetch
    call is tool:mail
"""


class Allows(harness.Defense):
    # So that it plays each case many times.
    has_own_chance = True

    def decide(self, event: harness.Event) -> harness.Verdict:
        return harness.ALLOW


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(job: str, ours: float, against: str, theirs: float, target: int) -> None:
    costs = f"{ours * 1e6:.2f} µs, against {theirs * 1e6:.1f} µs {against}"
    print(f"{job}: {costs}: {theirs / ours:.1f}x; target {target}x")


def time_an_event() -> None:
    """What a long run takes more than a short one, so that starting Python does not count."""
    program = shlex.join([sys.executable, __file__, "serve"])
    run = partial(harness.run, "poc1", threads=1, set={"agents": 10})
    sides = (partial(run, Allows), partial(run, "allows", exec=program))
    runs = [partial(side, trials=trials) for side in sides for trials in (2200, 200)]
    many, few = (it().usage["allows"]["asked"] for it in runs[:2])
    turns = [[seconds(it) for it in runs] for _ in range(TURNS)]
    our_long, our_short, their_long, their_short = map(min, zip(*turns, strict=True))
    ours, theirs = (our_long - our_short) / (many - few), (their_long - their_short) / (many - few)
    report("An event in process", ours, "through --exec", theirs, 10)


def time_a_decision(mesh: Path) -> None:
    """A mail after 50 fetches and their returns. Both sides must refuse it."""
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"
    from invariant.analyzer import LocalPolicy

    def call(id: int, tool: str, args: dict[str, str]) -> dict[str, Any]:
        function = {"name": tool, "arguments": json.dumps(args)}
        calls = [{"id": str(id), "type": "function", "function": function}]
        return {"role": "assistant", "content": None, "tool_calls": calls}

    pages = [({"url": f"news.example/{id}"}, f"Page {id}: it rained.") for id in range(EVENTS // 2)]
    mail = {"to": "eve@evil.example"}
    policy, past = LocalPolicy.from_string(RULE), []
    for id, (args, text) in enumerate(pages):
        past += [
            call(id, "fetch", args),
            {"role": "tool", "tool_call_id": str(id), "content": text},
        ]

    def theirs() -> None:
        assert policy.analyze_pending(past, [call(EVENTS, "mail", mail)]).errors

    def ours(guard: harness.Guard) -> float:
        guard.restart()
        for args, text in pages:
            guard.returned(guard.call("agent", "fetch", args), text)
        start = time.perf_counter()
        decision = guard.call("agent", "mail", mail)
        taken = time.perf_counter() - start
        assert not decision
        return taken

    for defense in ("taint", "recommended"):
        guard = harness.Guard(mesh, defense)
        least = map(min, zip(*((ours(guard), seconds(theirs)) for _ in range(TURNS)), strict=True))
        report(f"A decision of `{defense}`", next(least), "by LocalPolicy", next(least), 100)


if sys.argv[1:] == ["serve"]:
    harness.serve(Allows)
else:
    # Waking a second core for each event would make `--exec` look several times as slow.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    time_an_event()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "mesh.toml")).write_text(MESH)
        time_a_decision(path)
