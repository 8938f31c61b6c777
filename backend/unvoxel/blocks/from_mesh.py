"""Blocks from a mesh: recovered if it is blocky, made by voxelising if it is not."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.appearance import colours_at, textured
from unvoxel.blocks.clear import solid_centres, touched_only_by_clear
from unvoxel.blocks.colouring import colour_regions, colour_sides
from unvoxel.blocks.crossings import find_crossings
from unvoxel.blocks.find_lattice import LatticePose, find_lattice
from unvoxel.blocks.grid import Blocks, cropped
from unvoxel.blocks.pieces import without_cavities
from unvoxel.blocks.rooms import with_hollows_filled
from unvoxel.blocks.solid import add_sheets, add_thin_parts, sealed_hollows, touched_cells
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_TRIANGLES, check_count, check_grid
from unvoxel.core.mesh import without_loose_vertices
from unvoxel.core.transforms import affine
from unvoxel.options import Options

DEFAULT_RESOLUTION = 32


def blocks_from_mesh(mesh: SourceMesh, options: Options) -> Blocks:
    """The blocks, with a transform that lays them over the mesh."""
    if options.block_size is not None and options.resolution is not None:
        raise UnvoxelError("Block size and resolution both set the size of the blocks. Give only one.")
    check_count(len(mesh.faces), MAX_TRIANGLES, "triangles", "Decimate it first.")
    mesh = _tidied(mesh)
    lattice = None if options.resolution else find_lattice(mesh, options.block_size)
    blocks = _voxelise(mesh, options) if lattice is None else _recover(mesh, lattice)
    notes = [*mesh.notes, *blocks.notes]
    if options.block_size is None and options.resolution is None:
        if lattice is None:
            notes.append(f"The mesh is not blocky, so it was voxelised {DEFAULT_RESOLUTION} blocks long.")
        elif not lattice.exact:
            notes.append("Some parts are slanted or off the grid, so they were rebuilt from whole blocks.")
    return cropped(replace(blocks, notes=tuple(notes)))


def _tidied(mesh: SourceMesh) -> SourceMesh:
    """In double precision, without the loose vertices that would stretch its bounds."""
    vertices, faces = without_loose_vertices(mesh.vertices.astype(np.float64), mesh.faces.astype(np.int64))
    if np.abs(vertices).max() > 1e30:
        raise UnvoxelError("The mesh has vertices more than 1e30 units away. Delete those first.")
    first, second, third = vertices[faces.T]
    if np.abs(np.cross(second - first, third - first)).max() < 1e-60:
        raise UnvoxelError("The mesh has no area. Check that it is not scaled to zero.")
    return replace(mesh, vertices=vertices, faces=faces)


def _fitted(mesh: SourceMesh, lattice: LatticePose) -> tuple[np.ndarray, tuple[int, ...], np.ndarray]:
    """Vertices (V, 3) in the cells of a grid with an empty margin; its shape; its transform."""
    vertices = lattice.in_blocks(mesh.vertices)
    check_grid(np.rint(np.ptp(vertices, axis=0)).clip(1), "Give a larger block size, or split the model.")
    corner = np.floor(vertices.min(0) - 0.51) - 1
    shape = tuple(int(side) for side in np.floor(vertices.max(0) + 0.51) + 2 - corner)
    return vertices - corner, shape, lattice.transform @ affine(np.eye(3), corner)


def _recover(mesh: SourceMesh, lattice: LatticePose) -> Blocks:
    vertices, shape, transform = _fitted(mesh, lattice)
    crossings = find_crossings(vertices, mesh.faces)
    colours, opaque = colours_at(mesh, crossings)
    if len(opaque) and not opaque.any():
        raise UnvoxelError("The mesh's texture is transparent all over. Check its alpha.")
    filled = solid_centres(crossings, opaque, shape)
    if not opaque.all():
        crossings, colours = crossings[opaque], colours[opaque]
    add_sheets(filled, crossings)
    if not lattice.exact or not filled.any():
        solid = np.ones(len(mesh.faces), bool)
        for chosen, texture in textured(mesh, np.arange(len(solid))):
            solid[chosen] = not filled.any() or texture[..., 3:].min(initial=255) >= 128
        add_thin_parts(filled, touched_cells(vertices, mesh.faces[solid], shape))
    hollow = sealed_hollows(filled, crossings)
    labels, palette, locked = colour_sides(mesh, filled & ~hollow, hollow, crossings, colours)
    blocks = Blocks(labels, palette, transform, "keep", locked)
    if (
        2 * np.count_nonzero(hollow) > np.count_nonzero(filled)
        and with_hollows_filled(blocks).labels[hollow].all()
    ):
        note = "The model is mostly an empty, sealed hollow, which upscaling fills. Open a wall to keep it."
        return replace(blocks, notes=(note,))
    return blocks


def _voxelise(mesh: SourceMesh, options: Options) -> Blocks:
    """Centred in a cube that its longest side spans, as in Smith, Fujimoto and Meger (2018)."""
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    longest = (high - low).max()
    size = options.block_size or longest / (options.resolution or DEFAULT_RESOLUTION)
    corner = (low + high - size * np.ceil(longest / size - 1e-4)) / 2
    vertices, shape, transform = _fitted(mesh, LatticePose(np.eye(3), corner, np.full(3, size)))
    # Ends that lie exactly on a cell's wall would touch one cell more.
    vertices -= 1e-5 * (vertices - (vertices.min(0) + vertices.max(0)) / 2)
    clear = touched_only_by_clear(mesh, vertices, shape)
    touched = touched_cells(vertices, mesh.faces, shape) & ~clear
    filled = np.zeros(shape, bool)
    if options.fit == "keep" or clear.any():  # A clear spot must not let the air into a solid.
        crossings = find_crossings(vertices, mesh.faces)
        filled = solid_centres(crossings, colours_at(mesh, crossings)[1], shape)
    if options.fit == "keep":
        add_thin_parts(filled, touched)
    else:
        filled = without_cavities(filled | touched)
    labels, palette, locked = colour_regions(mesh, vertices, filled)
    return Blocks(labels, palette, transform, options.fit or "inside", locked)
