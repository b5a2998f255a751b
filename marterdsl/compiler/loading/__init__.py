"""Finding and reading the files of a spec, and merging what it inherits."""
