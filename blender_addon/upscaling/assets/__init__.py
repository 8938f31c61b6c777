"""Game Asset: levels of detail, and one atlas for several results."""
