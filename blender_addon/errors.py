"""The one error that artists are meant to read."""


class UnvoxelError(Exception):
    """Shown in the panel. The message names the cause and a remedy."""
