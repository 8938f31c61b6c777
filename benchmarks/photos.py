"""Times photos, and scores a photo model on renders by Cycles, which training never sees."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

import unvoxel
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.models.device import choose_device
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import find_model, load_model
from unvoxel.pictures.cutout import Cutout
from unvoxel.pictures.picture import photo_files
from unvoxel_training.data.sources import Source, mesh_files, spread
from unvoxel_training.evaluation.trial import mean_scores
from unvoxel_training.photo.shot import PICTURE, Shot
from unvoxel_training.photo.trial import photo_trial


def cycles(shot: Shot, subject: SourceMesh, blocks: np.ndarray, random: np.random.Generator) -> Cutout:
    """The mesh in its vertex colours on a floor, under a sky and a sun."""
    scene = bpy.context.scene
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
    _add_subject(shot, subject)
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, shot.vertices[:, 2].min() - 0.002))
    bpy.context.object.visible_camera = False
    bpy.ops.object.light_add(
        type="SUN", rotation=(random.uniform(0.2, 1.1), 0, random.normal(0, 1) - shot.camera.turn)
    )
    bpy.context.object.data.energy, bpy.context.object.data.angle = random.uniform(1, 4), 0.3
    right, away, up = shot.camera.rotation
    bpy.ops.object.camera_add()
    camera = scene.camera = bpy.context.object
    camera.matrix_world = np.column_stack(
        [[right, up, -away, -away / shot.camera.perspective], (0, 0, 0, 1)]
    ).tolist()
    camera.data.lens, camera.data.clip_start = camera.data.sensor_width / shot.camera.perspective, 0.01
    bpy.ops.render.render(write_still=True)
    pixels = np.array(Image.open(scene.render.filepath))
    return Cutout(np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] >= 128)


def _add_subject(shot: Shot, subject: SourceMesh) -> None:
    mesh = bpy.data.meshes.new("Subject")
    mesh.from_pydata(shot.vertices.tolist(), [], shot.faces.tolist(), shade_flat=False)
    mesh.set_sharp_from_angle(angle=0.6)
    colours = np.full((*shot.faces.shape, 3), 0.5) if subject.colours is None else subject.colours
    attribute = mesh.color_attributes.new("Color", "FLOAT_COLOR", "CORNER")
    attribute.data.foreach_set("color", np.insert(colours, 3, 1, axis=2).ravel())
    mesh.materials.append(bpy.data.materials["Subject"])
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Subject", mesh))


def _set_up_cycles(picture: Path) -> None:
    scene, material = bpy.context.scene, bpy.data.materials.new("Subject")
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x = scene.render.resolution_y = PICTURE
    scene.render.film_transparent, scene.render.filepath = True, str(picture)
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.5, 0.53, 0.6, 1)
    material.use_nodes = True
    colour = material.node_tree.nodes.new("ShaderNodeVertexColor")
    colour.layer_name = "Color"
    material.node_tree.links.new(colour.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])


def score(model: str, folder: Path, limit: int) -> None:
    pretrained, paths = PretrainedModels(choose_device("cpu")), spread(mesh_files(folder), limit)
    network, rows = load_model(find_model(model, "photo")), []
    with tempfile.TemporaryDirectory() as temporary:
        _set_up_cycles(Path(temporary, "render.png"))
        for path in paths:
            try:
                rows.append(photo_trial(network, pretrained, Source(path, 0), False, cycles).scores)
            except UnvoxelError as error:
                print(f"Skipped {path}: {error}", file=sys.stderr)
    print(json.dumps(mean_scores(rows)))


def time_photos(model: str, folder: Path, limit: int) -> None:
    """The first photo also loads the networks, so it is left out of the medians."""
    times = []
    for path in spread(photo_files([folder]), limit):
        start = time.perf_counter(), time.process_time()
        (result,) = unvoxel.from_photo(path, photo_model=model)
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        print(f"{path.name}: {times[-1][0]:.1f} s, outline IoU {result.outline_iou:.3f}")
    wall, processor = map(statistics.median, zip(*times[1:], strict=True))
    print(f"A warm photo takes {wall:.1f} s, and {processor:.1f} s of processor time.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["cycles", "time"])
    parser.add_argument("folder", type=Path, help="Of meshes for cycles, of photos for time")
    parser.add_argument("--model", default="photo")
    parser.add_argument("--limit", type=int, default=100)
    arguments = parser.parse_args()
    {"cycles": score, "time": time_photos}[arguments.task](arguments.model, arguments.folder, arguments.limit)
