"""The error that the executor's readings share."""


class LookupFailedError(Exception):
    """The message says why there is no value."""
