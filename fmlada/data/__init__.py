"""Studies: the type, the real samples and the simulations."""
