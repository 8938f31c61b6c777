"""Reading models and writing results."""
