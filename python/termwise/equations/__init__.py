"""Fitted equations: their weights, the model file and the exports."""
