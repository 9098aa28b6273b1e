"""The steps of the Learn page, one a file. Each holds its words and the view that follows its sliders."""
