"""Coloured grids of blocks, and how they are found in meshes."""
