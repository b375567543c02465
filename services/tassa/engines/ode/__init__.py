"""Apache ODE as an engine."""
