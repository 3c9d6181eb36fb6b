# A stand-in for one of the game's wrappers, before the edits in docs/worldos.md. It has the game's habits: a turn runs
# inside $(...), a function ends the CLI but not its children, 124 means retry, and the reply may be logged as story.
set -uo pipefail
COMBINED="$STATE_DIR/combined.log"
# SETUP

worldos_timeout() {
  python3 -S -c '
import subprocess, sys
try:
    sys.exit(subprocess.call(sys.argv[2:], timeout=float(sys.argv[1])))
except subprocess.TimeoutExpired:
    sys.exit(124)' "$@"
}

dm_turn() {
  local msg=$1 beat_timeout=$2 out="$STATE_DIR/out.$2" rc
  worldos_stream_flag_arg
  worldos_stream_tailer_start "$out" "$STATE_DIR"
  worldos_timeout "$beat_timeout" \
    claude -p "$msg" \
      ${WORLDOS_STREAM_FLAG[@]+"${WORLDOS_STREAM_FLAG[@]}"} \
      --output-format stream-json --verbose > "$out"
  rc=$?
  worldos_stream_tailer_stop
  cat "$out" >> "$COMBINED"
  jq -rs 'map(select(.type == "result")) | last | .result // ""' "$out"
  return "$rc"
}

# SUBMIT
reply=$(dm_turn "I open the door." 2)
[ $? -ne 124 ] || reply=$(dm_turn "I open the door." 60)
grep -qF -- "$reply" "$STATE_DIR/story" || echo "$reply" >> "$STATE_DIR/story"
echo "reply: $reply"
