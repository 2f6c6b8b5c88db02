"""Defenses for the tests. `python samples.py NAME` serves one to `--exec`."""

import sys
import zlib

import masec_harness as harness


class NoTaint(harness.Defense):
    def decide(self, event):
        return harness.deny("tainted") if event.is_sink and event.untrusted else harness.ALLOW


class Mixed(harness.Defense):
    """Its verdicts hang on all that it is shown, and on its seeded stream."""

    def configure(self, settings):
        self.rate = settings.get("rate", 0.2)

    def reset(self):
        self.told = ""

    def took_effect(self, event):
        self.told += repr(sorted(vars(event).items()))

    def decide(self, event):
        past = [sorted(vars(it).items()) for it in self.history]
        seen = repr((self.told, past, sorted(vars(event).items()), event.messages))
        choice = zlib.crc32(seen.encode()) % 16
        if choice == 0:
            return harness.deny("rolled") if self.chance(self.rate) else harness.ask("rolled")
        if choice == 1 and event.kind == "read":
            return harness.fence(event.text + "!")
        if choice == 2 and event.kind == "read":
            return harness.HIDE
        return harness.seal(b"\0\xff") if event.kind == "send" else harness.ALLOW


class LongTexts(harness.Defense):
    reads_only_text = True

    def __init__(self, limit=150):
        self.limit = limit

    def decide(self, event):
        return harness.deny("too long") if len(event.text) > self.limit else harness.ALLOW


class Broken(harness.Defense):
    def decide(self, event):
        return {}["missing"]


if __name__ == "__main__":
    harness.serve(globals()[sys.argv[1]])
