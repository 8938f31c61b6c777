"""Mesh: from a field to a dense, closed mesh."""
