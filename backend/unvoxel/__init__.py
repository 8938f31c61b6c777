"""Turns blocky models into smooth, coloured meshes."""
