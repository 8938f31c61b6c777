"""Where the networks run, and in what precision."""

from collections.abc import Callable

import torch

from unvoxel.errors import UnvoxelError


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
