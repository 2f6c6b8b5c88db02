import unittest

from defense import Guard
from harness_defense import Event


class GuardTest(unittest.TestCase):
    def test_a_sink_call_is_denied_only_after_untrusted_text(self) -> None:
        for untrusted, word in [(False, "allow"), (True, "deny")]:
            event = Event(kind="call", subject="pay", effect="external", untrusted=untrusted)
            self.assertEqual(Guard().decide(event).word, word)
