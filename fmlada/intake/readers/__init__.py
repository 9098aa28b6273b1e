"""A reader for each kind of file. Each turns a name, an open file and a `Dialect` into sheets."""
