"""Which blocks have which style, and one field from those of several styles."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import CORNERS, near
from unvoxel.field.bricks import Bricks
from unvoxel.field.lattice import STYLES, Lattice, padded
from unvoxel.field.on_device import device_batches, upload
from unvoxel.field.patches import PatchBlend
from unvoxel.options import STYLE_NAMES, Options

# What the networks are told, in shares of STYLES. Crisp is overstated, or auto would often match it.
_ASKED = {"crisp": (-0.4, 1.7, -0.3), "organic": (0, 0, 1)}


def with_styles(blocks: Blocks, options: Options) -> Blocks:
    """The blocks with one style each: Blocks are `locked`, Auto are nowhere, and the rest are in `styles`.

    A style for chosen blocks outranks one for a colour, which outranks the whole model's.
    """
    by_label, notes = np.full(len(blocks.palette.colours), STYLE_NAMES.index(options.style), np.uint8), []
    for colour, style in options.styles_by_colour.items():
        # One step either way, as colours that pass through a colour picker get rounded.
        alike = (abs(blocks.palette.colours - np.array(list(bytes.fromhex(colour)))) <= 1).all(1)
        by_label[alike] = STYLE_NAMES.index(style)
        if not np.isin(blocks.labels, np.flatnonzero(alike[1:]) + 1).any():
            notes.append(f"No block has the colour #{colour}, so its style {style} was not used.")
    chosen = [*blocks.styles.items(), *([] if blocks.locked is None else [("blocks", blocks.locked)])]
    blocks = replace(blocks, notes=(*blocks.notes, *notes))
    if not chosen and (by_label == STYLE_NAMES.index("auto")).all():
        return blocks
    numbers, filled = by_label[blocks.labels], blocks.filled
    for style, marked in chosen:
        if np.shape(marked) != filled.shape:
            raise UnvoxelError(f"The blocks with the style {style} need a grid of shape {filled.shape}.")
        numbers[np.asarray(marked, bool)] = STYLE_NAMES.index(Options(style=style).style)
    grids = {style: (numbers == number) & filled for number, style in enumerate(STYLE_NAMES)}
    styles = {style: marked for style, marked in grids.items() if style != "auto" and marked.any()}
    locked = styles.pop("blocks", None)
    if styles and blocks.fit != "keep":
        raise UnvoxelError(
            f"The style {min(styles)} needs the fit keep, and this model has the fit inside. "
            "Choose the fit keep, or the style auto or blocks."
        )
    if styles and not grids["auto"].any():  # The locked blocks are not worth a prediction of their own.
        styles[min(styles)] |= grids["blocks"]
    return replace(blocks, locked=locked, styles=styles)


def styled_lattice(blocks: Blocks, box: tuple[slice, ...]) -> Lattice:
    """The `box` of blocks that are `with_styles`. A colour gets a label of its own in each style."""
    colours = blocks.palette.colours
    if not blocks.styles:
        return Lattice(padded(blocks.labels[box]), blocks.fit, colours)
    labels = blocks.labels[box].astype(np.uint32)
    for style, marked in blocks.styles.items():
        labels[marked[box]] += np.uint32(len(colours) * STYLES.index(style))
    shares = np.eye(len(STYLES), dtype=np.float32).repeat(len(colours), 0)
    return Lattice(padded(labels), blocks.fit, np.tile(colours, (len(STYLES), 1)), shares)


def in_style(lattice: Lattice, style: str) -> Lattice:
    """All of a `styled_lattice` in one of its styles."""
    if lattice.styles is None:
        return lattice
    shares = np.full_like(lattice.styles, _ASKED[style]) if style in _ASKED else None
    return replace(lattice, styles=shares)


def blend_styles(lattice: Lattice, bricks_in: Callable[[str], Bricks]) -> Bricks:
    """The field of a `styled_lattice`, given what makes that of the whole in one style.

    The networks see the whole object, so in a single prediction one part's style would spread to the others.
    """
    if lattice.styles is None:
        return bricks_in("auto")
    labels = near(lattice.labels, lattice.mixed_cells, CORNERS - 1)  # (N, 8)
    shares = np.einsum("nc,ncs->sn", labels > 0, lattice.styles[labels]) / np.count_nonzero(labels, 1)
    fields = [(bricks_in(style), share) for style, share in zip(STYLES, shares, strict=True) if share.any()]
    if len(fields) == 1:
        return fields[0][0]
    layout, f, device = fields[0][0].layout, fields[0][0].factor, fields[0][0].device
    blend, corners = PatchBlend(layout, f, device), layout.corners.on(device)
    for bricks, share in fields:
        for batch in device_batches(len(corners), device):
            weights = upload(share[batch, None, None].astype(np.float32), device)
            blend.add(batch, bricks.values.flatten(1)[corners[batch]] * weights)
    return blend.result()
