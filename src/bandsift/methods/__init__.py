"""One file per method, one registry, and the mathematics that they share. Nothing here knows a file or prints."""
