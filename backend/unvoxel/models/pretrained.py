"""The two pretrained models: where they come from, and loading them. Only this module goes online."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import torch

from unvoxel.core.errors import UnvoxelError, is_out_of_memory
from unvoxel.models.device import fast_dtype, with_cpu_fallback

Done = TypeVar("Done")
_FILES = ("config.json", "model.safetensors")
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet, as both models expect.


@dataclass(frozen=True)
class Pretrained:
    name: str  # On the Hugging Face Hub.
    class_name: str  # In transformers.
    megabytes: int


DINO = Pretrained("facebook/dinov2-small", "Dinov2Model", 88)
SAM = Pretrained("facebook/sam2.1-hiera-tiny", "Sam2Model", 156)


@dataclass(frozen=True)
class PretrainedModels:
    """Where the pretrained models are found and run."""

    device: torch.device
    folder: str | None = None  # Holds a subfolder for each model. Without it, the Hub's cache is used.
    download: bool = True
    progress: Callable[[str, float], None] = lambda stage, done: None

    def run(self, work: Callable[["PretrainedModels"], Done]) -> Done:
        """`work` with these models: on a GPU while that has the memory, and otherwise on the CPU."""
        return with_cpu_fallback(lambda on: work(replace(self, device=on)), self.device, self.progress)

    def load(self, model: Pretrained) -> Any:
        """The model in the device's fastest precision, kept for the next photo."""
        path = self._in_folder(model) if self.folder else self._from_hub(model)
        return _load(model, path, self.device)

    def _in_folder(self, model: Pretrained) -> Path:
        path = Path(self.folder or "", model.name.split("/")[1])
        if not all((path / name).is_file() for name in _FILES):
            raise UnvoxelError(
                f"{path} lacks {' or '.join(_FILES)}. Copy both there from huggingface.co/{model.name}."
            )
        return path

    def _from_hub(self, model: Pretrained) -> Path:
        from huggingface_hub import try_to_load_from_cache

        cached = [try_to_load_from_cache(model.name, name) for name in _FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        if not self.download:
            raise UnvoxelError(
                f"Photos need {model.name} ({model.megabytes} MB), and downloading is off. "
                "Allow online access once, or choose a folder that holds the pretrained models."
            )
        return _download(model, self.progress)


def normalised(images: torch.Tensor, network: torch.nn.Module) -> torch.Tensor:
    """(N, H, W, 3) sRGB from 0 to 255 as the (N, 3, H, W) input of a pretrained `network`."""
    values = (images / 255 - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
    return values.permute(0, 3, 1, 2).to(next(network.parameters()))


def _download(model: Pretrained, progress: Callable[[str, float], None]) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    stage = f"Downloading {model.name} ({model.megabytes} MB)"

    class Bar(tqdm):
        def __init__(self, *_: Any, initial: float = 0, **__: Any) -> None:
            super().__init__(initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(stage, min(self.n / (1e6 * model.megabytes), 1))

    progress(stage, 0)
    try:
        paths = [hf_hub_download(model.name, name, tqdm_class=Bar) for name in _FILES]
    except OSError as error:
        raise UnvoxelError(
            f"Could not download {model.name} from huggingface.co. Check the connection and the free space, "
            f"or choose a folder that holds the pretrained models. ({error})"
        ) from error
    return Path(paths[0]).parent


@lru_cache(maxsize=2)
def _load(model: Pretrained, path: Path, device: torch.device) -> Any:
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()  # SAM's file also holds a video tracker, which it warns of.
    transformers.logging.disable_progress_bar()
    try:
        network, report = getattr(transformers, model.class_name).from_pretrained(
            path, dtype=fast_dtype(device), use_safetensors=True, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError("weights are missing")
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        if is_out_of_memory(error):
            raise
        raise UnvoxelError(
            f"{path} is damaged or does not hold {model.name}. Delete it and fetch it again."
        ) from error
    return network.to(device).eval().requires_grad_(False)
