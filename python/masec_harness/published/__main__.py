"""Serves a published defense to `--exec`: `python -m masec_harness.published fides`."""

import argparse

from masec_harness import published, serve

adapters = {getattr(published, it).name: getattr(published, it) for it in published.__all__}
parser = argparse.ArgumentParser(prog="python -m masec_harness.published")
parser.add_argument("defense", choices=adapters)
serve(adapters[parser.parse_args().defense])
