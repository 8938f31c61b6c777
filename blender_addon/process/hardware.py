"""Which build of PyTorch suits this computer.

uv's own choice looks at the driver only, and gives cards before Turing a build with no kernels for them.
"""

import functools
import subprocess
import sys
from dataclasses import dataclass

from .child import hidden_window


@dataclass(frozen=True)
class TorchBuild:
    index: str | None  # uv's --torch-backend; None is the ordinary package
    device: str  # In the artist's words.
    megabytes: int  # The whole download, roughly.


PROCESSOR = TorchBuild("cpu", "the processor", 360)
APPLE = TorchBuild(None, "Apple silicon", 240)


def choose_build(platform: str, cards: str) -> TorchBuild:
    """`cards` has a line for each NVIDIA card: name, compute capability, driver version."""
    if platform == "darwin":
        return APPLE
    try:
        name, capability_text, driver_text = cards.splitlines()[0].rsplit(",", 2)
        capability, driver = float(capability_text), int(driver_text.split(".")[0])
    except (IndexError, ValueError):
        return PROCESSOR
    if capability >= 7.5 and driver >= 580:
        return TorchBuild("cu130", name, 3000)
    if 5 <= capability < 10 and driver >= (528 if platform == "win32" else 525):
        return TorchBuild("cu126", name, 4000)
    reason = "is too old" if capability < 5 else "needs a newer driver"
    return TorchBuild(PROCESSOR.index, f"{PROCESSOR.device} ({name} {reason})", PROCESSOR.megabytes)


@functools.cache
def nvidia_cards() -> str:
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True, timeout=10, creationflags=hidden_window())
    except (OSError, subprocess.SubprocessError):
        return ""


def torch_build(use_card: bool) -> TorchBuild:
    return choose_build(sys.platform, nvidia_cards() if use_card else "")
