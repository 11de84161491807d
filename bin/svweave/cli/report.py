"""The report command."""

COMMANDS = ()
