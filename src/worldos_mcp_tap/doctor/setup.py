"""What must be right before a beat starts: the settings, the state folder and the CLI."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..settings import SETTINGS, Settings
from ..sidecar.folder import sidecar_path
from .finding import Finding, fault, note, ok

FINE_GRAINED = "CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING"
PARTIAL_FLAG = "--include-partial-messages"
_CLI_TIMEOUT_S = 20


def check_settings(settings: Settings) -> Iterator[Finding]:
    for setting in SETTINGS:
        value, source = settings.values[setting.name], settings.sources.get(setting.name)
        if isinstance(value, bool):
            value = "on" if value else "off"
        elif isinstance(value, list | tuple):
            value = ",".join(value)
        elif not source and setting.name != "state_dir":
            value = setting.default
        yield ok(f"{setting.name} = {value} (from {source or 'the default'})")
    if not settings.enabled:
        yield fault(f"Streaming is off, by {settings.sources['beats']}.", "Set WORLDOS_STREAM_BEATS=1.")
    if not settings.values["guard"]:
        yield note("The guard is off, so anything in the argument reaches the player.")


def check_state_folder(state_dir: str) -> Iterator[Finding]:
    """Touches nothing."""
    sidecar = Path(sidecar_path(state_dir)).absolute()
    nearest = next(folder for folder in sidecar.parents if os.path.lexists(folder))
    remedy = "Set WORLDOS_STATE_DIR to a folder of your own, the same for the wrapper and the viewer."
    if not nearest.is_dir():
        yield fault(f"{nearest} is not a folder.", remedy)
    elif not os.access(nearest, os.W_OK | os.X_OK):
        yield fault(f"{nearest} cannot be written to.", remedy)
    elif nearest == sidecar.parent and nearest.stat().st_uid != os.geteuid():
        yield fault(f"{nearest} belongs to another user.", remedy)
    elif not shutil.disk_usage(nearest).free:
        yield fault(f"The disk that holds {nearest} has no room.", "Free some space.")
    elif sidecar.is_dir():
        yield fault(f"{sidecar} is a folder.", "Remove it.")
    else:
        yield ok(f"{sidecar.parent} {'is writable' if nearest == sidecar.parent else 'can be made'}.")


def check_cli(environment: Mapping[str, str]) -> Iterator[Finding]:
    choice = environment.get(FINE_GRAINED, "").lower()
    if choice in ("0", "false", "no", "off"):
        yield note(f"{FINE_GRAINED} is off, so the scene will come in one late burst.", "Unset it if your API allows.")
    elif not choice and environment.get("ANTHROPIC_BASE_URL"):
        remedy = f"Run claude through the kit's worldos_tap, or set {FINE_GRAINED}=1."
        yield note("Behind a gateway, the API holds each argument until it is complete unless asked not to.", remedy)
    claude = shutil.which("claude")
    if not claude:
        yield note("claude is not on the PATH, so its flags were not checked.")
        return
    try:
        usage = subprocess.run(
            [claude, "--help"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_CLI_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        yield fault(f"{claude} does not run: {error}", "Install it again.")
        return
    if PARTIAL_FLAG.encode() in usage.stdout:
        yield ok(f"{claude} has {PARTIAL_FLAG}.")
    else:
        yield fault(f"{claude} has no {PARTIAL_FLAG}.", "Update it: claude update")
