"""From blocks to a signed field: depth maps, carving, polishing and the promises."""
