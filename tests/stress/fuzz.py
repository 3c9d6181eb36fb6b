"""FUZZ_SECONDS sets how long each target runs."""

import os
import subprocess
import sys

import pytest

from tests.support.rig import ROOT


@pytest.mark.parametrize(("target", "longest"), [("lines", 8000), ("arguments", 300), ("guard", 700)])
def test_fuzz(target, longest, tmp_path):
    options = [f"-max_total_time={os.environ.get('FUZZ_SECONDS', 600)}", f"-max_len={longest}", "-timeout=10"]
    command = [
        sys.executable,
        "-m",
        "tests.support.fuzzers",
        target,
        tmp_path,
        *options,
        f"-artifact_prefix={tmp_path}/",
    ]
    done = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-3000:]
    print(f"\n{target}: {done.stdout.splitlines()[-1]}")
