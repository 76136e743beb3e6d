"""How to tell this student to run a command."""

import os

# Set by run.py, whose users have no `graphmode` on their PATH.
COMMAND_VARIABLE = "GRAPHMODE_COMMAND"


def command(words: str) -> str:
    return f"`{os.environ.get(COMMAND_VARIABLE, 'graphmode')} {words}`"
