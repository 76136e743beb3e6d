"""The errors that commands show to their user."""


class GraphmodeError(Exception):
    """A problem that the user can fix. The message names the cause and the next step."""


class MachineFault(GraphmodeError):
    """The machine or its device failed, which says nothing of the work that it was running."""
