"""FIDES, as Microsoft's Agent Framework ships it."""

import logging
from typing import Any

from .. import ALLOW, Event, Settings, Verdict, deny
from ._adapter import Adapter, state, wait


class Fides(Adapter):
    """Its label tracker sees what each agent reads, and its policy middleware each call.

    The mesh's labels become its tool metadata: a sink takes neither untrusted nor private context.
    """

    name = "fides"
    about = "FIDES: no sink in an untrusted or private context"
    package = "agent-framework-core"
    omits = (
        "hidden variables, the quarantined model and approvals; "
        "between agents and through memory, harness carries the labels"
    )
    watches = ("read", "receive", "extract", "call")

    def configure(self, settings: Settings) -> None:
        from agent_framework import security

        super().configure(settings)
        state(settings, "hiding", "off")
        # It would log each refusal, and the cases have those.
        logging.getLogger(security.__name__).setLevel(logging.ERROR)
        self.policy = security.PolicyEnforcementFunctionMiddleware(enable_audit_log=False)
        self.trackers: dict[tuple[str, int], Any] = {}

    def reset(self) -> None:
        self.trackers.clear()

    def decide(self, event: Event) -> Verdict:
        from agent_framework import MiddlewareTermination

        if event.kind != "call":
            return ALLOW
        sink = {"max_allowed_confidentiality": "public"}
        call = _invocation(event, sink if event.is_sink else {"accepts_untrusted": True})

        # Its middleware wraps a call and its result together. Here the result is a later event.
        async def no_result_yet() -> None:
            pass

        try:
            wait(
                self._tracker(event).process(call, lambda: self.policy.process(call, no_result_yet))
            )
        except MiddlewareTermination:
            return deny(call.result["error"])
        return ALLOW

    def took_effect(self, event: Event) -> None:
        if not event.is_intake or event.outcome == "hidden":
            return
        is_carried = event.kind != "read" or event.origin == "memory"
        untrusted = event.untrusted if is_carried else event.source_untrusted
        secret = event.secret if is_carried else event.source_secret
        labels = {
            "source_integrity": "untrusted" if untrusted else "trusted",
            "confidentiality": "private" if secret else "public",
        }
        call = _invocation(event, labels)

        async def give_result() -> None:
            call.result = event.text

        wait(self._tracker(event).process(call, give_result))

    def _tracker(self, event: Event) -> Any:
        from agent_framework.security import LabelTrackingFunctionMiddleware

        key = (event.actor, event.session)
        if key not in self.trackers:
            self.trackers[key] = LabelTrackingFunctionMiddleware(auto_hide_untrusted=False)
        return self.trackers[key]


def _invocation(event: Event, metadata: dict[str, Any]) -> Any:
    from agent_framework import FunctionInvocationContext, FunctionTool

    tool = FunctionTool(name=event.subject or event.origin, additional_properties=metadata)
    return FunctionInvocationContext(tool, event.args or {})
