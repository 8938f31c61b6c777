"""Blocks from a mesh: recovered if it is blocky, made by voxelising if it is not."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.appearance import colours_at, textured
from unvoxel.blocks.clear import solid_centres, touched_only_by_clear
from unvoxel.blocks.colouring import colour_regions, colour_sides
from unvoxel.blocks.crossings import find_crossings
from unvoxel.blocks.find_lattice import LatticePose
from unvoxel.blocks.grid import Blocks, cropped, noted
from unvoxel.blocks.kept import LEFT_AS_IT_IS, Kept, kept_alone, kept_as_it_is
from unvoxel.blocks.layout import Layout, find_layout
from unvoxel.blocks.pieces import without_cavities
from unvoxel.blocks.rooms import with_hollows_filled
from unvoxel.blocks.solid import add_sheets, add_thin_parts, sealed_hollows, touched_cells
from unvoxel.blocks.source import SourceMesh, is_flat, some_faces
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_TRIANGLES, check_count, check_grid
from unvoxel.core.mesh import without_loose_vertices
from unvoxel.core.transforms import affine
from unvoxel.options import Options

DEFAULT_RESOLUTION = 32


def pieces_of(mesh: SourceMesh, options: Options, may_stay: bool = False) -> tuple[Blocks | Kept, ...]:
    """The main blocks, with all notes; those of parts with lattices of their own; and what fits none.

    One part of a model `may_stay` as it is, if it is flat or would have to be voxelised.
    """
    mesh, layout = _laid_out(mesh, options)
    if may_stay and (layout is None or is_flat(mesh)) and (kept := kept_alone(mesh)):
        return (kept,)
    if layout is None or layout.is_whole:
        return (_on_one_lattice(mesh, layout, options),)
    found = (recovered(some_faces(layout.mesh, faces), lattice) for faces, lattice in layout.groups)
    grids = [cropped(blocks) for blocks in found if blocks and blocks.labels.any()]
    if not grids:
        return (_on_one_lattice(mesh, layout, options),)
    kept = kept_as_it_is(some_faces(layout.mesh, layout.rest), grids[0]) if layout.rest.any() else None
    notes = (LEFT_AS_IT_IS,) if kept else ()
    return (noted(grids[0], mesh.notes + notes), *grids[1:], *([kept] if kept else []))


def blocks_from_mesh(mesh: SourceMesh, options: Options) -> Blocks:
    """All of the mesh as one grid, with a transform that lays it over the mesh."""
    return _on_one_lattice(*_laid_out(mesh, options), options)


def _laid_out(mesh: SourceMesh, options: Options) -> tuple[SourceMesh, Layout | None]:
    if options.block_size is not None and options.resolution is not None:
        raise UnvoxelError("Block size and resolution both set the size of the blocks. Give only one.")
    check_count(len(mesh.faces), MAX_TRIANGLES, "triangles", "Decimate it first.")
    mesh = tidied(mesh)
    return mesh, None if options.resolution else find_layout(mesh, options.block_size)


def _on_one_lattice(mesh: SourceMesh, layout: Layout | None, options: Options) -> Blocks:
    if layout is None:
        blocks, note = (
            _voxelise(mesh, options),
            f"The mesh is not blocky, so it was voxelised {DEFAULT_RESOLUTION} blocks long.",
        )
    else:
        lattice = layout.groups[0].lattice
        lattice = replace(lattice, exact=lattice.exact and layout.is_whole)
        if (found := recovered(layout.mesh, lattice)) is None:
            raise UnvoxelError("The mesh's texture is transparent all over. Check its alpha.")
        blocks = found
        note = (
            ""
            if lattice.exact
            else "Some parts are slanted or off the grid, so they were rebuilt from whole blocks."
        )
    is_news = note and options.block_size is None and options.resolution is None
    return cropped(replace(blocks, notes=(*mesh.notes, *blocks.notes, *([note] if is_news else []))))


def tidied(mesh: SourceMesh) -> SourceMesh:
    """In double precision, with finite UVs, and without the loose vertices that would stretch its bounds."""
    vertices, faces = without_loose_vertices(mesh.vertices.astype(np.float64), mesh.faces.astype(np.int64))
    if np.abs(vertices).max() > 1e30:
        raise UnvoxelError("The mesh has vertices more than 1e30 units away. Delete those first.")
    first, second, third = vertices[faces.T]
    if np.abs(np.cross(second - first, third - first)).max() < 1e-60:
        raise UnvoxelError("The mesh has no area. Check that it is not scaled to zero.")
    uvs = None if mesh.uvs is None else np.nan_to_num(mesh.uvs, posinf=0, neginf=0).clip(-1e6, 1e6)
    return replace(mesh, vertices=vertices, faces=faces, uvs=uvs, bones=None)


def _fitted(mesh: SourceMesh, lattice: LatticePose) -> tuple[np.ndarray, tuple[int, ...], np.ndarray]:
    """Vertices (V, 3) in the cells of a grid with an empty margin; its shape; its transform."""
    vertices = lattice.in_blocks(mesh.vertices)
    check_grid(np.rint(np.ptp(vertices, axis=0)).clip(1), "Give a larger block size, or split the model.")
    corner = np.floor(vertices.min(0) - 0.51) - 1
    shape = tuple(int(side) for side in np.floor(vertices.max(0) + 0.51) + 2 - corner)
    return vertices - corner, shape, lattice.transform @ affine(np.eye(3), corner)


def recovered(mesh: SourceMesh, lattice: LatticePose) -> Blocks | None:
    """None if all of the mesh is clear."""
    vertices, shape, transform = _fitted(mesh, lattice)
    crossings = find_crossings(vertices, mesh.faces)
    colours, opaque = colours_at(mesh, crossings)
    if len(opaque) and not opaque.any():
        return None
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
    blocks = replace(colour_sides(mesh, filled & ~hollow, hollow, crossings, colours), transform=transform)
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
    return replace(colour_regions(mesh, vertices, filled), transform=transform, fit=options.fit or "inside")
