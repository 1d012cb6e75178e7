"""An equation in other notations. Each module walks the same tree, `Equation.formula`."""
