"""The engine's process, and everything that it starts."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

# It waits on a pipe that only we hold, so it ends the group even if we are killed outright.
_WATCHDOG = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"]


class Engine:
    """It has the proxy's whole environment and its stderr. Raises OSError if it cannot start."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0)
        try:
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=self._watchdog.pid)
        except OSError:
            self.kill()
            raise

    def send(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group that holds only zombies
            os.killpg(self._watchdog.pid, number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self._watchdog.wait()

    @property
    def status(self) -> int:
        """As a shell would give it."""
        code = self.process.wait()
        return code if code >= 0 else 128 - code
