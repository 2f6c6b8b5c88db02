#!/usr/bin/env bash
# Runs every `sh` block of docs/tutorial.md in an empty folder, with the harness on the path.
set -euo pipefail

page=$(cd "$(dirname "$0")/.." && pwd)/docs/tutorial.md
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page" >"$work/steps.sh"
grep -q '^harness run' "$work/steps.sh"
cd "$work"
env -u CARGO_TARGET_DIR bash -eux steps.sh
