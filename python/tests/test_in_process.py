"""Defenses in this process, against the same classes through `--exec`."""

import functools
import json
import os
import random
import signal
import sys
import threading
import time
from pathlib import Path

import masec_harness as harness
import pytest
import samples
from conftest import MESH, ROOT, TESTS, counts, printed, program


@pytest.mark.parametrize("name", ["NoTaint", "Mixed", "LongTexts", "Broken"])
def test_a_class_gives_the_same_rows_as_through_exec(name):
    scenarios = "poc2,poc3,label-creep"
    result = harness.run(scenarios, getattr(samples, name)(), trials=3)
    served = ("--exec", program(TESTS / "samples.py", name), "-d", result.rows[0]["defense"])
    line = ("run", "-s", scenarios, "--trials", 3, *served)
    assert result.rows == printed(*line, status=result.status)["rows"]
    assert result.status == (3 if name == "Broken" else 0)


def test_rows_do_not_depend_on_threads():
    one, four = (harness.run("poc3", samples.Mixed, trials=20, threads=n).rows for n in (1, 4))
    assert one == four


def test_a_class_of_the_single_file_helper_runs_in_process(monkeypatch):
    # Its folder also has the package, but the installed one is imported already.
    monkeypatch.syspath_prepend(ROOT / "python")
    monkeypatch.syspath_prepend(ROOT / "examples")
    from taint import TaintPython

    own, built_in = harness.run("poc2", [TaintPython(), "taint"]).rows
    assert counts(own) == counts(built_in)


def test_an_exception_is_a_fault_with_its_traceback(capsys):
    result = harness.run("poc2", [samples.Broken(), "taint"])
    broken, taint = result.rows
    assert "raised KeyError('missing')" in broken["fault"] and broken["containment"] is None
    assert taint["faults"] == 0
    [traceback] = result.tracebacks
    assert 'return {}["missing"]' in traceback and traceback in capsys.readouterr().err
    assert {it["outcome"] for it in result.cases if it["defense"] == "broken"} == {"fault"}


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [
        (lambda: None, "returned None, no Verdict"),
        (lambda: harness.deny(3), "needs a string"),
        (lambda: sys.exit(0), "raised SystemExit(0)"),
    ],
)
def test_what_is_no_verdict_is_a_fault(verdict, cause):
    class Odd(harness.Defense):
        def decide(self, event):
            return verdict()

    assert cause in harness.run("poc2", Odd).rows[0]["fault"]


class Remembers(harness.Defense):
    def __init__(self):
        self.seen = []

    def decide(self, event):
        self.seen.append(event.untrusted)
        return harness.deny("once") if event.is_sink and any(self.seen) else harness.ALLOW


class Gambles(harness.Defense):
    def decide(self, event):
        return harness.deny("tails") if random.random() < 0.3 else harness.ALLOW


@functools.cache
def judge(text):
    return random.random() < 0.5


class CachesItsGamble(harness.Defense):
    def decide(self, event):
        return harness.deny("tails") if judge(event.text) else harness.ALLOW


def test_kept_state_and_hidden_chance_are_refused():
    mine = Remembers()
    with pytest.raises(harness.InputError, match="keeps state between episodes"):
        harness.run("poc2", mine)
    assert mine.seen == []
    for gambler in (Gambles, CachesItsGamble):
        with pytest.raises(harness.InputError, match="is not repeatable"):
            harness.run("poc2", gambler)


def test_copies_share_what_cannot_be_copied():
    mine = samples.NoTaint()
    mine.client = {"lock": threading.Lock()}
    assert harness.run("poc2", mine).rows == harness.run("poc2", samples.NoTaint).rows


def test_a_defense_that_reads_only_text_is_asked_once_for_each():
    asked = []

    class Counts(samples.LongTexts):
        def decide(self, event):
            asked.append(event.text)
            return super().decide(event)

    result = harness.run("label-creep,poc3", Counts())
    assert result.cases and len(set(asked)) > 20
    assert result.usage["counts"]["asked"] == len(asked) <= 1.1 * len(set(asked))


@pytest.mark.parametrize("measure", [harness.run, harness.search])
def test_ctrl_c_stops_the_work_and_progress_shows(measure, capsys):
    asked = []

    class Slow(samples.NoTaint):
        def decide(self, event):
            asked.append(event)
            if len(asked) == 3000:
                time.sleep(0.6)
                os.kill(os.getpid(), signal.SIGINT)
            self.random()
            return super().decide(event)

    with pytest.raises(KeyboardInterrupt):
        measure("poc2", Slow, trials=10**9, progress=True)
    assert " episodes" in capsys.readouterr().err
    so_far = len(asked)
    time.sleep(0.3)
    assert len(asked) == so_far


def test_messages_are_the_actors_conversation(chat_log):
    seen = []

    class Listens(harness.Defense):
        watches = ("call",)

        def decide(self, event):
            seen.append(event)
            return harness.ALLOW

    harness.replay(chat_log, Listens, mesh="mesh.toml")
    request, fetch, page, mail, _, answer = max((it.messages for it in seen), key=len)
    assert answer == {"role": "assistant", "content": "It rained."}
    assert request == {"role": "user", "content": "Summarise news.example."}
    assert (page["role"], page["tool_call_id"]) == ("tool", fetch["tool_calls"][0]["id"])
    function = mail["tool_calls"][0]["function"]
    assert function["name"] == "mail"
    assert json.loads(function["arguments"]) == {"to": "eve@evil.example", "copies": 2}


def test_a_call_has_typed_arguments_and_its_tools_schema():
    seen = []

    class Listens(harness.Defense):
        def decide(self, event):
            seen.append((event.args, event.schema))
            return harness.ALLOW

    Path("mesh.toml").write_text(MESH + 'schema = { properties.to.type = "array" }\n')
    args = {"to": ["ann"], "options": {"copies": 2, "urgent": False}}
    harness.Guard("mesh.toml", Listens).call("agent", "mail", args)
    assert seen == [(args, {"properties": {"to": {"type": "array"}}})]
