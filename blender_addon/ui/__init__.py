"""Operators and panels."""
