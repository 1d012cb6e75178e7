"""Forms with free constants: `fit_form`, the named curves, and standard errors."""
