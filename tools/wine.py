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
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMPUTER = ROOT / "build/windows"
PYTHON, BLENDER, WHEELS, PREFIX = (COMPUTER / name for name in ("Python", "Blender", "wheels", "prefix"))
BLENDERS_PYTHON = BLENDER / "python"
WINE = Path("/usr/lib/wine")  # Debian's wine64 puts nothing on the PATH.
BLENDERS_RUNTIME = "msvc-runtime==14.29.30133"  # Of the series in Blender 4.2 to 5.0.
RUNTIME = ("concrt140", "msvcp140", "msvcp140_1", "msvcp140_2", "msvcp140_atomic_wait", "vcomp140")
C_RUNTIME = ("vcruntime140", "vcruntime140_1")
PINS = (ROOT / "requirements/backend.txt", ROOT / "requirements/dev.txt")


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


def install_packages(scratch: Path) -> None:
    """With Windows' own pip, and the command that the manual gives for a Wheels Folder."""
    pip(
        "download",
        "--only-binary=:all:",
        "--requirement=requirements/backend.txt",
        f"--dest={on_windows(WHEELS)}",
    )
    pins = (ROOT / "requirements/dev.txt").read_text().splitlines()
    tools = [pin for pin in pins if pin.startswith(("hypothesis", "pytest", "scikit-image"))]
    install = ("install", "--no-compile", "--no-warn-script-location", f"--find-links={on_windows(WHEELS)}")
    pip(*install, "--requirement=requirements/backend.txt", "--editable=.", *tools)
    blenders = [pin for pin in pins if pin.startswith(("bpy", "pytest"))]
    packages = on_windows(BLENDERS_PYTHON / "Lib/site-packages")
    pip(*install, "--no-warn-conflicts", f"--target={packages}", *blenders)
    (PYTHON / "Lib/site-packages/bpy.pth").write_text(packages)  # Its packaging tool builds the extension.

    only = ("--no-deps", "--python-version=3.9", "--only-binary=:all:")
    pip("download", *only, BLENDERS_RUNTIME, f"--dest={on_windows(scratch)}")
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch)
    next(scratch.glob("*.data/data/Scripts")).rename(BLENDER / "blender.crt")


def make_computer() -> None:
    """Again whenever the pins have changed."""
    made_for, pins = COMPUTER / "pins.txt", "".join(path.read_text() for path in PINS)
    if made_for.exists() and made_for.read_text() == pins:
        return
    shutil.rmtree(COMPUTER, ignore_errors=True)
    COMPUTER.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=COMPUTER) as scratch:
        for step in (make_windows, make_pythons, install_packages):
            step(Path(scratch))
    made_for.write_text(pins)


def test_backend(arguments: list[str]) -> int:
    return wine(PYTHON / "python.exe", "-m", "pytest", "--ignore=tests/addon", *arguments, check=False)


def test_addon(arguments: list[str]) -> int:
    """As in Blender, only the process that holds bpy looks for the libraries of modules in blender.crt."""
    runtime = on_windows(BLENDER / "blender.crt")
    script = f"import os, pytest; os.add_dll_directory({runtime!r}); raise SystemExit(pytest.main())"
    return wine(
        *(BLENDERS_PYTHON / "python.exe", "-c", script, *(arguments or ["tests/addon/test_setting_up.py"])),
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
    if not all(map(shutil.which, (WINE / "wine64", "x86_64-w64-mingw32-ld", "micromamba"))):
        parser.error("Install Debian's wine64 and binutils-mingw-w64-x86-64, and micromamba.")
    make_computer()
    return (test_backend if chosen.part == "backend" else test_addon)(chosen.arguments)


if __name__ == "__main__":
    raise SystemExit(main())
