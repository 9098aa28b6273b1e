"""The mathematics: arrays in, arrays out. G is features x tasks throughout."""
