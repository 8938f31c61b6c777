"""Icons of one flat colour, which let a button show a colour of the model."""

import bpy.utils.previews

SIZE = 32
_collections: list[bpy.utils.previews.ImagePreviewCollection] = []


def icon(colour: str) -> int:
    """The icon for #rrggbb."""
    (icons,) = _collections
    if colour not in icons:
        preview = icons.new(colour)
        preview.icon_size = (SIZE, SIZE)
        preview.icon_pixels_float = [channel / 255 for channel in bytes.fromhex(colour[-6:] + "ff")] * SIZE**2
    return icons[colour].icon_id


def register() -> None:
    _collections.append(bpy.utils.previews.new())


def unregister() -> None:
    bpy.utils.previews.remove(_collections.pop())
