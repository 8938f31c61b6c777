"""Between the scene and plain arrays, both ways."""
