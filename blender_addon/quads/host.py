"""Runs `host.py SCRATCH` as a worker that has a second Blender remesh its input.

QuadriFlow holds Python's lock throughout, and at times crashes, never ends or leaves holes. So each try has
a process of its own, and the next one starts from another seed.
"""

import contextlib
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

TRIES = 4
SYMMETRIC_TRIES = 3  # The last does without the mirror, at which holes are likeliest.
CREATE_NO_WINDOW = 0x08000000


def tell(event: str, **values: Any) -> None:
    print(json.dumps({"event": event, **values}), flush=True)


def failure_of(command: list[str], stage: str, seconds: float) -> str:
    """Empty if it went well."""
    flags = CREATE_NO_WINDOW if sys.platform == "win32" else 0
    started = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, creationflags=flags) as process:
        while (spent := time.monotonic() - started) < seconds:
            tell("progress", stage=stage, fraction=0.9 * spent / (spent + seconds / 30))
            with contextlib.suppress(subprocess.TimeoutExpired):
                return "crashed" if process.wait(0.5) else ""
        process.kill()
    return f"took over {seconds:.0f} seconds"


def serve(scratch: Path) -> None:
    request = json.loads((scratch / "request.json").read_text())
    script, blender = str(Path(__file__).with_name("remesh.py")), request["blender"]
    flags = ("--background", "--factory-startup", "--python-exit-code", "1", "--python")
    program = [blender, *flags, script, "--"] if blender else [sys.executable, script]
    verdict = scratch / "verdict.txt"
    for seed in range(TRIES):
        mirror = request["is_symmetric"] and seed < SYMMETRIC_TRIES
        command = [*program, str(scratch), str(request["count"]), str(seed), str(int(mirror))]
        stage = f"Remeshing, try {seed + 1}" if seed else "Remeshing"
        failure = failure_of(command, stage, request["seconds"]) or verdict.read_text()
        print(f"QuadriFlow, seed {seed}: {failure or 'done'}")
        if not failure:
            return tell("done", is_symmetric=mirror)
    return tell("error", message=f"QuadriFlow {failure}, in the last of {TRIES} tries.")


if __name__ == "__main__":
    for _ in sys.stdin:
        serve(Path(sys.argv[-1]))
