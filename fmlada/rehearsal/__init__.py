"""The numbers, sentences and figures of the Federation page: the protocol, and its rivals, rehearsed in one process."""
