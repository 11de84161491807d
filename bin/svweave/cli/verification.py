"""Commands that go to the lab and back."""

COMMANDS = ()
