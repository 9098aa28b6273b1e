"""The numbers and sentences behind the Federation page: the protocol, and its rivals, rehearsed in one process."""
