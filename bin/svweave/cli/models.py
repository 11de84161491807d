"""Commands that judge and update models."""

COMMANDS = ()
