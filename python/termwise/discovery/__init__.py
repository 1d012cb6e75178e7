"""`fit` and `fit_form`: settings, the way to and from the core, and the result."""
