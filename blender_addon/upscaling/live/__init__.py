"""Live: results that follow their blocks, as if Unvoxel were a modifier."""
