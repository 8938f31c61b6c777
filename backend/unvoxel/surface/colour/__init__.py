"""Where the colour of each block shows on the surface."""
