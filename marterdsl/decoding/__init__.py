"""Which true state each session was in."""
