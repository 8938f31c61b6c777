"""Reading a picture, cutting an object out of it, and painting a mesh with it."""
