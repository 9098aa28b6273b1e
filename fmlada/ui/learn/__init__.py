"""The steps of the Learn page, one a file. Each holds its experiment, its words and its view."""
