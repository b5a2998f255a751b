"""The version, kept apart so that no module needs to import the package's top level."""

__version__ = "0.2.0"
