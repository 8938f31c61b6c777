"""Unwrapping a mesh, and baking its colours to an image."""
