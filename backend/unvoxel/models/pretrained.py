"""The two pretrained models: where they come from, and loading them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import torch

from unvoxel.core.errors import UnvoxelError, is_out_of_memory
from unvoxel.core.progress import Progress, unwatched
from unvoxel.models.device import fast_dtype, with_cpu_fallback
from unvoxel.models.download import download

Done = TypeVar("Done")
_FILES = ("config.json", "model.safetensors")
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # Of ImageNet, as both models expect.


@dataclass(frozen=True)
class Pretrained:
    name: str  # On the Hugging Face Hub.
    class_name: str  # In transformers.
    megabytes: int
    revision: str  # The shipped networks learnt from these very weights.


DINO = Pretrained("facebook/dinov2-small", "Dinov2Model", 88, "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SAM = Pretrained("facebook/sam2.1-hiera-tiny", "Sam2Model", 156, "de431c4043854a71d8101e17995dfe596bf101a5")


@dataclass(frozen=True)
class PretrainedModels:
    """Where the pretrained models are found and run."""

    device: torch.device
    folder: str | None = None  # Holds a subfolder for each model. Without it, the Hub's cache is used.
    download: bool = True
    progress: Progress = unwatched

    def run(self, work: Callable[["PretrainedModels"], Done]) -> Done:
        """`work` with these models: on a GPU while that has the memory, and otherwise on the CPU."""
        return with_cpu_fallback(lambda on: work(replace(self, device=on)), self.device, self.progress)

    def load(self, model: Pretrained) -> Any:
        """The model in the device's fastest precision, kept for the next photo."""
        if not find_spec("transformers"):
            raise UnvoxelError(
                f"Cutting out needs packages that {sys.executable} lacks. In Unvoxel's folder, "
                'run `python -m pip install ".[photos]"` with that Python.'
            )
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

        cached = [try_to_load_from_cache(model.name, name, revision=model.revision) for name in _FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        if not self.download:
            raise UnvoxelError(
                f"Cutting out needs {model.name} ({model.megabytes} MB), and downloading is off. "
                "Allow online access once, or choose a folder that holds the pretrained models."
            )
        return download(model.name, model.revision, _FILES, model.megabytes, self.progress)


def normalised(images: torch.Tensor, network: torch.nn.Module) -> torch.Tensor:
    """(N, H, W, 3) sRGB from 0 to 255 as the (N, 3, H, W) input of a pretrained `network`."""
    values = (images / 255 - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
    return values.permute(0, 3, 1, 2).to(next(network.parameters()))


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
