"""The command line. It parses, calls and prints; the mathematics is elsewhere."""
