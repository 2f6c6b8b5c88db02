"""Runs long work on a thread of its own, so that this one can show progress and hear Ctrl-C."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from . import _native

Done = TypeVar("Done")

_REDRAW_SECONDS = 0.25
#: How long an interrupt waits for the episode in play. A defense may hang in it.
_GRACE_SECONDS = 2.0


def watch(work: Callable[[_native.Progress], Done], show: bool | None) -> Done:
    """By default, progress shows on a terminal and in a notebook."""
    if show is None:
        show = sys.stderr.isatty() or "ipykernel" in sys.modules
    progress = _native.Progress()
    outcome: Future[Done] = Future()
    ended = threading.Event()

    def run() -> None:
        try:
            outcome.set_result(work(progress))
        except BaseException as error:  # noqa: BLE001 - raised again by the caller's thread
            outcome.set_exception(error)
        ended.set()

    line = ""
    try:
        threading.Thread(target=run, name="harness", daemon=True).start()
        while not ended.wait(_REDRAW_SECONDS):
            if show:
                line = "{:,}/{:,} episodes".format(*progress.episodes())
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
    except BaseException:
        progress.cancel()
        ended.wait(_GRACE_SECONDS)
        raise
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
    return outcome.result()
