"""Lights, frames and renders the scene's visible meshes."""

from pathlib import Path

import bpy
from mathutils import Euler, Vector


def photograph(path: Path, width: int, height: int, span: float | None = None) -> None:
    """`span` is the picture's width in the scene. By default everything fits."""
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    points = [
        obj.matrix_world @ vertex.co
        for obj in scene.objects
        if obj.type == "MESH" and not obj.hide_render
        for vertex in obj.data.vertices
    ]
    scene.render.resolution_x, scene.render.resolution_y = width, height
    _add_camera(points, width / height, span)
    _add_floor(min(point.z for point in points), 10 * scene.camera.data.ortho_scale)
    _add_lights()
    scene.render.engine = "CYCLES"  # The one engine that needs no graphics driver.
    scene.cycles.samples, scene.cycles.max_bounces = 10, 3
    scene.view_settings.view_transform = "Standard"
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def _add_camera(points: list[Vector], aspect: float, span: float | None) -> None:
    turn = Euler((1.17, 0, 0)).to_matrix()
    seen = [point @ turn for point in points]
    low, high = (Vector([bound(axis) for axis in zip(*seen, strict=True)]) for bound in (min, max))
    span = span or 1.15 * max(high.x - low.x, (high.y - low.y) * aspect)
    bpy.ops.object.camera_add(
        location=turn @ ((low + high) / 2 + Vector((0, 0, 3 * span))), rotation=turn.to_euler()
    )
    camera = bpy.context.scene.camera = bpy.context.object
    camera.data.type, camera.data.ortho_scale, camera.data.clip_end = "ORTHO", span, 10 * span


def _add_floor(height: float, size: float) -> None:
    bpy.ops.mesh.primitive_plane_add(size=size, location=(0, 0, height))
    bpy.context.object.name = "Floor"


def _add_lights() -> None:
    bpy.ops.object.light_add(type="SUN", rotation=(0.8, 0, -0.7))
    sun = bpy.context.object.data
    sun.energy, sun.angle = 2.2, 0.4
    world = bpy.context.scene.world = bpy.data.worlds.new("Studio")
    world.color = (0.5, 0.52, 0.56)
    if world.node_tree:  # From Blender 5.0.
        world.node_tree.nodes["Background"].inputs["Color"].default_value = (*world.color, 1)
