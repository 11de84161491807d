"""The call table, contigs, matching and errors: what every job builds on."""
