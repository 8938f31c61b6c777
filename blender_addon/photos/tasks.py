"""Cutting photos out and making their objects. One bad photo does not stop the rest."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .. import session
from ..errors import UnvoxelError
from ..preferences import preferences
from ..process.runner import Reply, Steps
from ..scene import images
from ..tasks import backend
from ..tasks.deliver import deliver, where
from ..tasks.drafts import Draft, draft_mesh
from .placing import objects_in, place_side_by_side
from .settings import Marks, Photo, album, discard_preview, find_photo, marks_of


@dataclass(frozen=True)
class Order:
    """One photo's job. It holds no reference to Blender's data, which an undo would break."""

    key: str
    name: str
    request: dict[str, Any]
    arrays: dict[str, np.ndarray]


Done = list[tuple[Order, Reply, list[Draft]]]


def cut_out(photos: list[Photo], marks: Marks | None = None) -> Steps:
    """Show each photo's cut-out. New `marks` are kept only if they give one."""
    changes = {} if marks is None else {"marks": marks}
    return _run([_order(photo, "cut_out", {}, changes) for photo in photos], _show_previews, where())


def make_objects(photos: list[Photo], blocks: bool) -> Steps:
    settings, cursor = album(), bpy.context.scene.cursor.location.copy()
    shared = {"photo_model": settings.photo_model, "model": settings.model, "blocks": blocks}
    shared["faces"] = None if settings.auto_faces else settings.faces
    orders = [
        _order(
            each,
            "photo",
            shared | {"height": each.height, "mirror": None if each.mirror == "none" else each.mirror},
            {},
        )
        for each in photos
    ]

    def place(done: Done) -> None:
        place_side_by_side([drafts for _, _, drafts in done], cursor, blocks)
        for order, _, _ in done:
            if photo := find_photo(order.key):
                photo.use = False

    return _run(orders, place, where())


def _order(photo: Photo, task: str, options: dict[str, Any], changes: dict[str, Any]) -> Order:
    chosen = preferences()
    folder = chosen.pretrained_folder
    options |= {
        "device": chosen.device,
        "pretrained": folder and str(folder),
        "download": bpy.app.online_access,
    }
    request = {"task": task, "path": photo.path, "marks": marks_of(photo), "options": options} | changes
    file = photo.packed and photo.packed.packed_file
    return Order(
        photo.key, photo.name, request, {"packed": np.frombuffer(file.data, np.uint8)} if file else {}
    )


def _run(orders: list[Order], use: Callable[[Done], None], place: tuple[int, str]) -> Steps:
    done: Done = []
    problems: dict[str, list[str]] = {}  # The photos that have each.
    with ExitStack() as leftovers:
        for number, order in enumerate(orders, 1):
            title = order.name + (f" ({number} of {len(orders)})" if len(orders) > 1 else "")
            try:
                reply, drafts = (yield from backend.ask(title, order.request, order.arrays)), []
                for name, part in objects_in(order.name, reply):
                    drafts.append((yield from draft_mesh(name, part, leftovers)))
                done.append((order, reply, drafts))
            except UnvoxelError as error:
                problems.setdefault(str(error).removeprefix(f"{order.request['path']}: "), []).append(
                    order.name
                )
        if done:
            yield from deliver(lambda: use(done), place)
    if problems:
        raise UnvoxelError("\n".join(f"{_listed(names)}: {problem}" for problem, names in problems.items()))


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _show_previews(done: Done) -> None:
    for order, reply, _ in done:
        photo, problem = find_photo(order.key), reply.values["problem"]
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
