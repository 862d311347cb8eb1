"""Arrays in, numbers out; no files."""
