"""Searches that the user guides: one form for many levels, templates, and functions of their own."""
