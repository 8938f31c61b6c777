"""Runs the tests on Windows builds of Python, Blender's module and the pinned packages, under Wine.

`python -m tools.wine backend|addon [PYTEST_ARGUMENTS]`. The first run makes the computer, in build/windows/:

    Python/    as from python.org, with the backend. The backend's and training's tests run in it.
    Blender/   as Blender 4.5 lays itself out, with bpy and NumPy 1. The add-on's tests run in it.
    wheels/    the Wheels Folder that Set Up installs from.
    prefix/    Windows, with no Visual C++ runtime.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMPUTER = ROOT / "build/windows"
PYTHON, BLENDER, WHEELS, PREFIX = (COMPUTER / name for name in ("Python", "Blender", "wheels", "prefix"))
BLENDERS_PYTHON = BLENDER / "python"
WINE = Path("/usr/lib/wine")  # Debian's wine64 puts nothing on the PATH.
BLENDERS_RUNTIME = "msvc-runtime==14.29.30133"  # Of the series in Blender 4.2 to 5.0.
RUNTIME = ("concrt140", "msvcp140", "msvcp140_1", "msvcp140_2", "msvcp140_atomic_wait", "vcomp140")
C_RUNTIME = ("vcruntime140", "vcruntime140_1")
INSTALL = ("install", "--no-compile", "--no-warn-script-location")


def on_windows(path: Path) -> str:
    return f"Z:{path}".replace("/", "\\")


def wine(*command: str | Path, check: bool = True, **variables: str) -> int:
    """Runs a Windows program. Its output goes through a pipe, as Python does not start with a file there."""
    # Wine's own C library crashes NumPy 2, and its own runtime would hide that Microsoft's is missing.
    overrides = (
        f"mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b;{','.join(RUNTIME + C_RUNTIME)}=n"
    )
    variables |= {
        "WINEPREFIX": str(PREFIX),
        "WINEDLLOVERRIDES": overrides,
        "WINEDEBUG": os.environ.get("WINEDEBUG", "-all"),
        "DISPLAY": "",
        "LC_ALL": "C.UTF-8",
        "KMP_AFFINITY": "disabled",  # Wine does not describe the processors to torch's OpenMP.
        "HF_HUB_DISABLE_SYMLINKS": "1",  # Wine only pretends to make them.
        "HF_HUB_ETAG_TIMEOUT": "60",  # A Windows socket refuses the longest waits that Linux takes.
    }
    relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    assert relay.stdin
    with relay.stdin as pipe:
        return subprocess.run(
            [WINE / "wine64", *command],
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            env=os.environ | variables,
            cwd=ROOT,
            check=check,
        ).returncode


def pip(*arguments: str) -> None:
    wine(PYTHON / "python.exe", "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


def remove_libraries(folder: Path, names: tuple[str, ...]) -> None:
    for name in names:
        for path in folder.rglob(f"{name}.dll"):
            path.unlink()


def make_windows(scratch: Path) -> None:
    wine("wineboot", "--init")
    system = PREFIX / "drive_c/windows/system32"
    remove_libraries(system, RUNTIME + C_RUNTIME)
    # Packages written in Rust take random numbers from a library that Wine 8 lacks.
    if not (library := system / "bcryptprimitives.dll").exists():
        exports = scratch / "exports.def"
        exports.write_text("EXPORTS ProcessPrng = advapi32.SystemFunction036\n")
        subprocess.run(["x86_64-w64-mingw32-ld", "--dll", "--entry=0", exports, "-o", library], check=True)


def make_pythons(scratch: Path) -> None:
    """conda-forge's build, without the runtime that it brings."""
    create = [
        "micromamba",
        "create",
        "--yes",
        "--quiet",
        "--root-prefix",
        str(scratch),
        "--prefix",
        str(PYTHON),
    ]
    subprocess.run([*create, "--platform=win-64", "--channel=conda-forge", "python=3.11"], check=True)
    for linux_only in ("bin", "lib"):  # To Wine, lib is Lib.
        shutil.rmtree(PYTHON / linux_only, ignore_errors=True)
    remove_libraries(PYTHON, RUNTIME)
    shutil.copytree(PYTHON, BLENDERS_PYTHON)
    remove_libraries(BLENDERS_PYTHON, C_RUNTIME)
    shutil.copy(ROOT / "tools/wine_path_limit.py", BLENDERS_PYTHON / "Lib/sitecustomize.py")
    wine(PYTHON / "python.exe", "-m", "ensurepip")


