"""Commands that the pipeline runs around the callers."""

COMMANDS = ()
