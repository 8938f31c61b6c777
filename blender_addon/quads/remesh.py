"""Runs in a second Blender, with the arguments SCRATCH COUNT SEED MIRROR. `host.py` starts it.

The input's units make a quad about 1 wide, and its mirror is at x = 0. The verdict is empty if all went well.
"""

import contextlib
import os
import sys
from pathlib import Path

import bpy  # isort: skip (as a module, it brings the next two)
import bmesh
import numpy as np
from mathutils.bvhtree import BVHTree

SEAM = 0.7  # Quads' widths. An open edge this near to the mirror belongs on it.
LOST = 1.25  # Quads' widths. A part that lies further from the new mesh is missing from it.


def remeshed(
    vertices: np.ndarray, triangles: np.ndarray, count: int, seed: int, mirror: bool
) -> bmesh.types.BMesh | None:
    mesh, editable = bpy.data.meshes.new("Source"), bmesh.new()
    if mirror:  # Or Blender would cut slivers off the middle, and QuadriFlow would tear there.
        vertices[abs(vertices[:, 0]) < 1e-3, 0] = 0
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    editable.from_mesh(mesh)
    bmesh.ops.dissolve_degenerate(editable, dist=1e-3, edges=editable.edges)  # It refuses tiny edges.
    editable.to_mesh(mesh)
    mesh.use_mirror_x = mirror
    obj = bpy.data.objects.new("Source", mesh)
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    with contextlib.suppress(RuntimeError):  # Whether it says so or not, a failure leaves the triangles.
        bpy.ops.object.quadriflow_remesh(
            target_faces=count, seed=seed, use_mesh_symmetry=mirror, use_preserve_sharp=seed % 2 == 1
        )
    if len(obj.data.loops) != 4 * len(obj.data.polygons):
        return None
    editable.clear()
    editable.from_mesh(obj.data)
    return editable


def mend(mesh: bmesh.types.BMesh, mirror: bool) -> None:
    """Blender leaves the halves apart, and at times a quad out."""
    seam = [vertex for vertex in mesh.verts if mirror and vertex.is_boundary and abs(vertex.co.x) < SEAM]
    for vertex in seam:
        vertex.co.x = 0
    bmesh.ops.remove_doubles(mesh, verts=seam, dist=1e-5)
    bmesh.ops.holes_fill(mesh, edges=mesh.edges, sides=4)
    bmesh.ops.delete(mesh, geom=[vertex for vertex in mesh.verts if not vertex.link_faces])


def fault_of(mesh: bmesh.types.BMesh, vertices: np.ndarray) -> str:
    is_closed = all(edge.is_contiguous for edge in mesh.edges) and all(
        each.is_manifold for each in mesh.verts
    )
    if not is_closed or len(mesh.edges) != 2 * len(mesh.faces):
        return "left holes"
    tree = BVHTree.FromBMesh(mesh)
    if any(tree.find_nearest(vertex, LOST)[0] is None for vertex in vertices.tolist()):
        return "lost a thin part"
    return ""


def main(scratch: str, count: str, seed: str, mirror: str) -> None:
    with np.load(Path(scratch, "input.npz")) as given:
        vertices, triangles = given["vertices"], given["triangles"]
    mesh = remeshed(vertices, triangles, int(count), int(seed), mirror == "1")
    verdict = "gave up"
    if mesh and mesh.faces:
        mend(mesh, mirror == "1")
        verdict = fault_of(mesh, vertices)
    if mesh and not verdict:
        mesh.verts.index_update()
        np.savez(
            Path(scratch, "output.npz"),
            vertices=np.array([vertex.co for vertex in mesh.verts]),
            quads=np.array([[vertex.index for vertex in face.verts] for face in mesh.faces], np.int32),
        )
    Path(scratch, "verdict.txt").write_text(verdict)


if __name__ == "__main__":
    main(*sys.argv[-4:])
    os._exit(0)  # Blender as a module can hang while it ends.
