"""No installation that we allow counts in 32 bits."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PINS = [line for line in (ROOT / "requirements/backend.txt").read_text().splitlines() if line[0] != "#"]


def applying(lines, platform, python):
    system = {"sys_platform": platform, "python_version": python}
    wanted = map(Requirement, lines)
    return {each.name: each.specifier for each in wanted if not each.marker or each.marker.evaluate(system)}


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("platform", ["win32", "linux", "darwin"])
def test_set_up_installs_an_allowed_version_of_everything(platform, python):
    pins = applying(PINS, platform, python)
    declared = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["photos"]
    for name, allowed in applying(declared, platform, python).items():
        (pin,) = pins[name]
        assert pin.version in allowed, name


def test_pip_replaces_numpy_1_on_windows():
    assert "1.26.4" not in applying(PROJECT["dependencies"], "win32", "3.11")["numpy"]


@pytest.mark.parametrize("command", [["upscale"], ["photo"], ["views", "--front"]])
def test_a_numpy_that_counts_in_32_bits_is_refused(tmp_path, command):
    script = "import numpy, runpy; numpy.int_ = numpy.int32; runpy.run_module('unvoxel')"
    arguments = [*command, ROOT / "examples/mug.vox", "-o", tmp_path / "mug.glb"]
    run = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert run.returncode == 1 and "needs NumPy 2" in run.stderr and "Traceback" not in run.stderr
