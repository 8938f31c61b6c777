"""Installs or removes the backend with the bundled uv. Runs as a child, with the standard library only."""

import contextlib
import json
import ntpath
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).parents[1] / "bundle"
UNPACKED = 3  # Bytes on disk for each byte downloaded, roughly.
# Characters that paths take within our folder: the packages' modules, and Numba's files beside ours.
DEEPEST = 145
UNLIMITED = "\\\\?\\"


class InstallError(Exception):
    """The message names the cause and a remedy."""


def emit(event: str, **values: Any) -> None:
    print("\n" + json.dumps({"event": event, **values}) + "\n", end="", flush=True)


def keep_beating() -> None:
    """A slow disk must not be taken for a hang."""
    while True:
        time.sleep(1)
        emit("beat")


def unlimited(path: Path) -> Path:
    """In the form to which Windows does not hold its 260 characters. Some of torch's licences pass them."""
    if sys.platform != "win32":
        return path
    whole = ntpath.abspath(path)
    if whole.startswith(UNLIMITED):
        return path
    return Path(UNLIMITED + (f"UNC{whole[1:]}" if whole.startswith("\\\\") else whole))


def megabytes_free(folder: Path) -> float:
    return shutil.disk_usage(folder).free / 1e6


def uv_commands(request: dict[str, Any], uv: Path) -> tuple[list[Any], list[Any]]:
    """The commands that make the environment and that fill it. A refresh swaps only our own wheel."""
    environment = Path(request["folder"], "env")
    keep = ["--allow-existing"] if request["keep"] else ["--clear", "--force"]
    create = [uv, "venv", "--no-project", "--python", sys.executable, *keep, environment]
    # No --compile-bytecode: the trial run that follows compiles the small part of torch that we use.
    fill = [uv, "pip", "install", "--python", environment, "--only-binary", ":all:"]
    fill += ["--reinstall-package", "unvoxel"]
    if request["refresh"]:
        fill += ["--offline", "--no-deps"]
    else:
        # Relative, because uv may split such a path at spaces.
        fill += ["--exact", "--requirements", "backend.txt"]
        if request["wheels"]:
            fill += ["--offline", "--no-index", "--find-links", Path(request["wheels"]).as_uri()]
        else:
            fill += ["--system-certs"]
            fill += ["--torch-backend", request["torch_index"]] if request["torch_index"] else []
    return create, [*fill, next(BUNDLE.glob("unvoxel-*.whl")).name]


def run(command: list[Any], cache: Path, report: Callable[[], None]) -> None:
    process = subprocess.Popen(
        command,
        cwd=BUNDLE,
        env=os.environ | {"UV_CACHE_DIR": str(cache), "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    while True:
        report()
        with contextlib.suppress(subprocess.TimeoutExpired):
            output = process.communicate(timeout=1)[0]
            break
    print(output)
    if process.returncode:
        raise InstallError(
            "Set-up failed. Check the connection or the wheels folder, and the free space, then try again: "
            f"what was downloaded is kept. The installer said: {' '.join(output.split())[-400:]}"
        )


def check_room(folder: Path, megabytes: float) -> None:
    remedy = "another Data Folder in the add-on's preferences."
    if megabytes_free(folder) < megabytes:
        raise InstallError(
            f"Set-up needs about {megabytes / 1000:.1f} GB free in {folder.parent}. "
            f"Make room, or choose {remedy}"
        )
    deepest = folder / ("x" * DEEPEST)
    try:
        deepest.write_bytes(b"")
    except FileNotFoundError as error:  # So Windows calls a path that is too long.
        raise InstallError(f"The path {folder.parent} is too long for Windows. Choose {remedy}") from error
    deepest.unlink()


def install(request: dict[str, Any]) -> None:
    folder = Path(request["folder"])
    cache = folder / "cache"
    folder.mkdir(parents=True, exist_ok=True)
    needed, free = request["megabytes"] * UNPACKED, megabytes_free(folder)
    if not request["keep"]:
        check_room(folder, 0 if cache.exists() else needed)  # An earlier try has used some of its room.
        Path(request["stamp"]).unlink(missing_ok=True)
    # Blender unpacks programs without their execute bit, and perhaps where we may not write.
    bundled = next((BUNDLE / "bin").iterdir())
    uv = Path(shutil.copyfile(bundled, folder / bundled.name))
    uv.chmod(0o755)

    def report() -> None:
        # Adding up the files is slow on Windows, and counts uv's hard links twice.
        written = max(free - megabytes_free(folder), 0)
        fraction = 0.5 if request["keep"] else min(written / needed, 0.95)
        fetching = not (request["refresh"] or request["wheels"]) and fraction < 0.95
        emit("progress", stage="Downloading" if fetching else "Installing", fraction=fraction)

    for command in uv_commands(request, uv):
        run(command, cache, report)
    delete(cache)


def delete(folder: Path) -> None:
    folder = unlimited(folder)
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        time.sleep(3)  # Windows locks what a backend that is still ending, or a virus scanner, has open.
        shutil.rmtree(folder)


def remove(request: dict[str, Any]) -> None:
    emit("progress", stage="Deleting", fraction=0.0)
    Path(request["stamp"]).unlink(missing_ok=True)
    delete(Path(request["folder"]))


def main(scratch: Path) -> None:
    threading.Thread(target=keep_beating, daemon=True).start()
    for _ in sys.stdin:
        request = json.loads((scratch / "request.json").read_text())
        try:
            {"install": install, "remove": remove}[request["task"]](request)
            emit("done")
        except InstallError as error:
            emit("error", message=str(error))
        except OSError as error:
            remedy = "Close any other Blender, check the free space, and try again."
            path = str(error.filename).removeprefix(UNLIMITED)
            emit("error", message=f"Could not change {path}: {error.strerror}. {remedy}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
