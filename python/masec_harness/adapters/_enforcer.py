"""Takes steps on a guard, and says what to go on with."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any

from .._guard import Decision, Guard

LOGGER = logging.getLogger("masec_harness")


class Enforcer:
    """A guard whose every failure is a denial, or in shadow mode one that allows every step."""

    def __init__(self, guard: Guard, shadow: bool) -> None:
        self._guard, self.shadow = guard, shadow
        self.denials: list[Decision] = []

    def take(self, agent: str, action: str, **fields: Any) -> Decision:
        try:
            decision = self._guard._take(agent, action, **fields)
        except Exception as error:  # noqa: BLE001 - such as an argument that is not JSON
            fault = {"layer": "guard", "cause": repr(error)}
            decision = Decision(agent, -1, "denied", "", None, None, [], fault, *fault.values())
        if not decision:
            self.denials.append(decision)
        if decision.outcome != "allowed":
            LOGGER.log(
                logging.INFO if decision else logging.WARNING,
                "%s of %r %s %s by %s: %r",
                f"{action} {fields['tool']!r}" if "tool" in fields else action,
                agent,
                "would be" if self.shadow else "is",
                decision.outcome,
                decision.layer,
                decision.reason,
            )
        if not self.shadow:
            return decision
        text, arguments = fields.get("text", ""), fields.get("arguments")
        return replace(decision, outcome="allowed", text=text, arguments=arguments)

    def log(self) -> dict[str, Any]:
        log = self._guard.log()
        if self.shadow:
            # Replay takes a text with the outcome `denied` or `hidden` for one that nobody read.
            for step in log["guard_steps"]:
                step.pop("outcome", None)
        return log
