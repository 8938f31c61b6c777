"""Images that Unvoxel makes. A saved .blend file holds them packed.

Blender's OBJ and FBX exporters find only images that are files, so in an open file they are files in the
data folder, each in a folder that is named for its content.
"""

import contextlib
import hashlib
import time
from pathlib import Path

import bpy

from ..preferences import absolute_path, preferences

DIGEST_KEY = "unvoxel"  # A custom property: the digest of the file that the image was made from.
KEPT_FOR = 90 * 24 * 3600  # Seconds for which an unused file stays, for exports that refer to it.


def packed_image(name: str, file: bytes, ending: str) -> bpy.types.Image:
    """The worker encoded the file, as that would stall Blender."""
    image = bpy.data.images.new(name, 1, 1)
    image.pack(data=file, data_len=len(file))
    image.source, image[DIGEST_KEY] = "FILE", _digest(file)
    image.filepath_raw = f"//{bpy.path.clean_name(name)}.{ending}"  # Exporters name it by this.
    return image


def file_of(image: bpy.types.Image) -> bytes | None:
    """None unless a file holds the pixels that the image has now."""
    if image.is_dirty or image.source != "FILE":
        return None
    if image.packed_file:
        return image.packed_file.data
    with contextlib.suppress(OSError):
        return Path(bpy.path.abspath(image.filepath, library=image.library)).read_bytes()
    return None


def is_as_made(image: bpy.types.Image) -> bool:
    return DIGEST_KEY in image and _digest(file_of(image) or b"") == image[DIGEST_KEY]


def made_from(file: bytes) -> list[bpy.types.Image]:
    """Those that still show it."""
    digest = _digest(file)
    return [image for image in _local_images() if image[DIGEST_KEY] == digest and is_as_made(image)]


def unpack(image: bpy.types.Image) -> None:
    """It stays packed if its file cannot be written, or has been painted over from another .blend file."""
    file = image.packed_file.data
    path = _folder() / _digest(file) / Path(image.filepath_raw.replace("\\", "/")).name
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(file)
        if path.is_file() and path.read_bytes() == file:
            path.touch()
            image.unpack(method="REMOVE")
            image.filepath_raw = str(path)


def _folder() -> Path:
    return preferences().environment.home / "textures"


def _digest(file: bytes) -> str:
    return hashlib.sha1(file).hexdigest()[:16]


def _local_images() -> list[bpy.types.Image]:
    return [image for image in bpy.data.images if DIGEST_KEY in image and not image.library]


def _pack_all(*_: object) -> None:
    for image in _local_images():
        path = absolute_path(image.filepath_raw)
        if not image.packed_file and path.parts[-3:-1] == ("textures", image[DIGEST_KEY]):
            with contextlib.suppress(RuntimeError):  # Its file is missing.
                image.pack()
                image.filepath_raw = image.packed_files[0].filepath = f"//{path.name}"


def _unpack_all(*_: object) -> None:
    for image in _local_images():
        if image.packed_file and image.filepath_raw.endswith(".png") and is_as_made(image):
            unpack(image)


def _forget_old_files(*_: object) -> None:
    for path in _folder().glob("*/*.png"):
        with contextlib.suppress(OSError):
            if (
                time.time() - path.stat().st_mtime > KEPT_FOR
                and _digest(path.read_bytes()) == path.parent.name
            ):
                path.unlink()
                path.parent.rmdir()


HANDLERS = [
    (bpy.app.handlers.save_pre, _pack_all),
    (bpy.app.handlers.save_post, _unpack_all),
    (bpy.app.handlers.save_post_fail, _unpack_all),
    (bpy.app.handlers.load_post, _unpack_all),
    (bpy.app.handlers.load_post, _forget_old_files),
]
unregister = _pack_all
