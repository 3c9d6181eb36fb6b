"""The package, built and installed as a user would, runs the main job far from this checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import streams as s
from tests.support.processes import run, shown
from tests.support.rig import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation"]
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=needs_git)])
def test_an_installed_copy(source, tmp_path, state):
    clone, target = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(
        ROOT, clone, symlinks=True, ignore=shutil.ignore_patterns(".*", "node_modules", "__pycache__", "tests")
    )
    if source == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        script = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t"
        subprocess.run(script, shell=True, cwd=clone, check=True)
        requirement = f"git+{clone.as_uri()}"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", target, requirement], check=True)
    shutil.rmtree(clone)

    def installed(*arguments, input=b""):
        command = [sys.executable, "-S", target / "bin/worldos-tap", *arguments]  # -S: not the checkout's copy
        environment = os.environ | {"PYTHONPATH": str(target)}
        return subprocess.run(command, input=input, env=environment, cwd=tmp_path, capture_output=True).stdout

    beat = s.beat("Rain. A spine hook.")
    assert (installed(input=beat), shown(state)) == (beat, ["Rain. "])
    assert all(installed(command) == run(command).stdout != b"" for command in ("shell", "contract", "element"))
    for name in ("py.typed", "demo/beats/beats.json", "demo/page/demo.js", "viewer/page/index.html"):
        assert (target / "worldos_mcp_tap" / name).is_file()
