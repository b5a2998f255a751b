"""Name resolution: what each name in a spec refers to."""
