"""What the pages share: choices, live charts, long work and the server."""
