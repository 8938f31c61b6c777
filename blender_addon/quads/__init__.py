"""Remeshing a result into quads, for sculpting and deforming."""
