"""Trains and evaluates Unvoxel's networks."""
