"""What every other package may use: errors, limits, progress, files, colours, meshes and kernels."""
