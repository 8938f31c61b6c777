"""The options of everything that cuts objects out of pictures."""

from dataclasses import dataclass

from unvoxel.options import Checked, option


@dataclass(frozen=True)
class PretrainedOptions(Checked):
    """Where the pretrained models come from."""

    pretrained: str | None = option(
        None,
        str,
        "Pretrained Folder",
        "A folder that holds dinov2-small/ and sam2.1-hiera-tiny/, in place of downloading them",
        metavar="FOLDER",
    )
    download: bool = option(True, bool, "Download", "Fetch the pretrained models if they are not here yet")
