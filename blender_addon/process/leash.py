"""Runs `leash.py SCRATCH COMMAND...`, and ends the command and removes SCRATCH once stdin closes.

Stdin closes however Blender ends. This is a process of its own because a command that hangs, or holds
Python's lock in compiled code, cannot watch for that itself.
"""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from typing import Any

KILL_ON_JOB_CLOSE = 0x2000
EXTENDED_LIMIT_INFORMATION = 9


def join_job(kernel32: Any) -> None:
    """Windows: every process started from here on ends when this one does."""
    kernel32.CreateJobObjectW.restype = kernel32.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel32.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: 144 bytes, flags at byte 16
    limits[4] = KILL_ON_JOB_CLOSE
    kernel32.SetInformationJobObject(job, EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits))
    kernel32.AssignProcessToJobObject(job, ctypes.c_void_p(kernel32.GetCurrentProcess()))


def kill(child: subprocess.Popen) -> None:
    if sys.platform == "win32":
        child.kill()
    else:
        # macOS answers "not permitted" for a group whose members have all ended.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)


def forward_stdin(child: subprocess.Popen) -> None:
    assert child.stdin
    with contextlib.suppress(OSError):
        for line in sys.stdin.buffer:
            child.stdin.write(line)
    kill(child)


def main(scratch: str, *command: str) -> None:
    if sys.platform == "win32":
        join_job(ctypes.WinDLL("kernel32"))
    try:
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=1, stderr=1, bufsize=0, start_new_session=True
        )
        threading.Thread(target=forward_stdin, args=(child,), daemon=True).start()
        code = child.wait()
        kill(child)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    with contextlib.suppress(OSError):
        print("\n" + json.dumps({"event": "exit", "code": code}), flush=True)
    os._exit(0)  # An orderly exit would wait for the thread that reads stdin.


if __name__ == "__main__":
    main(*sys.argv[1:])
