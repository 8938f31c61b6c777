"""The one error that users are meant to read."""


class UnvoxelError(Exception):
    """Bad input or a failed job. The message names the cause and a remedy."""
