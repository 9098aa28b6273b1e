"""The comparison methods, one a file.

Each has `candidates(prepared)`: its weights at every cell of its own tuning grid, as (cells, features,
tasks). Intercepts are not returned, and the weights of different cells are not on one scale.
"""