def pinned(*names: str) -> list[str]:
    return [pin for pin in (ROOT / "requirements/dev.txt").read_text().splitlines() if pin.startswith(names)]


def make_blender(scratch: Path) -> None:
    packages = on_windows(BLENDERS_PYTHON / "Lib/site-packages")
    pip(*INSTALL, f"--target={packages}", *pinned("bpy", "pytest"))
    only = ("--no-deps", "--python-version=3.9", "--only-binary=:all:")
    pip("download", *only, BLENDERS_RUNTIME, f"--dest={on_windows(scratch)}")
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch)
    next(scratch.glob("*.data/data/Scripts")).rename(BLENDER / "blender.crt")


def make_computer() -> None:
    shutil.rmtree(COMPUTER, ignore_errors=True)
    COMPUTER.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=COMPUTER) as scratch:
        for step in (make_windows, make_pythons, make_blender):
            step(Path(scratch))


def install_backend() -> None:
    """With Windows' own pip, and the command that the manual gives for a Wheels Folder."""
    pins, wheels = "--requirement=requirements/backend.txt", on_windows(WHEELS)
    # The extension is built with a tool that comes in bpy. Meanwhile pip must not see Blender's packages.
    link = PYTHON / "Lib/site-packages/bpy.pth"
    link.unlink(missing_ok=True)
    pip("download", "--only-binary=:all:", pins, f"--dest={wheels}")
    tools = pinned("hypothesis", "pytest", "scikit-image")
    pip(*INSTALL, f"--find-links={wheels}", pins, "--editable=.", *tools)
    link.write_text(on_windows(BLENDERS_PYTHON / "Lib/site-packages"))


def run_if_changed(step: Callable[[], None], pins: str) -> None:
    stamp = COMPUTER / f"{step.__name__}.txt"
    if not stamp.exists() or stamp.read_text() != pins:
        step()
        stamp.write_text(pins)


def test_backend(arguments: list[str]) -> int:
    return wine(PYTHON / "python.exe", "-m", "pytest", "--ignore=tests/addon", *arguments, check=False)


def test_addon(arguments: list[str]) -> int:
    """As in Blender, only a process that holds bpy looks for the libraries of modules in blender.crt."""
    runtime = on_windows(BLENDER / "blender.crt")
    looking = f"os.add_dll_directory({runtime!r})"
    script = f"import os, pytest; {looking}; raise SystemExit(pytest.main())"
    (BLENDERS_PYTHON / "Lib/site-packages/second_blender.pth").write_text(
        f"import os, sys; 'remesh.py' in str(sys.orig_argv) and {looking}\n"
    )
    return wine(
        BLENDERS_PYTHON / "python.exe",
        *["-c", script, *(arguments or ["tests/addon/test_setting_up.py"])],
        check=False,
        WINEPATH=runtime,
        UNVOXEL_TEST_PYTHON=on_windows(PYTHON / "python.exe"),
        UNVOXEL_TEST_WHEELS=on_windows(WHEELS),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("backend", "addon"))
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for pytest")
    chosen = parser.parse_args()
    if not all(map(shutil.which, (f"{WINE}/wine64", "x86_64-w64-mingw32-ld", "micromamba"))):
        parser.error("Install Debian's wine64 and binutils-mingw-w64-x86-64, and micromamba.")
    run_if_changed(make_computer, " ".join(pinned("bpy", "pytest")))
    run_if_changed(install_backend, (ROOT / "requirements/backend.txt").read_text())
    return (test_backend if chosen.part == "backend" else test_addon)(chosen.arguments)


if __name__ == "__main__":
    raise SystemExit(main())
