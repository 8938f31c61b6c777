"""Fewer faces for the same shape and colours."""
