"""Tells the compiled command how to start itself again, since its executable is Python's."""

import sys
from pathlib import Path

from . import _native


def declare() -> None:
    script = Path(__file__).with_name("__main__.py")
    _native.declare_host(_native.__file__, sys.executable or "python3", script, sys.argv[1:])
