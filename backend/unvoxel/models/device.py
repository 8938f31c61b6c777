"""Where the networks run, and in what precision."""

from collections.abc import Callable
from typing import TypeVar

import torch

from unvoxel.core.errors import UnvoxelError, is_out_of_memory
from unvoxel.core.progress import Progress

Done = TypeVar("Done")


def choose_device(name: str = "auto") -> torch.device:
    """The named device; for "auto", CUDA or MPS where there is one, otherwise the CPU."""
    present: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present())
    elif not present[name]():
        raise UnvoxelError(f"There is no {name} device that this torch can use. Choose auto or cpu.")
    return torch.device(name)


def with_cpu_fallback(work: Callable[[torch.device], Done], device: torch.device, progress: Progress) -> Done:
    """`work` on the device, or once more on the CPU if the GPU has too little memory."""
    try:
        return work(device)
    except RuntimeError as error:
        if device.type == "cpu" or not is_out_of_memory(error):
            raise
    # Only now has the error let go of the failed attempt's tensors.
    if torch.accelerator.is_available():
        torch.accelerator.empty_cache()
    progress("The GPU is out of memory; using the CPU", 0.0)
    return work(torch.device("cpu"))


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return "Apple GPU" if device.type == "mps" else f"CPU, {threads} thread{'s' * (threads > 1)}"


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulating it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = (
            device.type == "cpu"
            and torch.backends.cpu.get_cpu_capability() == "AVX512"  # Less, if torch was told to use less.
            and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        )
    return torch.bfloat16 if native else torch.float32


def upscaler_dtype(device: torch.device) -> torch.dtype:
    """Every GPU has float16, which is finer than bfloat16 and holds the stored weights exactly."""
    return fast_dtype(device) if device.type == "cpu" else torch.float16
