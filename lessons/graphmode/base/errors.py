"""The error that commands show to their user."""


class GraphmodeError(Exception):
    """A problem that the user can fix. The message names the cause and the next step."""
