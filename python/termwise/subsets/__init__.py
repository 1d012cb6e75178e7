"""Searches over a fixed library of terms, and their validation."""
