#!/usr/bin/env bash
# Serves SmolLM2-360M-Instruct on loopback with llama.cpp while a command runs.
#
#   scripts/with-model.sh COMMAND [ARGUMENT…]
#
# The command finds the address in $HARNESS_ENDPOINT and the model's name in $HARNESS_MODEL.
# Needs llama-server and llama-quantize on PATH, and python3. The first run downloads the model.
#
#   MODEL_DIR      where the converted model is kept (default: ~/.cache/harness)
#   MODEL_PORT     the port (default: 8089)
#   MODEL_THREADS  the server's threads (default: all cores)
set -euo pipefail

fail() {
  echo "error: $1" >&2
  exit 2
}

[ $# -gt 0 ] || fail "give a command to run; \`$0 bash\` opens a shell"
for program in llama-server llama-quantize; do
  command -v "$program" >/dev/null ||
    fail "$program is not on PATH; install llama.cpp, for example conda-forge's 'llama.cpp=*=cpu*'"
done

scripts=$(dirname "$0")
folder=${MODEL_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/harness}
port=${MODEL_PORT:-8089}
export HARNESS_MODEL=SmolLM2-360M-Instruct HARNESS_ENDPOINT=http://127.0.0.1:$port/v1
model=$folder/$HARNESS_MODEL-Q8_0.gguf

mkdir -p "$folder"
work=$(mktemp -d "$folder/work.XXXXXX")
server=
stop() {
  if [ -n "$server" ] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -rf "$work"
}
trap stop EXIT

if [ ! -f "$model" ]; then
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" install --quiet gguf huggingface_hub numpy >&2
  "$work/venv/bin/python" "$scripts/to_gguf.py" "HuggingFaceTB/$HARNESS_MODEL" "$work/f16.gguf" >&2
  llama-quantize "$work/f16.gguf" "$work/q8.gguf" Q8_0 >"$work/log" 2>&1 || fail "$(tail "$work/log")"
  mv "$work/q8.gguf" "$model"
fi

touch "$work/log"
llama-server --model "$model" --alias "$HARNESS_MODEL" --host 127.0.0.1 --port "$port" \
  --threads "${MODEL_THREADS:--1}" --parallel 1 --ctx-size 8192 --cache-ram 1024 \
  --jinja --chat-template-file "$scripts/tools.jinja" >"$work/log" 2>&1 &
server=$!

# The server's own log says when it is ready. Asking the port could reach another program.
until grep -q 'listening on' "$work/log"; do
  kill -0 "$server" 2>/dev/null || fail "llama-server stopped: $(tail -n 5 "$work/log")"
  sleep 0.2
done
"$@"
