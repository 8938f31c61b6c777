"""Torch's threads soon stop spinning, so that two backends can share the cores."""

import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="Only GNU's OpenMP counts spins")
@pytest.mark.parametrize(
    ("package", "chosen", "spins"),
    [("unvoxel_training", {}, 1000), ("unvoxel", {"OMP_WAIT_POLICY": "passive"}, 0)],
)
def test_torch_gets_our_spin_count_unless_the_user_chose(package, chosen, spins):
    clean = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    variables = clean | chosen | {"OMP_DISPLAY_ENV": "verbose"}
    ended = subprocess.run(
        [sys.executable, "-c", f"import {package}, torch"], env=variables, capture_output=True
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in ended.stderr.decode()
