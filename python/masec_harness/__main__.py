"""The `harness` command."""

import signal
import sys

from masec_harness import _native


def main() -> None:
    # Python would only take note of Ctrl-C, and act on it once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main())


if __name__ == "__main__":
    main()
