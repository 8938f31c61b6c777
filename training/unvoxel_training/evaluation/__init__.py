"""What a model's work on one mesh is measured by."""
