"""Cutting photos out and making their objects. One bad photo does not stop the rest."""

import json
from typing import Any

import bpy
import numpy as np

from .. import session
from ..jobs.orders import Done, Order, fulfil
from ..options import PHOTOS, backend_options
from ..preferences import computer_options
from ..process.runner import Steps
from ..scene import images
from .placing import place_side_by_side
from .settings import Marks, Photo, album, discard_preview, find_photo, marks_of


def cut_out(photos: list[Photo], marks: Marks | None = None) -> Steps:
    """Show each photo's cut-out. New `marks` are kept only if they give one."""
    return fulfil([_order(photo, "cut_out", {}, marks) for photo in photos], _show_previews)


def make_objects(photos: list[Photo], blocks: bool) -> Steps:
    shared, cursor = backend_options(album()) | {"blocks": blocks}, bpy.context.scene.cursor.location.copy()

    def place(done: list[Done]) -> None:
        place_side_by_side([each.drafts for each in done], cursor, blocks)
        for each in done:
            if photo := find_photo(each.order.purpose):
                photo.use = False

    return fulfil([_order(photo, "photo", shared | backend_options(photo)) for photo in photos], place)


def _order(photo: Photo, task: str, options: dict[str, Any], marks: Marks | None = None) -> Order:
    request = {"task": task, "path": photo.path, "options": options | computer_options(PHOTOS)}
    request["marks"] = marks_of(photo) if marks is None else marks
    file = photo.packed and photo.packed.packed_file
    return Order(
        photo.name, request, {"packed": np.frombuffer(file.data, np.uint8)} if file else {}, photo.key
    )


def _show_previews(done: list[Done]) -> None:
    for each in done:
        order, reply = each.order, each.reply
        photo, problem = find_photo(order.purpose), reply.values["problem"]
        if problem:
            session.say("WARNING", f"{order.name}: {problem}")
        if photo is None or (problem and photo.preview):
            continue
        discard_preview(photo)
        photo.preview = images.packed_image(
            f".{order.name} Cut-out", reply.arrays["preview"].tobytes(), "jpg"
        )
        # Blender would otherwise render one while it draws the panel.
        thumbnail, pixels = photo.preview.preview_ensure(), reply.arrays["thumbnail"]
        thumbnail.image_size = pixels.shape[1::-1]
        thumbnail.image_pixels.foreach_set(pixels.ravel().view(np.int32))
        photo.size = reply.values["size"]
        if not problem:
            photo.stored_marks = json.dumps(order.request["marks"])
