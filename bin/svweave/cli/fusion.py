"""Commands that read callers' files and fuse them."""

COMMANDS = ()
