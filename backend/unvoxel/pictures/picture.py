"""Reading photos as people have them: turned by EXIF, grey, CMYK, 16 bits deep, or very large."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input
from unvoxel.core.images import eight_bits

SUFFIXES = (".jpeg", ".jpg", ".jfif", ".png", ".webp")
# Of photos that cannot be read, and that the user must hear of: those of phones, scanners and cameras.
_UNREAD = re.compile(r"\.(hei[cf]|hif|avif|jxl|tiff?|bmp|gif|dng|cr[23]|nef|arw|raf|orf|rw2)", re.IGNORECASE)
MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "WEBP")
_LONGEST = 2048  # Larger photos are scaled down to this side; a texture shows no more.
_SHORTEST = 16
_PAPER = (235, 235, 235)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (H, W, 3) uint8 sRGB, top row first
    opacity: np.ndarray | None  # (H, W) uint8, if the file came with its own cut-out
    size: tuple[int, int]  # Width and height before scaling down. Marks are in these pixels.

    @property
    def mask(self) -> np.ndarray | None:
        return None if self.opacity is None else self.opacity >= 128

    def on_paper(self) -> "Picture":
        """With light grey behind what is clear, as its own pixels there may be any colour."""
        if self.opacity is None:
            return self
        paper = Image.new("RGB", (self.opacity.shape[1], self.opacity.shape[0]), _PAPER)
        paper.paste(Image.fromarray(self.pixels), mask=Image.fromarray(self.opacity))
        return Picture(np.array(paper), None, self.size)


def read_picture(source: Path | bytes, mask: Path | None = None, shortest: int = _SHORTEST) -> Picture:
    """A photo from a file or its bytes, the right way up.

    `mask` names an image that is white, or opaque, on the object.
    """
    image, size = _read(source, shortest)
    pixels, alpha = np.array(image.convert("RGB")), _alpha(image)
    if mask is None:
        return Picture(pixels, alpha, size)
    given, _ = _read(mask, shortest)
    if abs(given.width * image.height / (given.height * image.width) - 1) > 0.02:
        raise UnvoxelError(
            f"{mask}: The mask's proportions are not the photo's. Save it at the photo's size."
        )
    given = given.resize(image.size, Image.Resampling.BILINEAR)
    alpha, grey = _alpha(given), np.array(given.convert("L"))
    # Half of the brightest, as some tools write masks of 0 and 1.
    return Picture(pixels, (grey > grey.max() / 2) * np.uint8(255) if alpha is None else alpha, size)


def picture_of(pixels: np.ndarray) -> Picture:
    """From (H, W, 4) uint8 sRGB with alpha, top row first."""
    image, size = _decoded(Image.fromarray(pixels), 2)
    return Picture(np.array(image.convert("RGB")), _alpha(image), size)


def photo_files(sources: list[Path]) -> list[Path]:
    """The files among `sources` and the photos in those that are folders, each once."""
    found = []
    for source in sources:
        if not source.is_dir():
            found.append(source)
            continue
        with about(source):
            paths = sorted(path for path in source.iterdir() if path.name[0] != ".")
        photos = [path for path in paths if path.suffix.lower() in SUFFIXES]
        stems = {path.stem for path in photos}  # Cameras save a photo in two formats under one name.
        photos += [path for path in paths if _UNREAD.fullmatch(path.suffix) and path.stem not in stems]
        if not photos:
            raise UnvoxelError(f"There are no photos in {source}. Give a folder of JPEG, PNG or WebP files.")
        found += photos
    return list(dict.fromkeys(found))


def _alpha(image: Image.Image) -> np.ndarray | None:
    """(H, W) uint8. A few clear pixels, such as a screenshot's corners, cut nothing out."""
    alpha = np.array(image.getchannel("A")) if image.mode == "RGBA" else None
    return alpha if alpha is not None and np.mean(alpha >= 128) < 0.98 else None


def _read(source: Path | bytes, shortest: int) -> tuple[Image.Image, tuple[int, int]]:
    """The image as sRGB with or without alpha, and its size before scaling down."""
    if isinstance(source, bytes):
        return _parsed(io.BytesIO(source), shortest)
    with about(source):
        check_input(source)
        with source.open("rb") as file:
            return _parsed(file, shortest, source.suffix)


def _parsed(file: BinaryIO, shortest: int, suffix: str = "") -> tuple[Image.Image, tuple[int, int]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decoded(Image.open(file, formats=_FORMATS), shortest)
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    except (OSError, SyntaxError, ValueError) as error:
        if _UNREAD.fullmatch(suffix):
            raise UnvoxelError(
                f"{suffix[1:].upper()} photos cannot be read. Save it as JPEG, PNG or WebP."
            ) from error
        raise UnvoxelError(
            "This is not a JPEG, PNG or WebP image, or it is damaged. Save it again as one of those."
        ) from error


def _decoded(image: Image.Image, shortest: int) -> tuple[Image.Image, tuple[int, int]]:
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise _too_large()
    scale = min(_LONGEST / max(width, height), 1)
    if min(width, height) * scale < shortest:
        raise UnvoxelError(f"The image is only {width} x {height} pixels. Use a larger or squarer one.")
    image.draft(None, (round(width * scale), round(height * scale)))
    sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    profile = image.info.get("icc_profile")
    image = eight_bits(ImageOps.exif_transpose(image))
    image.thumbnail((_LONGEST, _LONGEST))
    return _as_srgb(image, profile), (height, width) if sideways else (width, height)


def _as_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save in Display P3, which would look dull if taken for sRGB."""
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    if not profile:
        return image.convert(mode)
    try:
        source, target = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(source, target, image.mode, mode).apply(image)
    except (OSError, ImageCms.PyCMSError):  # A broken profile is no reason to refuse the photo.
        return image.convert(mode)


def _too_large() -> UnvoxelError:
    return UnvoxelError(
        f"The image has over {MAX_PIXELS // 10**6} megapixels, which is the limit. Scale it down."
    )
