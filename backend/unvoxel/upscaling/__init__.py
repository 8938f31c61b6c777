"""From blocks to a smooth mesh. The package is not called `upscale`, which would hide that function."""
