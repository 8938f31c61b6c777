"""Scripts that build, demonstrate and drive the add-on. Run them as `python -m tools.NAME`."""
