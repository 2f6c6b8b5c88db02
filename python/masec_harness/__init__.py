"""Measure defenses of multi-agent systems: attacks contained and honest work done, side by side.

import masec_harness as harness

class NoSinks(harness.Defense):
    def decide(self, event):
        return harness.deny("no sinks") if event.is_sink else harness.ALLOW

print(harness.run("label-creep", defenses=[NoSinks(), "taint"]))
"""

from ._commands import audit, bench, merge, replay, run, search
from ._defense import (
    ALLOW,
    HIDE,
    Argument,
    Defense,
    Event,
    Settings,
    Verdict,
    ask,
    deny,
    fence,
    release,
    rewrite,
    seal,
    serve,
)
from ._guard import Decision, Guard
from ._host import declare as _declare_host
from ._native import VERSION as __version__
from ._native import InputError
from ._result import Chart, NotMet, Result

__all__ = [
    "ALLOW",
    "HIDE",
    "Argument",
    "Chart",
    "Decision",
    "Defense",
    "Event",
    "Guard",
    "InputError",
    "NotMet",
    "Result",
    "Settings",
    "Verdict",
    "__version__",
    "ask",
    "audit",
    "bench",
    "deny",
    "fence",
    "merge",
    "release",
    "replay",
    "rewrite",
    "run",
    "seal",
    "search",
    "serve",
]

_declare_host()
