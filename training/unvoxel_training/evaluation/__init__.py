"""Scoring an upscaler against true shapes."""
