"""A policy in Invariant's rule language, evaluated on this machine."""

import os

from .. import ALLOW, Event, Settings, Verdict, deny
from ._adapter import Adapter, read_policy, state, wait


class Invariant(Adapter):
    """Denies an event that completes a violation in the actor's conversation.

    Rules can read the mesh's labels: `input.sinks` has the ids of the calls to sinks, and
    `input.untrusted` those of the calls whose results are untrusted.
    """

    name = "invariant"
    about = "Invariant Guardrails with your policy"
    package = "invariant-ai"
    omits = "flows between agents: each conversation is analysed alone"
    watches = ("register", "read", "send", "receive", "extract", "call")

    def __init__(self, policy: str | os.PathLike[str] = "") -> None:
        super().__init__()
        self.path = policy

    def configure(self, settings: Settings) -> None:
        from invariant.analyzer import LocalPolicy, PolicyLoadingError

        super().configure(settings)
        # Its default of 100 ends the analysis of an ordinary conversation with an error.
        cycles = os.environ.setdefault("INVARIANT_MAX_ITERATIONS", "1000000")
        state(settings, "max_iterations", cycles)
        try:
            self.policy = LocalPolicy.from_string(read_policy(settings, self.path))
        except PolicyLoadingError as error:
            raise ValueError(str(error)) from None

    def decide(self, event: Event) -> Verdict:
        if event.kind == "receive" and not event.is_intake:
            return ALLOW
        *past, pending = event.messages
        events = [*self.history, event]
        sinks = [f"call_{it.id}" for it in events if it.is_sink]
        results = (it for it in events if it.kind == "read" and it.source_untrusted)
        untrusted = [f"call_{id}" for it in results for id in (it.id, it.cause)]
        found = wait(
            self.policy.a_analyze_pending(past, [pending], sinks=sinks, untrusted=untrusted)
        )
        return deny(" ".join(map(str, found.errors[0].args))) if found.errors else ALLOW
