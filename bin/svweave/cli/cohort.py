"""Commands on fused samples as a cohort."""

COMMANDS = ()
