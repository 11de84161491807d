"""Read a caller's file into the call table. A caller's quirks end here."""
