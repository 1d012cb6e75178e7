"""A result as text, plots and an HTML page."""
