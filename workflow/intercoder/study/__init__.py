"""The researcher's inputs: read and validated."""
