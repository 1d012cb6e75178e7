"""Expressions over columns: the tree, its syntax, its identities and its values."""
