"""One function for each command: read the inputs, call a backend, return a result."""
