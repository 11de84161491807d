"""Reading and writing files. A caller's quirks end here."""
