"""Short, readable equations from tables."""

__version__ = "0.1.0"
