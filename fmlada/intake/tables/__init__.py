"""Tables as they were read: their cells and rows, the user's corrections, and making one table of several."""
