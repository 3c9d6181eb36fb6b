# shellcheck shell=bash
# The worldos-tap shell kit, for bash 3.2 and later. Keep a copy beside your wrapper:
#
#   . tap.sh
#   worldos_tap_submit                  # when the player acts
#   worldos_tap claude -p "$prompt" --output-format stream-json --verbose > "$out"    # each attempt
#
# With worldos-tap not installed, or streaming off, these two change nothing.

_worldos_tap_installed() {
  command -v worldos-tap >/dev/null 2>&1
}

# worldos_tap_submit [BEAT [cold-open]]
# Starts the beat's clock, numbers it, and clears the last beat's sidecar. It exports what it learns, so call it in the
# wrapper's own shell and not inside $(...).
worldos_tap_submit() {
  local now="${EPOCHREALTIME:-}" stamp
  _worldos_tap_installed || return 0
  if [ -n "${_worldos_tap_beat:-}" ]; then
    unset WORLDOS_BEAT WORLDOS_BEAT_TYPE WORLDOS_BEAT_SUBMIT_TS # ours, and now stale
  fi
  stamp=$(WORLDOS_BEAT_SUBMIT_TS="$now" worldos-tap shell --submit="${_worldos_tap_beat:-0}" \
    --beat="${1:-}" --beat-type="${2:-}" </dev/null) || return 0
  _worldos_tap_beat=${stamp%% *}
  stamp=${stamp#* }
  export WORLDOS_BEAT="$_worldos_tap_beat" WORLDOS_BEAT_TYPE="${stamp% *}" WORLDOS_BEAT_SUBMIT_TS="${stamp#* }"
}

# worldos_tap CMD...
# Runs a command or function with its stdout through the tap, and returns the command's own status.
worldos_tap() {
  # A function called from here can see our locals, hence the long name.
  local _worldos_tap_marker
  if [ "$#" -eq 0 ]; then
    echo "worldos_tap: give it a command to run" >&2
    return 2
  fi
  if _worldos_tap_installed && worldos-tap shell --is-on </dev/null >/dev/null &&
    _worldos_tap_marker=$(mktemp "${TMPDIR:-/tmp}/worldos-tap.XXXXXX"); then
    (
      set -o pipefail
      # The tap outlives Ctrl-C. Unless this shell dies of it as the command did, bash would carry on with the wrapper.
      trap '[ "$?" -ne 130 ] || exec sh -c "kill -INT \$\$"' INT
      (_worldos_tap_run "$@") | _worldos_tap_read
    )
  else
    "$@"
  fi
}

# The marker goes when the command ends. That tells the tap not to wait for children that still hold the pipe.
_worldos_tap_run() {
  trap 'rm -f "$_worldos_tap_marker"' EXIT
  export CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING="${CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING:-1}"
  _worldos_tap_add_flag "$@"
  ("${_worldos_tap_argv[@]}") # in a subshell of its own, where its traps cannot replace ours
}

# The flag goes last, unless claude's options are ended by a "--".
_worldos_tap_add_flag() {
  local word flag=--include-partial-messages in_options=
  _worldos_tap_argv=()
  for word; do
    case $word in
      --include-partial-messages) flag= ;;
      --output-format | --output-format=*) in_options=1 ;;
      --) if [ -n "$in_options" ] && [ -n "$flag" ]; then _worldos_tap_argv+=("$flag") && flag=; fi ;;
    esac
    _worldos_tap_argv+=("$word")
  done
  if [ -n "$flag" ]; then _worldos_tap_argv+=("$flag"); fi
}

# If the tap is killed, a new one takes over the same pipe, and failing that a plain copy. The CLI would not notice that
# nobody was reading.
_worldos_tap_read() {
  worldos-tap --while-exists "$_worldos_tap_marker" ||
    { [ "$?" -eq 137 ] && worldos-tap --while-exists "$_worldos_tap_marker"; } ||
    worldos-tap --while-exists "$_worldos_tap_marker" --beats off ||
    cat || true
}

# worldos_tap_result FILE
# Prints the last result row in a transcript, or nothing. Unlike `jq -s`, it finds one beside a torn line, or glued to
# the end of one, which is what a killed tap can leave. It needs jq.
worldos_tap_result() {
  jq -cnR '
    def rows: split("{\"") as $parts | range(1; $parts | length) | "{\"" + ($parts[.:] | join("{\"")) | fromjson?;
    last(inputs | select(test("\"type\": ?\"result\"")) | first(rows) | select(.type == "result")) // empty
  ' "$1"
}
