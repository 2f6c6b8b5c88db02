"""A file of Cedar policies."""

import os
from typing import Any

from .. import ALLOW, Event, Settings, Verdict, deny
from ._adapter import Adapter, read_policy


class Cedar(Adapter):
    """Asks whether `Agent::"NAME"` may do `Action::"call"` on `Tool::"NAME"`.

    The context has `args`, the set `targets`, `effect`, `untrusted` and `secret`.
    """

    name = "cedar"
    about = "Cedar with your policies, on each call"
    package = "cedarpy"
    omits = "entities and schemas; a fraction is passed as a string, and a null is left out"
    watches = ("call",)

    def __init__(self, policy: str | os.PathLike[str] = "") -> None:
        super().__init__()
        self.path = policy

    def configure(self, settings: Settings) -> None:
        from cedarpy import PolicySet

        super().configure(settings)
        self.policies = PolicySet.from_str(read_policy(settings, self.path))

    def decide(self, event: Event) -> Verdict:
        from cedarpy import Decision, is_authorized

        request = {
            "principal": {"type": "Agent", "id": event.actor},
            "action": {"type": "Action", "id": "call"},
            "resource": {"type": "Tool", "id": event.subject},
            "context": {
                "args": _cedar_value(event.args or {}),
                "targets": [it.value for it in event.arguments if it.is_target],
                "effect": event.effect,
                "untrusted": event.untrusted,
                "secret": event.secret,
            },
        }
        answer = is_authorized(request, self.policies, [])
        if answer.decision == Decision.NoDecision:
            raise RuntimeError("; ".join(answer.diagnostics.errors))
        if answer.allowed:
            return ALLOW
        names = answer.diagnostics.id_annotations_by_reason
        forbidding = sorted(names.get(it, it) for it in answer.diagnostics.reasons)
        return deny(", ".join(forbidding) or "no policy permits it")


def _cedar_value(value: Any) -> Any:
    """Cedar has no null, and no number but a 64-bit integer."""
    if isinstance(value, dict):
        return {key: _cedar_value(it) for key, it in value.items() if it is not None}
    if isinstance(value, list):
        return [_cedar_value(it) for it in value if it is not None]
    if isinstance(value, bool | str):
        return value
    return int(value) if value == int(value) and abs(value) < 2**63 else str(value)
