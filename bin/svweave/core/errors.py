"""The one error that users see. The command line catches it; anything else is a bug and keeps its traceback."""


class InputError(Exception):
    """Bad input. The message names the file, the place and the fix."""
