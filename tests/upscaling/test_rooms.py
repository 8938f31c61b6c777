"""Which sealed hollows stay, and that what lies behind a wall does not show through it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from shape_checks import ball, centres_inside, first_faces, painted, shell_volumes, welded

import unvoxel
from unvoxel.blocks.rooms import with_hollows_filled
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.colour import to_linear
from unvoxel.core.palette import Material

RED, BLUE, GREEN = 1, 2, 3
GLASS = Material(transmission=0.9)


def house(*things, window=False):
    """Red walls, with things of (place, label) inside."""
    labels = np.pad(np.zeros((8, 8, 6), int), 1, constant_values=RED)
    labels[0, 3:7, 3:6] = GREEN if window else RED
    for place, label in things:
        labels[place] = label
    blocks = unvoxel.load(painted(labels))
    panes = {int(blocks.labels[0, 4, 4]): GLASS} if window else {}
    return replace(blocks, palette=replace(blocks.palette, materials=panes))


ROOMS = {
    "table": house((np.s_[4:7, 4:7, 1:3], BLUE)),
    "table of the walls' colour": house((np.s_[4:7, 4:7, 1:3], RED)),
    "floating block": house((np.s_[4, 4, 4], RED)),
    "bed in a corner": house((np.s_[1:3, 1:5, 1], BLUE)),
    "empty behind glass": house(window=True),
}


def as_mesh(blocks):
    cubes, palette = block_mesh(blocks), blocks.palette
    materials = tuple(
        SourceMaterial(tuple(to_linear(colour)), properties=palette.materials.get(label, Material()))
        for label, colour in enumerate(palette.colours)
    )
    return SourceMesh(
        cubes.vertices, cubes.faces, face_materials=cubes.labels.astype(int), materials=materials
    )


@pytest.mark.parametrize("name", ROOMS)
@pytest.mark.parametrize("source", [lambda blocks: blocks, as_mesh], ids=["grid", "mesh"])
def test_a_room_is_kept_with_its_colours(name, source):
    blocks = ROOMS[name]
    result = unvoxel.upscale(source(blocks))
    mesh = welded(result.mesh.vertices, result.mesh.faces)
    assert np.array_equal(centres_inside(mesh, blocks.labels.shape), np.pad(blocks.filled, 1))
    assert sorted(np.sign(shell_volumes(mesh))) == [-1, 1, 1][: 2 + (name == "floating block")]
    assert len(set(result.mesh.labels)) == len(blocks.palette.colours) - 1 and not result.notes


def test_a_room_is_kept_inside_its_blocks_too():
    blocks = ROOMS["table"]
    surface = unvoxel.upscale(
        replace(blocks, labels=np.kron(blocks.labels, np.ones((2, 2, 2), np.uint16))), fit="inside"
    ).surface
    outer, inner = sorted(shell_volumes(welded(surface.vertices, surface.faces)), reverse=True)
    assert outer > 2400 and inner < -2900


@pytest.mark.parametrize("thickness", [1, 2, 3])
def test_a_plain_shell_is_filled_even_with_dents(thickness):
    solid = ball(10)
    solid[:4, 8:11, 8:11] = solid[12:15, 8:10, 15:] = False
    shell = unvoxel.load(solid & ~ndimage.binary_erosion(solid, iterations=thickness))
    assert np.array_equal(with_hollows_filled(shell).filled, solid)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.6])
def test_junk_in_a_solid_is_filled(share):
    random = np.random.default_rng(0)
    inner = random.integers(2, 4, (20, 20, 20)) * (random.random((20, 20, 20)) > share)
    assert (
        with_hollows_filled(unvoxel.load(painted(np.pad(inner, 1, constant_values=1)))).filled.mean() > 0.99
    )


def test_a_voxelised_shape_has_no_rooms():
    assert with_hollows_filled(replace(ROOMS["table"], fit="inside")).filled.all()


def roof(run, beneath):
    """A red sheet that rises a block in every `run`, on blue beams or walls."""
    labels = np.zeros((12, 10, 14), int)
    for x in range(12):
        z = 2 + x // run
        labels[x, :, z] = RED
        labels[x, [1, 2, 5, 8], z - 1 if beneath == "beams" else 0 : z] = BLUE * (0 < x < 11)
    return labels


@pytest.mark.parametrize(("run", "beneath"), [(1, "beams"), (1, "walls"), (2, "beams"), (12, "beams")])
@pytest.mark.parametrize(
    "options",
    [{}, {"style": "organic"}, {"style": "blocks"}, {"blocky_colours": ("ff0000",)}, {"texture": True}],
    ids=str,
)
def test_nothing_shows_through_a_thin_roof(run, beneath, options):
    surface = unvoxel.upscale(painted(roof(run, beneath)), **options).surface
    faces, weights = first_faces(surface, np.mgrid[0.6:11.4:0.13, 0.6:9.4:0.13].reshape(2, -1).T)
    colours = surface.palette.colours[surface.labels[faces]]
    if surface.texture is not None:
        u, v = np.einsum("nk,nki->in", weights, surface.uvs[faces]) * np.vstack(surface.texture.shape[1::-1])
        colours = surface.texture[::-1][v.astype(int), u.astype(int), :3]
    assert (colours[:, 0] > 240).all()
