"""The mathematics of the Learn page: small experiments on the real penalty, proximal map and solvers."""
