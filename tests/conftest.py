import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.processes import Processes
from tests.support.rig import CLAUDE

settings.register_profile("quick", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.register_profile("long", parent=settings.get_profile("quick"), derandomize=False, max_examples=20_000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    """A claude that only knows its flag, so that doctor never runs the caller's own."""
    claude = tmp_path_factory.mktemp("bin") / "claude"
    claude.write_text("#!/bin/sh\necho --include-partial-messages\n")
    claude.chmod(0o755)
    return claude.parent


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch, stand_ins):
    """Every test has a state folder of its own, and none of the caller's settings."""
    for name in list(os.environ):
        if name.startswith(("WORLDOS_", "ANTHROPIC_", "CLAUDE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{stand_ins}:{Path(sys.executable).parent}", prepend=os.pathsep)
    monkeypatch.setenv("WORLDOS_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def processes():
    with Processes() as started:
        yield started


@pytest.fixture
def real_cli():
    if not CLAUDE.exists():
        pytest.skip("needs the claude CLI: run `make npm` (npm installs the pinned version)")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("NO_SKIPS"):
        print("\nNO_SKIPS is set, and some tests were skipped.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
