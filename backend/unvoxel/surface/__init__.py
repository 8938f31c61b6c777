"""From a signed field to a coloured, simplified mesh."""
