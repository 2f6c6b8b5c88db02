"""Taint as a Python program.

PYTHONPATH=python harness run --scenario poc1 --exec 'python3 examples/taint.py'
"""

from harness_defense import ALLOW, Defense, Event, Verdict, deny, serve


class TaintPython(Defense):
    watches = ("call",)

    def decide(self, event: Event) -> Verdict:
        if event.is_sink and event.untrusted:
            return deny("untrusted text may not reach a sink")
        return ALLOW


if __name__ == "__main__":
    serve(TaintPython)
