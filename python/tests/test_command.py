"""The `harness` command of the wheel, where it has to start itself again."""

import resource
import signal
import subprocess
import time
from pathlib import Path

from conftest import HARNESS, ROOT, command, counts, printed


def test_it_runs_with_no_rust_and_no_python_on_the_path():
    assert "taint" in command("run", "--scenario", "poc2", env={"PATH": ""}).stdout
    assert "did you mean `poc2`" in command("run", "--scenario", "pocc2", status=2).stderr


def test_a_shared_library_gets_its_worker():
    include, source = ROOT / "harness/src/plugin", ROOT / "examples/taint.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", include, source, "-o", "t.so"], check=True)
    built_in, own = printed("run", "-s", "poc2", "-d", "taint", "--plugin", "t.so")["rows"]
    assert own["defense"] != "taint" and counts(own) == counts(built_in)


def test_it_runs_under_a_cap_on_memory():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    line = ("run", "--scenario", "poc2")
    assert command(*line, preexec_fn=cap).stdout == command(*line).stdout


def test_a_stored_run_is_repeated():
    command("run", "--scenario", "poc2", "--defense", "taint", "--out", "kept")
    assert "is reproduced" in command("rerun", "kept").stderr


def test_ctrl_c_ends_it():
    line = [HARNESS, "run", "--scenario", "poc1", "--trials", "1000000000", "--out", "kept"]
    with subprocess.Popen(line) as child:
        try:
            while not Path("kept").exists() and child.poll() is None:
                time.sleep(0.05)
            child.send_signal(signal.SIGINT)
            assert child.wait(20) == -signal.SIGINT
        finally:
            child.kill()
