"""Makes 40 stools to train on, and one more to try the model on. Run it in Blender's Text Editor."""

import math
import random

import bmesh
import bpy
from mathutils import Matrix, Vector


def add_rod(mesh: bmesh.types.BMesh, start: Vector, end: Vector, radius: float, taper: float = 1) -> None:
    along = end - start
    place = Matrix.LocRotScale((start + end) / 2, along.to_track_quat("Z"), None)
    bmesh.ops.create_cone(
        mesh,
        cap_ends=True,
        segments=32,
        radius1=radius * taper,
        radius2=radius,
        depth=along.length,
        matrix=place,
    )


def make_stool(name: str, dice: random.Random) -> bpy.types.Object:
    height, radius, splay = dice.uniform(0.4, 0.8), dice.uniform(0.14, 0.22), dice.uniform(0.8, 1.3)
    mesh = bmesh.new()
    add_rod(mesh, Vector((0, 0, height - 0.02)), Vector((0, 0, height + 0.02)), radius)
    rims = [edge for edge in mesh.edges if edge.calc_face_angle() > 1]
    bmesh.ops.bevel(mesh, geom=rims, offset=0.015, segments=4, profile=0.5, affect="EDGES")
    count, thickness, rung = dice.choice((3, 4, 4, 5)), dice.uniform(0.016, 0.022), dice.uniform(0.25, 0.5)
    joints = []
    for leg in range(count):
        angle = math.tau * (leg + 0.5) / count
        out = Vector((math.cos(angle), math.sin(angle), 0)) * radius
        foot, top = out * splay, out * 0.6 + Vector((0, 0, height))
        add_rod(mesh, foot, top, thickness, taper=0.7)
        joints.append(foot.lerp(top, rung))
    for leg in range(count):
        add_rod(mesh, joints[leg - 1], joints[leg], thickness / 2)
    data = bpy.data.meshes.new(name)
    mesh.to_mesh(data)
    return bpy.data.objects.new(name, data)


def main() -> None:
    dice, stools = random.Random(0), bpy.data.collections.new("Stools")
    bpy.context.scene.collection.children.link(stools)
    for number in range(40):
        stool = make_stool("Stool", dice)
        stool.location = (0.7 * (number % 8 - 3.5), 0.7 * (number // 8) + 1.5, 0)
        stools.objects.link(stool)
    bpy.context.scene.collection.objects.link(make_stool("Test Stool", dice))


if __name__ == "__main__":
    main()
