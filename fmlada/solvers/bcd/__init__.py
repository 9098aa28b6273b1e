"""Block coordinate descent over the rows of G, for the square loss and the l2,p penalty."""
