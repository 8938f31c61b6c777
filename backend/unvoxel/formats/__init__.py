"""The files that go in and come out."""

MESH_FORMATS = ("glb", "ply", "obj", "stl")  # Those that a result can be saved in.
