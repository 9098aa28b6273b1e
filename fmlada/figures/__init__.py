"""Results in, Plotly figures out. They are plain dicts, which are built far faster than graph objects."""
