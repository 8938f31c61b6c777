import os
import shutil
import subprocess
import sys

from unvoxel.core import kernels

CALLER = """
from unvoxel.core.kernels import kernel
from unvoxel.constant import VALUE

@kernel
def value():
    return VALUE
"""


def test_a_cached_kernel_follows_a_change_in_a_file_that_it_imports(tmp_path):
    package = tmp_path / "unvoxel"
    (package / "core").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(kernels.__file__, package / "core")
    (package / "caller.py").write_text(CALLER)
    line = [sys.executable, "-Bc", "from unvoxel.caller import value; print(value())"]
    cached_here = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for value in (1, 2):
        (package / "constant.py").write_text(f"VALUE = {value}\n")
        assert int(subprocess.check_output(line, cwd=tmp_path, env=cached_here)) == value
        assert any(tmp_path.rglob("*.nbi"))
