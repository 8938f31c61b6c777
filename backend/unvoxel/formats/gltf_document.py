"""A glTF or GLB file's JSON, and the binary data that it points to."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_TRIANGLES, check_count
from unvoxel.formats.cursor import Cursor, cut_short
from unvoxel.formats.linked_files import find_linked

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def _number(text: str) -> float:
    """The format lets an index or a count be written as 1.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


class Document:
    """Malformed JSON shows as the KeyError, IndexError, TypeError or ValueError that it causes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._buffers: dict[int, memoryview] = {}
        text = path.read_bytes()
        if text.startswith(b"glTF"):
            file = Cursor(text)
            if file.unpack("4sII")[2] > len(text):
                raise cut_short()
            text = bytes(file.take(file.unpack("I4s")[0]))
            if file.rest:
                self._buffers[0] = file.take(file.unpack("I4s")[0])
        self.json: dict[str, Any] = json.loads(text, parse_float=_number)
        if not str(self.json["asset"]["version"]).startswith("2"):
            raise UnvoxelError("Only glTF 2 can be read. Export the model again as glTF 2.")
        if _COMPRESSIONS & set(self.json.get("extensionsRequired", ())):
            raise UnvoxelError(
                "The mesh is compressed. Export it without compression, or open it in Blender."
            )

    def linked(self, uri: str) -> Path | bytes | None:
        """Embedded bytes or a local file. Nothing is ever downloaded."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return find_linked(self.path, uri)

    def view(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        if view["buffer"] not in self._buffers:
            uri = self.json["buffers"][view["buffer"]]["uri"]
            source = self.linked(uri)
            if source is None:
                raise UnvoxelError(f"Its data file {uri} is missing. Put it beside the model.")
            self._buffers[view["buffer"]] = memoryview(
                source.read_bytes() if isinstance(source, Path) else source
            )
        buffer = Cursor(self._buffers[view["buffer"]])
        buffer.take(view.get("byteOffset", 0))
        return buffer.take(view["byteLength"])

    def accessor(self, index: int) -> np.ndarray:
        """(N, width), as fractions if the file says that its integers stand for them."""
        accessor = self.json["accessors"][index]
        count, width, kind = accessor["count"], _WIDTHS[accessor["type"]], accessor["componentType"]
        check_count(count, 3 * MAX_TRIANGLES, "vertices", "Decimate it first.")
        if "bufferView" in accessor:
            values = self._array(accessor, kind, count, width)
        else:
            values = np.broadcast_to(np.zeros(1, _DTYPES[kind]), (count, width))
        if sparse := accessor.get("sparse"):
            rows = self._array(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values = values.copy()
            values[rows[:, 0]] = self._array(sparse["values"], kind, sparse["count"], width)
        return (values / np.iinfo(values.dtype).max).clip(-1) if accessor.get("normalized") else values

    def _array(self, place: dict[str, Any], kind: int, count: int, width: int) -> np.ndarray:
        dtype, view = np.dtype(_DTYPES[kind]), place["bufferView"]
        stride = self.json["bufferViews"][view].get("byteStride") or width * dtype.itemsize
        # NumPy checks that these strides stay inside the buffer.
        return np.ndarray(
            (count, width), dtype, self.view(view), place.get("byteOffset", 0), (stride, dtype.itemsize)
        )
