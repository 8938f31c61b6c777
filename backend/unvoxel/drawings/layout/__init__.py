"""From figures to a sheet: which is which view, and how they lie on the box that they share."""
