"""Which parameters the design and the data can identify."""
