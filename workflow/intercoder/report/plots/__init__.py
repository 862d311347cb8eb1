"""One figure per table of results."""
